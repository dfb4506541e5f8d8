//! CDNA4's conversions between wide floats and those of 8, 6 and 4 bits, which have a power of two as their scale.

use warplow_amdgpu_isa::{Operand, Row, Traits};

use super::integer::next_random;
use super::number::{Mode, Number, split};
use super::real::{round_stochastically, to_small_float};
use crate::amdgpu::processor::Processor;
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::{Wave, lanes};
use crate::float::{F32, Round};

/// The value of an exponent of eight bits.
pub(super) fn scale(exponent: u64) -> f64 {
    if exponent == 0xff { f64::NAN } else { 2f64.powi(exponent as i32 - 127) }
}

pub(in crate::amdgpu) struct Conversion {
    to: Number,
    from: Number,
    count: usize,
    /// The sources before the scale. Two give their items in turn.
    sources: usize,
    /// The source before the scale is a random number.
    is_stochastic: bool,
}

impl Conversion {
    pub fn of(cpu: &Processor, row: &Row) -> Option<Self> {
        let (stem, to, from) = split(row.op.name());
        let kind = stem.strip_prefix("v_cvt_scalef32")?;
        let is_stochastic = kind.starts_with("_sr");
        let count = match kind.trim_start_matches("_sr") {
            "" => 1,
            "_pk" => 2,
            "_pk32" | "_2xpk16" => 32,
            _ => return None,
        };
        let sources = 1 + usize::from(row.src[2].is_present() && !is_stochastic);
        Some(Self { to: to.on(cpu), from: from.on(cpu), count, sources, is_stochastic })
    }

    pub fn execute(&self, wave: &mut Wave, step: &Step) {
        let (inst, mode, width) = (&step.inst, Mode::of(wave), self.count * self.to.bits as usize);
        // `op_sel` chooses a byte by two bits, and a half by one.
        let first_read = match self.count * self.from.bits as usize {
            8 => usize::from(inst.op_sel & 3) * self.count,
            16 => usize::from(inst.op_sel & 1) * self.count,
            _ => 0,
        };
        let first_written = match (step.has(Traits::PARTIAL), width) {
            (true, 8) => 8 * usize::from(inst.op_sel >> 2),
            (true, _) => 16 * usize::from(inst.op_sel >> 3),
            _ => 0,
        };
        for lane in lanes(wave.exec()) {
            let read = |source: usize, ty: Number, index: usize| {
                let operand: Operand = inst.src[source];
                let raw = ty.item(index, |dword| match operand.is_vector() {
                    true => wave.vectors[wave.position(operand) + dword][lane],
                    false => wave.scalar(operand, step.row.src[source], inst.literal) as u32,
                });
                let has = |mask: u8| u64::from(mask >> source & 1) * ty.format.sign_bit();
                raw & !has(inst.abs) ^ has(inst.neg)
            };
            let scale = scale(read(self.sources + usize::from(self.is_stochastic), Number::B32, 0) >> 23 & 0xff);
            let mut random = if self.is_stochastic { read(1, Number::B32, 0) as u32 } else { 0 };
            let convert = |index: usize| {
                let raw = read(index % self.sources, self.from, first_read + index / self.sources);
                let flushes = self.from.format == F32 && mode.flushes_inputs(F32);
                let value = self.from.format.to_f64(if flushes { F32.flush(raw) } else { raw });
                match self.to.bits {
                    _ if self.is_stochastic => {
                        let next = next_random(random);
                        round_stochastically(self.to.format, mode, value / scale, std::mem::replace(&mut random, next))
                    }
                    ..=8 => to_small_float(self.to.format, mode, value / scale),
                    _ => self.to.format.round_f64(value * scale, Round::NearestEven),
                }
            };
            let results: Vec<u64> = (0..self.count).map(convert).collect();
            let (first, bits) = (wave.position(inst.dst[0]), self.to.bits as usize);
            for bit in 0..width {
                let (register, at) = (&mut wave.vectors[first + bit / 32][lane], (first_written + bit) % 32);
                *register = *register & !(1 << at) | ((results[bit / bits] >> (bit % bits)) as u32 & 1) << at;
            }
        }
    }
}
