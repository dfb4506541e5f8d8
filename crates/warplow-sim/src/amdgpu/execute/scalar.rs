//! Scalar arithmetic.

use warplow_amdgpu_isa::{Flags, Op, Operand, Row, Traits};

use super::number::{Mode, Number, Predicate, split};
use super::real;
use super::vector::{Function, Lane};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::Wave;

/// An operation's inputs. An immediate takes the place of the first source that is absent.
struct Inputs {
    a: u64,
    b: u64,
    /// The destination's old value.
    old: u64,
    scc: bool,
    ty: Number,
    predicate: Predicate,
}

impl Inputs {
    fn values(&self) -> (i128, i128) {
        (self.ty.value(self.a), self.ty.value(self.b))
    }

    /// A result that sets SCC if it carried or overflowed.
    fn checked(&mut self, exact: i128) -> u64 {
        self.scc = self.ty.value(exact as u64) != exact;
        exact as u64
    }

    /// A result that sets SCC if it is not zero.
    fn tested(&mut self, result: u64) -> u64 {
        self.scc = result & self.ty.mask() != 0;
        result
    }

    fn choose(&mut self, first: bool) -> u64 {
        self.scc = first;
        if first { self.a } else { self.b }
    }

    fn bit(&self, raw: u64) -> u32 {
        raw as u32 & (self.ty.bits - 1)
    }

    /// Which groups of four bits of the first source are not zero.
    fn quads(&self) -> impl Iterator<Item = u32> + use<> {
        let a = self.a;
        (0..16).filter(move |quad| a >> (4 * quad) & 15 != 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Exec {
    Untouched,
    /// The second input is EXEC and the result goes there. The destination gets the old EXEC, or the new one.
    Saved,
    Written,
}

pub(in crate::amdgpu) struct Operation {
    function: fn(&mut Inputs) -> u64,
    ty: Number,
    predicate: Predicate,
    exec: Exec,
}

impl Operation {
    pub fn of(cpu: &Processor, row: &Row) -> Option<Self> {
        // The older manuals leave SCC clear after the maximum of equal numbers.
        let is_strict = matches!(cpu.architecture, Architecture::Cdna2 | Architecture::Rdna2);
        let (stem, _, ty) = split(row.op.name().strip_prefix("s_")?);
        let (stem, exec) = match stem.rsplit_once('_') {
            Some((stem, "saveexec")) => (stem, Exec::Saved),
            Some((stem, "wrexec")) => (stem, Exec::Written),
            _ => (stem, Exec::Untouched),
        };
        let predicate = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")).and_then(Predicate::parse);
        let function: fn(&mut Inputs) -> u64 = match stem {
            _ if predicate.is_some() => |s| s.choose(s.predicate.holds(s.ty.compare(s.a, s.b))),
            "bitcmp0" => |s| s.choose(s.a >> s.bit(s.b) & 1 == 0),
            "bitcmp1" => |s| s.choose(s.a >> s.bit(s.b) & 1 == 1),
            "mov" | "movk" | "movrels" | "movreld" | "movrelsd_2" => |s| s.a,
            "cmov" | "cmovk" => |s| if s.scc { s.a } else { s.old },
            "cselect" => |s| if s.scc { s.a } else { s.b },

            "add" => |s| s.checked(s.values().0 + s.values().1),
            "sub" => |s| s.checked(s.values().0 - s.values().1),
            "add_nc" => |s| s.a.wrapping_add(s.b),
            "sub_nc" => |s| s.a.wrapping_sub(s.b),
            "addc" => |s| s.checked(s.values().0 + s.values().1 + i128::from(s.scc)),
            "subb" => |s| s.checked(s.values().0 - s.values().1 - i128::from(s.scc)),
            "addk" => |s| s.checked(s.ty.value(s.old) + s.values().0),
            "lshl1_add" => |s| s.checked(2 * s.values().0 + s.values().1),
            "lshl2_add" => |s| s.checked(4 * s.values().0 + s.values().1),
            "lshl3_add" => |s| s.checked(8 * s.values().0 + s.values().1),
            "lshl4_add" => |s| s.checked(16 * s.values().0 + s.values().1),
            "mul" => |s| s.a.wrapping_mul(s.b),
            "mulk" => |s| s.a.wrapping_mul(s.old),
            "mul_hi" => |s| ((s.values().0 * s.values().1) >> 32) as u64,
            "min" => |s| s.choose(s.values().0 < s.values().1),
            "max" if is_strict => |s| s.choose(s.values().0 > s.values().1),
            "max" => |s| s.choose(s.values().0 >= s.values().1),
            "abs" => |s| s.tested((s.a as i32).unsigned_abs().into()),
            "absdiff" => |s| s.tested((s.a.wrapping_sub(s.b) as i32).unsigned_abs().into()),
            "sext" => |s| s.values().0 as u64,

            "not" => |s| s.tested(!s.a),
            "and" => |s| s.tested(s.a & s.b),
            "or" => |s| s.tested(s.a | s.b),
            "xor" => |s| s.tested(s.a ^ s.b),
            "nand" => |s| s.tested(!(s.a & s.b)),
            "nor" => |s| s.tested(!(s.a | s.b)),
            "xnor" => |s| s.tested(!(s.a ^ s.b)),
            "and_not0" => |s| s.tested(!s.a & s.b),
            "and_not1" => |s| s.tested(s.a & !s.b),
            "or_not0" => |s| s.tested(!s.a | s.b),
            "or_not1" => |s| s.tested(s.a | !s.b),
            "lshl" => |s| s.tested(s.a << s.bit(s.b)),
            "lshr" | "ashr" => |s| s.tested((s.values().0 >> s.bit(s.b)) as u64),
            "bfm" => |s| ((1 << s.bit(s.a)) - 1) << s.bit(s.b),
            "bfe" => |s| s.tested(extract(s.ty, s.a, s.bit(s.b), s.b as u32 >> 16 & 127)),
            "bitset0" => |s| s.old & !(1 << s.bit(s.a)),
            "bitset1" => |s| s.old | 1 << s.bit(s.a),
            "brev" => |s| s.a.reverse_bits() >> (64 - s.ty.bits),
            "bcnt0" => |s| s.tested((s.ty.bits - s.a.count_ones()).into()),
            "bcnt1" => |s| s.tested(s.a.count_ones().into()),
            "ctz" => |s| trailing_zeros(s.a),
            "ff0" => |s| trailing_zeros(!s.a & s.ty.mask()),
            "clz" | "cls" => |s| leading_bits(s.ty, s.a),
            "wqm" => |s| s.tested(s.quads().map(|quad| 15 << (4 * quad)).sum()),
            "quadmask" => |s| s.tested(s.quads().map(|quad| 1 << quad).sum()),
            "bitreplicate" => |s| (0..32).map(|bit| ((s.a >> bit & 1) * 3) << (2 * bit)).sum(),
            "pack_ll" => |s| s.a & 0xffff | s.b << 16,
            "pack_lh" => |s| s.a & 0xffff | s.b & 0xffff_0000,
            "pack_hl" => |s| s.a >> 16 | s.b << 16,
            "pack_hh" => |s| s.a >> 16 | s.b & 0xffff_0000,
            _ => return None,
        };
        Some(Operation { function, ty, predicate: predicate.unwrap_or_default(), exec })
    }

    pub fn writes_exec(&self) -> bool {
        self.exec != Exec::Untouched
    }

    #[inline]
    pub fn execute(&self, wave: &mut Wave, step: &Step) {
        let (inst, row) = (&step.inst, step.row);
        let (dst, dwords) = (inst.dst[0], row.dst[0].dwords);
        let source = |index: usize| match inst.src[index] {
            Operand::NONE if self.exec != Exec::Untouched => wave.sgpr(Operand::EXEC, dwords),
            Operand::NONE => Number { bits: 16, ..self.ty }.value(inst.imm as u64) as u64,
            operand => wave.scalar(operand, row.src[index], inst.literal),
        };
        let old = if dwords == 0 { 0 } else { wave.sgpr(dst, dwords) };
        let mut inputs =
            Inputs { a: source(0), b: source(1), old, scc: wave.scc, ty: self.ty, predicate: self.predicate };
        let result = (self.function)(&mut inputs);
        wave.scc = inputs.scc;
        if dwords != 0 {
            wave.set_sgpr(dst, dwords, if self.exec == Exec::Saved { inputs.b } else { result });
        }
        if self.exec != Exec::Untouched {
            wave.set_sgpr(Operand::EXEC, dwords, result);
        }
    }
}

/// Arithmetic on floats, which is that of the vector unit. RDNA4's `v_s_*` run there, on scalar registers.
pub(in crate::amdgpu) struct FloatOperation {
    /// `None` for a comparison.
    function: Option<Function>,
    predicate: Predicate,
    to: Number,
    from: Number,
    selects: bool,
}

impl FloatOperation {
    pub fn of(row: &Row) -> Option<Self> {
        let (stem, to, from) = Some(split(row.op.name().trim_start_matches("v_").strip_prefix("s_")?))
            .filter(|it| it.1.is_float || it.2.is_float)?;
        let predicate = stem.strip_prefix("cmp_").and_then(Predicate::parse);
        let function =
            if predicate.is_some() { None } else { Some(real::function(stem.trim_end_matches("_hi"), to, from)?) };
        Some(Self { function, predicate: predicate.unwrap_or_default(), to, from, selects: real::selects(stem) })
    }

    pub fn execute(&self, wave: &mut Wave, step: &Step) {
        let (inst, mode, from) = (&step.inst, Mode::of(wave), self.from);
        let sources = [0, 1, 2].map(|index| {
            let raw = match inst.src[index] {
                Operand::NONE if step.has(Traits::TIED) => wave.sgpr(inst.dst[0], 1),
                Operand::NONE => 0,
                operand => wave.scalar(operand, step.row.src[index], inst.literal),
            };
            let raw = from.element(raw, (inst.op == Op::SCvtHiF32F16).into());
            let sign = |mask: u8| u64::from(mask >> index & 1) * from.format.sign_bit();
            let raw = raw & !sign(inst.abs) ^ sign(inst.neg);
            if from.is_float && mode.flushes_inputs(from.format) { from.format.flush(raw) } else { raw }
        });
        let Some(function) = self.function else {
            return wave.scc = self.predicate.holds(from.compare(sources[0], sources[1]));
        };
        let mut lane = Lane::alone(sources, self.to, from, mode);
        lane.clamp = inst.flags.contains(Flags::CLAMP);
        let mut result = function(&mut lane);
        if self.to.is_float && inst.op != Op::SCvtPkRtzF16F32 {
            result = real::finish(&lane, self.to.format, inst.omod, self.selects, result);
        }
        wave.set_sgpr(inst.dst[0], 1, result);
    }
}

/// `width` bits of `raw` from bit `first`, extended as `ty` says.
pub(super) fn extract(ty: Number, raw: u64, first: u32, width: u32) -> u64 {
    if width == 0 { 0 } else { Number { bits: width.min(ty.bits), ..ty }.value((ty.value(raw) >> first) as u64) as u64 }
}

/// All ones if there is no set bit.
pub(super) fn trailing_zeros(raw: u64) -> u64 {
    if raw == 0 { u64::MAX } else { raw.trailing_zeros().into() }
}

/// Leading zeros or, for a signed type, leading copies of the sign. All ones if there is no other bit.
pub(super) fn leading_bits(ty: Number, raw: u64) -> u64 {
    let differing = if ty.value(raw) < 0 { !raw & ty.mask() } else { raw };
    differing.checked_ilog2().map_or(u64::MAX, |top| (ty.bits - 1 - top).into())
}
