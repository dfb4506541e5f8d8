//! Positions for the instructions that Warplow inlines, by which their call sites are known.

use crate::Pos;

/// The most positions of the source that one copy may stand for. Past it, the outer calls are not told of.
const MAX_PARTS: u8 = 64;

#[derive(Clone, Copy, Debug)]
struct InlinedCopy {
    /// The instruction in the callee, and the call.
    parts: [Pos; 2],
    origin: Pos,
    size: u8,
}

/// Their positions count down from [`Pos::UNKNOWN`]. Only a module with [lines](crate::Lines) has any.
#[derive(Clone, Debug, Default)]
pub struct InlinedCopies(Vec<InlinedCopy>);

impl InlinedCopies {
    fn get(&self, pos: Pos) -> Option<&InlinedCopy> {
        self.0.get((Pos::UNKNOWN.0 - pos.0).checked_sub(1)? as usize)
    }

    pub(crate) fn parts(&self, pos: Pos) -> Option<[Pos; 2]> {
        self.get(pos).map(|copy| copy.parts)
    }

    /// The place in the module's source that a position stands for.
    pub fn origin(&self, pos: Pos) -> Pos {
        self.get(pos).map_or(pos, |copy| copy.origin)
    }

    /// The position for a copy of the instruction at `pos`, in place of the call at `call`.
    pub fn add(&mut self, pos: Pos, call: Pos) -> Pos {
        let size = [pos, call].map(|part| self.get(part).map_or(1, |copy| copy.size)).iter().sum();
        if pos == Pos::UNKNOWN || size > MAX_PARTS {
            return pos;
        }
        self.0.push(InlinedCopy { parts: [pos, call], origin: self.origin(pos), size });
        Pos(Pos::UNKNOWN.0 - self.0.len() as u32)
    }
}
