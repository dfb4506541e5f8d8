//! RDNA3's partial forwarding, in waves of 64. A vector instruction goes wrong if it reads two fresh results, and the
//! scalar unit changed the execution mask between the instructions that made them.

use crate::finish::dataflow::State;
use crate::finish::entry::{Entry, Results, Span};
use warplow_amdgpu_isa::Pipeline;

/// How many vector instructions before the change of the mask matter, and for how many after it.
const BEFORE: usize = 3;
const AFTER: u8 = 8;

/// Sets of vector registers, by their [signatures](Span::signature).
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fresh {
    /// The results of the last few vector instructions, the latest first.
    latest: [u64; BEFORE],
    /// Those from just before a change of the mask and those since, which matter for `left` more instructions.
    before: u64,
    after: u64,
    left: u8,
}

impl State for Fresh {
    fn join(&mut self, other: &Self) -> bool {
        let joined = Self {
            latest: std::array::from_fn(|age| self.latest[age] | other.latest[age]),
            before: self.before | other.before,
            after: self.after | other.after,
            left: self.left.max(other.left),
        };
        std::mem::replace(self, joined) != joined
    }
}

fn vector_registers(spans: &[Span]) -> impl Iterator<Item = &Span> {
    spans.iter().filter(|span| span.end > 256)
}

impl Fresh {
    pub fn cross(&mut self, entry: &mut Entry) {
        let signature = |spans| vector_registers(spans).fold(0, |all, span| all | span.signature());
        let (is_alu, read, written) =
            (entry.pipeline.is_vector_alu(), signature(&entry.reads), signature(&entry.writes));
        let reads_both = is_alu && read & self.before != 0 && read & self.after != 0 && read.count_ones() > 1;
        if reads_both || (entry.is_call() || entry.is_return()) && *self != Self::default() {
            entry.drains |= Results::VGPRS;
        }
        if entry.drains.contains(Results::VGPRS) || entry.pipeline == Pipeline::Lds || entry.pipeline.is_vector_memory()
        {
            *self = Self::default();
        }
        if is_alu {
            self.latest.rotate_right(1);
            self.latest[0] = written;
            self.left = self.left.saturating_sub(1);
            (self.before, self.after) = if self.left == 0 { (0, 0) } else { (self.before, self.after | written) };
        } else if Span::EXEC.overlaps_any(&entry.writes) && self.latest != [0; BEFORE] {
            (self.before, self.left) = (self.latest.iter().fold(self.before, |all, results| all | results), AFTER);
        }
    }
}
