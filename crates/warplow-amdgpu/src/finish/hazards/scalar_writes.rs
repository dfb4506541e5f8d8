//! Scalar registers that lose their interlock once a vector instruction has read them. A later write must then be
//! waited for before it is read.
//!
//! On RDNA4 any read does that, to the whole pair and for good (section 5.7 of its manual). On RDNA3, in waves of 64,
//! only a read as a lane mask does, until the register is next written.

use crate::finish::dataflow::State;
use crate::finish::entry::{Entry, Results, Role, Span};
use warplow_amdgpu_isa::{Class, Format, Isa, Op, Operand, Pipeline};

/// M0 and EXEC are not affected.
const ALL: u128 = (1 << Operand::M0.code()) - 1;
const VCC: u128 = 3 << Operand::VCC.code();

/// Sets of scalar registers, a bit each.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Exposed {
    unguarded: u128,
    /// Those of them with a write that has not been waited for, by the unit that wrote.
    by_scalar: u128,
    by_vector: u128,
}

impl State for Exposed {
    fn join(&mut self, other: &Self) -> bool {
        let joined = Self {
            unguarded: self.unguarded | other.unguarded,
            by_scalar: self.by_scalar | other.by_scalar,
            by_vector: self.by_vector | other.by_vector,
        };
        std::mem::replace(self, joined) != joined
    }
}

fn scalars(spans: &[Span]) -> u128 {
    let bits = |span: &Span| ((1 << span.len()) - 1) << span.start;
    spans.iter().filter(|span| span.is_scalar()).fold(0, |all, span| all | bits(span)) & ALL
}

fn whole_pairs(registers: u128) -> u128 {
    const EVEN: u128 = u128::MAX / 3;
    ((registers | registers >> 1) & EVEN) * 3
}

impl Exposed {
    /// A caller may have read anything, but leaves no write pending.
    pub fn on_entry(is_kernel: bool) -> Self {
        Self { unguarded: if is_kernel { 0 } else { ALL }, ..Self::default() }
    }

    /// Takes RDNA4's state across an entry, which waits if it reads such a write.
    pub fn cross(&mut self, isa: Isa, entry: &mut Entry) {
        let is_vector = entry.pipeline.is_vector_alu();
        if !is_vector && entry.pipeline != Pipeline::Scalar {
            // These wait for every scalar result by themselves.
            if isa.row(entry.inst.op).is_some_and(|row| matches!(row.format, Format::Smem | Format::Mubuf)) {
                (self.by_scalar, self.by_vector) = (0, 0);
            }
            return;
        }
        let read = scalars(&entry.reads);
        if entry.is_call() || entry.is_return() {
            self.wait(entry, ALL, ALL);
        } else if is_vector {
            self.wait(entry, read, read);
            self.unguarded |= whole_pairs(read);
        } else {
            self.wait(entry, read, 0);
            // The scalar unit waits for the vector unit's results of the kind that it reads.
            let kinds = [VCC, !VCC].into_iter().filter(|kind| read & self.unguarded & kind != 0);
            kinds.for_each(|kind| self.by_vector &= !kind);
        }
        self.write(entry);
    }

    /// Takes RDNA3's across one. The wait comes right after the write, as LLVM has it.
    pub fn cross_masks(&mut self, isa: Isa, entry: &mut Entry) {
        self.wait(entry, ALL, ALL);
        if entry.pipeline.is_vector_alu() || entry.pipeline == Pipeline::Scalar {
            self.write(entry);
            self.unguarded &= !scalars(&entry.writes);
        }
        if entry.pipeline.is_vector_alu() {
            let names_mask = isa.row(entry.inst.op).is_some_and(|row| row.src[2].class == Class::Mask);
            self.unguarded |= scalars(&[entry.reads[if names_mask { 2 } else { Entry::UNNAMED }]]);
        }
    }

    /// Waits if any of these registers is pending from the scalar unit, or any of those from the vector one.
    fn wait(&mut self, entry: &mut Entry, from_scalar: u128, from_vector: u128) {
        let pending = self.by_vector & from_vector;
        let needs = [
            (self.by_scalar & from_scalar, Results::OF_SCALAR_UNIT),
            (pending & VCC, Results::VCC),
            (pending & !VCC, Results::SGPRS),
        ];
        entry.drains |= needs.into_iter().filter(|need| need.0 != 0).map(|need| need.1).collect();
        let mut done = entry.drains;
        if (entry.inst.op, entry.role) == (Op::SWaitcntDepctr, Role::Verbatim) {
            done |= Results::from_bits_retain(!entry.inst.imm as u16);
        }
        let if_done = |results, registers| if done.contains(results) { registers } else { 0 };
        self.by_scalar &= !if_done(Results::OF_SCALAR_UNIT, ALL);
        self.by_vector &= !(if_done(Results::VCC, VCC) | if_done(Results::SGPRS, !VCC));
    }

    fn write(&mut self, entry: &Entry) {
        let written = scalars(&entry.writes) & self.unguarded;
        if entry.is_call() {
            // The callee's return has waited for the address that the call wrote.
            self.unguarded = ALL;
        } else if entry.pipeline == Pipeline::Scalar {
            self.by_scalar |= written;
        } else {
            self.by_vector |= written;
        }
    }
}
