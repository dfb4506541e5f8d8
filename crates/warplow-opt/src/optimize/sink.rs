//! Moves a pure instruction down to the block that holds all its uses, so that it runs less often and its result is
//! live for less long. It never moves into a loop or out of one. The optimiser also moves a load past one branch,
//! if nothing is written on the way.

use crate::analysis::cost::{can_speculate, words};
use crate::analysis::memory::is_transparent;
use crate::edit::editor::{Editor, Point, reset};
use cranelift_entity::EntityRef;
use warplow_ir::{Effects, Op, Value};

const SHORT_VECTOR_WORDS: u32 = 4;
/// How far back the operands that could follow an instruction are looked for.
const MAX_CHAIN: u32 = 3;

#[derive(Clone, Copy)]
enum Uses {
    None,
    /// This point dominates them all.
    From(Point),
    Scattered,
}

#[derive(Default)]
pub(crate) struct Sink {
    uses: Vec<Uses>,
    /// The last index of the code at which each value is used.
    ends: Vec<u32>,
    /// How often each value is an operand. Only the optimiser counts.
    counts: Vec<u32>,
    moves: Vec<(Value, Point)>,
}

impl Sink {
    pub fn run_with_loads(&mut self, f: &mut Editor) {
        let writes = |&index: &u32| {
            let value = f.body.code[index as usize];
            f.effects(value) > Effects::Reads && !f[value].op.is_terminator() && !is_transparent(f, value)
        };
        let writes: Vec<_> = (0..f.body.code.len() as u32).filter(writes).collect();
        reset(&mut self.counts, f.value_count(), 0);
        f.body
            .code
            .iter()
            .flat_map(|&value| f.body.values.operands(value))
            .for_each(|operand| self.counts[operand.index()] += 1);
        self.sink(f, Some(&writes));
        self.counts.clear();
    }

    pub fn run(&mut self, f: &mut Editor) {
        self.sink(f, None);
    }

    /// `writes` has the indices of the instructions that may write, if loads are to move.
    fn sink(&mut self, f: &mut Editor, writes: Option<&[u32]>) {
        if f.body.blocks.len() == 1 {
            return;
        }
        reset(&mut self.uses, f.value_count(), Uses::None);
        reset(&mut self.ends, f.value_count(), 0);
        for &phi in f.blocks().flat_map(|block| f.phis(block)) {
            f.body.incoming(phi).for_each(|(from, entry)| self.note(f, entry, f.end_of(from)));
        }
        for &value in f.body.code.iter().rev().filter(|&&value| !matches!(f[value].op, Op::Phi(_))) {
            let mut point = f.before(value);
            if let Uses::From(first) = self.uses[value.index()]
                && first.block != point.block
                && let Some(first) = Self::furthest(f, value, first, writes)
                && self.gains(f, value, first)
            {
                self.moves.push((value, first));
                point = first;
            }
            f.body.values.operands(value).iter().for_each(|&operand| self.note(f, operand, point));
        }
        self.moves.drain(..).rev().for_each(|(value, point)| f.move_to(value, point));
    }

    #[inline]
    fn note(&mut self, f: &Editor, value: Value, point: Point) {
        let (uses, end) = (&mut self.uses[value.index()], &mut self.ends[value.index()]);
        *end = point.index.max(*end);
        *uses = match *uses {
            Uses::None => Uses::From(point),
            Uses::From(other)
                if other.block == point.block
                    || f.dominators.dominates(point.min(other).block, point.max(other).block) =>
            {
                Uses::From(point.min(other))
            }
            _ => Uses::Scattered,
        };
    }

    /// How far an instruction can go towards its first use.
    fn furthest(f: &Editor, value: Value, first: Point, writes: Option<&[u32]>) -> Option<Point> {
        if f.effects(value) == Effects::None {
            return f.types.is_sized(f[value].ty).then_some(first);
        }
        let (writes, from) = (writes?, f.before(value));
        let next_write =
            |start: u32| writes.get(writes.partition_point(|&index| index < start)).copied().unwrap_or(u32::MAX);
        let can_leave = matches!(f[value].op, Op::Load(_))
            && f.effects(value) == Effects::Reads
            && f.dominators.cfg().predecessors(first.block) == [from.block]
            && next_write(from.index) > f.end_of(from.block).index;
        can_leave.then(|| Point { index: first.index.min(next_write(f.start_of(first.block).index)), ..first })
    }

    /// The operands that would have to live longer must take no more registers than the result.
    fn gains(&self, f: &Editor, value: Value, to: Point) -> bool {
        let within = f.loops.index_of(to.block);
        // The other lanes of a short vector are mostly wanted too.
        let room = if f[value].op == Op::ExtractElement { SHORT_VECTOR_WORDS } else { words(f, f[value].ty) };
        within == f.loops.index_of(f.block_of(value)) && self.prolonged(f, value, to, MAX_CHAIN) <= room as f32
    }

    /// The registers of the operands that would live longer. Those that share an operand share its cost, and one that
    /// has no other use can follow.
    fn prolonged(&self, f: &Editor, value: Value, to: Point, depth: u32) -> f32 {
        let within = f.loops.index_of(to.block);
        let cost = |&operand: &Value| {
            // What a loop takes from outside lasts through all of it.
            let is_outside = || within.is_some() && f.loops.index_of(f.block_of(operand)) != within;
            if f.is_constant(operand) || self.ends[operand.index()] >= to.index || is_outside() {
                return 0.0;
            }
            // A load that moves starts later and may leave its neighbours, so it pays in full.
            let uses = self.counts.get(operand.index()).copied().filter(|_| !matches!(f[value].op, Op::Load(_)));
            let own = words(f, f[operand].ty) as f32;
            match uses {
                Some(1) if depth > 0 && f.is_instruction(operand) && can_speculate(f, operand) => {
                    own.min(self.prolonged(f, operand, to, depth - 1))
                }
                _ => own / uses.unwrap_or(1) as f32,
            }
        };
        f.body.values.operands(value).iter().map(cost).sum()
    }
}
