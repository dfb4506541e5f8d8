//! Matrix products: CDNA's MFMA, dense, sparse and scaled, and RDNA's WMMA, dense and sparse.
//!
//! The manuals do not say in what order, or how precisely, the products of small floats are summed. Here they are
//! summed in f64 and rounded once. f32 and f64 products are a chain of fused multiply-adds.

use warplow_amdgpu_isa::{Extension, Flags, Inst, Operand};

use super::number::Number;
use crate::amdgpu::Stop;
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::Wave;
use crate::float::{F32, Round, TF32};

/// `blocks` products of an `m` by `k` matrix with a `k` by `m` one.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::amdgpu) struct Shape {
    m: u8,
    k: u8,
    blocks: u8,
    factors: [Number; 2],
    result: Number,
    layout: Layout,
    cycles: u8,
    /// The factors are f32 cut to 10 bits of fraction.
    is_xf32: bool,
    /// Two of every four items of A are zero, and left out.
    is_sparse: bool,
    /// `cbsz` and `blgp` name the factors' types.
    has_formats: bool,
    /// Denormals in the factors, the accumulator and the result are flushed.
    flushes: bool,
}

/// How matrices lie in the lanes.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Mfma,
    /// RDNA3: every 16 lanes have the whole of A and of B.
    Repeated,
    /// RDNA4: each item is in one place.
    Spread,
}

/// Where RDNA4 has the `item` of a `lane` of a wave of 32, which has so many items of so many bits. A wave of 64 has the
/// upper half of them in its upper lanes, unless they are one register.
pub(super) fn spread(wave: &Wave, (lane, item): (usize, usize), items: usize, bits: u32) -> (usize, usize) {
    let per_lane = if wave.size() == 64 && items * bits as usize > 32 { items / 2 } else { items };
    (lane + 32 * (item / per_lane), item % per_lane)
}

/// MFMA's kinds of instruction, which have different hazards: the manual's XDL, SGEMM and DGEMM.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::amdgpu) enum Pipe {
    Narrow,
    Single,
    Double,
}

/// Item `item` of `lane` in a register tuple of `ty` items.
fn item(wave: &Wave, first: Operand, ty: Number, lane: usize, item: usize) -> u64 {
    ty.item(item, |index| wave.vectors[wave.position(first) + index][lane])
}

impl Shape {
    /// Reads a name such as `v_mfma_f32_32x32x4_2b_f16`.
    pub fn of(cpu: &Processor, inst: &Inst) -> Option<Shape> {
        let name = inst.op.name();
        let prefixes = ["v_mfma_scale_", "v_mfma_", "v_smfmac_", "v_wmma_", "v_swmmac_"];
        let mut words = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix))?.split('_').peekable();
        let result = Number::parse(words.next()?)?;
        let mut sizes = words.next()?.split('x').map(|size| size.parse().ok());
        let (m, k) = (sizes.next()??, sizes.next_back()??);
        let blocks = words
            .next_if(|word| word.ends_with('b'))
            .map_or(Some(1), |word| word.trim_end_matches('b').parse().ok())?;
        let ([cbsz, _, blgp], has_formats) = (inst.extension.matrix_controls(), name.ends_with("f8f6f4"));
        let format = |number: u8| ["fp8", "bf8", "fp6", "bf6", "fp4"].get(usize::from(number)).copied();
        let (a, b) = if has_formats {
            (format(cbsz)?, format(blgp))
        } else {
            (words.next()?, words.find(|word| *word != "pairs"))
        };
        let factors = [Number::parse(a)?.on(cpu), Number::parse(b.unwrap_or(a))?.on(cpu)];
        let layout = match cpu.architecture {
            Architecture::Rdna4 => Layout::Spread,
            Architecture::Rdna3 => Layout::Repeated,
            _ => Layout::Mfma,
        };
        let shape = Shape {
            m,
            k,
            blocks,
            factors,
            result,
            layout,
            cycles: 0,
            is_xf32: name.ends_with("xf32"),
            is_sparse: name.starts_with("v_smfmac") || name.starts_with("v_swmmac"),
            has_formats,
            flushes: cpu.architecture == Architecture::Cdna2 && factors[0].is_float && factors[0].bits == 16,
        };
        let cycles = match (m, shape.pipe()) {
            _ if layout == Layout::Spread => factors[0].bits.max(8) as u8,
            _ if layout == Layout::Repeated => 32,
            (4, Pipe::Double) => 16,
            (_, Pipe::Double) if cpu.architecture == Architecture::Cdna4 => 64,
            (m, _) if has_formats && factors.iter().any(|factor| factor.bits == 8) => 2 * m,
            (m, Pipe::Narrow) if blocks == 1 && cpu.architecture != Architecture::Cdna2 => m,
            (m, _) => 2 * m,
        };
        Some(Shape { cycles, ..shape })
    }

    pub fn pipe(self) -> Pipe {
        match self.factors[0].bits {
            64 => Pipe::Double,
            32 if !self.is_xf32 => Pipe::Single,
            _ => Pipe::Narrow,
        }
    }

    pub fn cycles(self) -> u64 {
        self.cycles.into()
    }

    /// The lane and item of element (`row`, `column`) of a block of the result.
    fn result_place(self, wave: &Wave, block: usize, row: usize, column: usize) -> (usize, usize) {
        let m = usize::from(self.m);
        let rows = wave.size() / 16;
        match self.layout {
            Layout::Repeated => return (column + 16 * (row % rows), row / rows),
            Layout::Spread => return spread(wave, (column + 16 * (row / 8), row % 8), 8, self.result.bits),
            Layout::Mfma => {}
        }
        let height = if self.pipe() == Pipe::Double { 1 } else { 4 };
        let blocks_across = 64usize.div_ceil(m * m / height);
        let rows_across = 64 / blocks_across / m;
        let groups = m / (height * rows_across);
        let lane = column + m * (row / height % rows_across + rows_across * (block % blocks_across));
        (lane, row % height + height * (row / (height * rows_across) + groups * (block / blocks_across)))
    }

    /// The lane and item of an element of factor `side`, which is `k` deep as it is stored. `line` counts the rows of A
    /// or the columns of B through all blocks.
    fn factor_place(
        self,
        wave: &Wave,
        step: &Step,
        side: usize,
        k: usize,
        line: usize,
        depth: usize,
    ) -> (usize, usize) {
        let (lines, bits) = (usize::from(self.m) * usize::from(self.blocks), self.factors[side].bits);
        let (per_lane, has_two_runs) = match self.layout {
            Layout::Mfma => (k * lines / 64, step.source(side).dwords == 8),
            Layout::Repeated => (k, false),
            Layout::Spread => (k / 2, bits == 16),
        };
        // Two runs of items are one from each half of the depth.
        let (run, round) = if has_two_runs { (per_lane / 2, k / 2) } else { (per_lane, k) };
        let place = (line + lines * (depth % round / run), depth % run + run * (depth / round));
        if self.layout == Layout::Spread { spread(wave, place, per_lane, bits) } else { place }
    }

    /// Factor `side` as numbers, by block, then row of A or column of B, then k.
    fn factor(self, wave: &Wave, step: &Step, side: usize) -> Result<Vec<f64>, Stop> {
        let (inst, register) = (&step.inst, step.inst.src[side]);
        let is_compressed = self.is_sparse && side == 0;
        let [m, k, blocks] = [self.m, self.k >> u8::from(is_compressed), self.blocks].map(usize::from);
        let (cbsz, abid, blgp) = if self.is_sparse || self.has_formats { (0, 0, 0) } else { broadcast(step) };
        let is_double = self.pipe() == Pipe::Double;
        if !is_double && (1 << cbsz > blocks || abid >> cbsz != 0) {
            return Err("cbsz and abid name a block that the instruction does not have".into());
        }
        let negated = |mask: u8| mask >> side & 1 == 1;
        let ty = Number { signed: !self.factors[side].sign_varies || negated(inst.neg), ..self.factors[side] };
        let mut values = Vec::with_capacity(blocks * m * k);
        for (line, depth) in (0..blocks * m).flat_map(|line| (0..k).map(move |depth| (line, depth))) {
            let (lane, index) = self.factor_place(wave, step, side, k, line, depth);
            let lane = match (side, blgp) {
                _ if is_double => lane,
                (0, _) => lane % (64 >> cbsz) + (64 >> cbsz) * abid,
                (_, 0) => lane,
                (_, 1 | 2) => lane % 32 + 32 * (blgp - 1),
                (_, 3) => (lane + 16) % 64,
                _ => lane % 16 + 16 * (blgp - 4),
            };
            let raw = item(wave, register, ty, lane, index);
            let differs = |copy: &usize| raw != item(wave, register, ty, *copy, index);
            if self.layout == Layout::Repeated
                && let Some(copy) = (lane + 16..wave.size()).step_by(16).find(differs)
            {
                let cause = "WMMA needs every 16 lanes to hold the same matrices A and B as lanes 0 to 15";
                return Err(Stop::Fault(cause.into(), Some(copy)));
            }
            let raw = self.flushed(ty, raw);
            let flips = if is_double { negated(blgp as u8) } else { negated([inst.neg, inst.neg_hi][depth % 2]) };
            values.push(match ty.is_float {
                false => ty.value(raw) as f64,
                true if self.is_xf32 => TF32.to_f64(F32.convert(raw, TF32, Round::Zero)),
                true => ty.format.to_f64(raw ^ (ty.format.sign_bit() * u64::from(flips))),
            });
        }
        if let Extension::Scaled { .. } = inst.extension {
            let byte = (inst.op_sel >> side & 1) + 2 * (inst.op_sel_hi >> side & 1);
            for (index, block) in values.chunks_mut(32).enumerate() {
                let scales = wave.vector(inst.src[2 + side])[index / (k / 32) + m * (index % (k / 32))];
                let scale = super::scaled::scale((scales >> (8 * byte) & 0xff).into());
                block.iter_mut().for_each(|value| *value *= scale);
            }
        }
        Ok(if is_compressed { self.expand(wave, step, &values) } else { values })
    }

    fn flushed(self, ty: Number, raw: u64) -> u64 {
        if self.flushes { ty.format.flush(raw) } else { raw }
    }

    /// A sparse factor with its zeros. Two bits for each item say where it lies among four.
    fn expand(self, wave: &Wave, step: &Step, items: &[f64]) -> Vec<f64> {
        let k = usize::from(self.k / 2);
        let (per_lane, (cbsz, abid, _)) =
            (32 * usize::from(step.source(0).dwords) / self.factors[0].bits as usize, broadcast(step));
        let set = match self.layout {
            Layout::Mfma if cbsz & 3 != 0 => 0,
            Layout::Mfma => abid,
            _ => step.inst.op_sel.into(),
        } % (16 / per_lane);
        let mut dense = vec![0.0; 2 * items.len()];
        for (index, &item) in items.iter().enumerate() {
            let (lane, at) = self.factor_place(wave, step, 0, k, index / k, index % k);
            let places = wave.vector(step.inst.src[2])[lane];
            dense[index / 2 * 4 + (places >> (2 * (set * per_lane + at)) & 3) as usize] += item;
        }
        dense
    }

    pub fn execute(self, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let (inst, ty) = (&step.inst, self.result);
        let [m, k, blocks] = [self.m, self.k, self.blocks].map(usize::from);
        let (a, b) = (self.factor(wave, step, 0)?, self.factor(wave, step, 1)?);
        // On RDNA3 a 16-bit result takes one half of each register.
        let (stride, half) = if ty.bits == 16 && self.layout == Layout::Repeated {
            (2, usize::from(inst.op_sel >> 2 & 1))
        } else {
            (1, 0)
        };
        let negate = inst.neg & 4 != 0 || self.pipe() == Pipe::Double && broadcast(step).2 & 4 != 0;

        let mut results = Vec::with_capacity(blocks * m * m);
        for (line, column) in (0..blocks * m).flat_map(|line| (0..m).map(move |column| (line, column))) {
            let (lane, index) = self.result_place(wave, line / m, line % m, column);
            let index = index * stride + half;
            let accumulator = match if self.is_sparse { inst.dst[0] } else { inst.accumulator() } {
                register if register.is_vector() => item(wave, register, ty, lane, index),
                constant => constant.constant(step.row.dst[0].ty, 0).unwrap_or(0) & ty.mask(),
            };
            let accumulator = self.flushed(ty, accumulator);
            let terms = a[line * k..][..k].iter().zip(&b[(line / m * m + column) * k..][..k]);
            let value = if ty.is_float {
                let start =
                    ty.format.to_f64(if inst.neg_hi & 4 != 0 { ty.format.abs(accumulator) } else { accumulator });
                let sum = terms.fold(if negate { -start } else { start }, |sum, (a, b)| match self.pipe() {
                    Pipe::Narrow => sum + a * b,
                    Pipe::Single => (*a as f32).mul_add(*b as f32, sum as f32).into(),
                    Pipe::Double => a.mul_add(*b, sum),
                });
                self.flushed(ty, ty.format.round_f64(sum, Round::NearestEven))
            } else {
                let sum = ty.value(accumulator) + terms.map(|(a, b)| a * b).sum::<f64>() as i128;
                if inst.flags.contains(Flags::CLAMP) { ty.saturate(sum) } else { sum as u64 & ty.mask() }
            };
            results.push((lane, index * ty.bits as usize, value));
        }
        let first = wave.position(inst.dst[0]);
        for (lane, bit, value) in results {
            let register = &mut wave.vectors[first + bit / 32][lane];
            *register = *register & !((ty.mask() as u32) << (bit % 32)) | (value as u32) << (bit % 32);
            if ty.bits == 64 {
                wave.vectors[first + bit / 32 + 1][lane] = (value >> 32) as u32;
            }
        }
        Ok(())
    }
}

fn broadcast(step: &Step) -> (usize, usize, usize) {
    step.inst.extension.matrix_controls().map(usize::from).into()
}
