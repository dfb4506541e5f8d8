//! Replaces a pure instruction or a load by an equal one that dominates it.
//!
//! Blocks are visited in the dominator tree's preorder, so an entry of the table that does not dominate the current
//! block never will again, and is simply overwritten. A load is keyed by the generation of memory, which advances at
//! each write and where paths meet.

use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use hashbrown::hash_table::{Entry, HashTable};
use rustc_hash::FxHasher;
use std::hash::{Hash, Hasher};
use std::mem::discriminant;
use warplow_ir::{Block, CastOp, Effects, Flags, Inst, Op, Value};

/// The flags that only promise something of the operands. A shared instruction keeps those that both had.
const PROMISES: Flags =
    Flags::NUW.union(Flags::NSW).union(Flags::EXACT).union(Flags::DISJOINT).union(Flags::NNEG).union(Flags::INBOUNDS);

/// A table with more is started afresh. That loses only distant repeats, and keeps it in the cache.
const MOST_KNOWN: usize = 14_000;

#[derive(Clone, Copy)]
struct Known {
    value: Value,
    generation: u32,
    hash: u32,
}

#[derive(Default)]
pub(crate) struct CommonValues {
    table: Table,
    /// The generation at the end of each block.
    generations: Vec<u32>,
}

impl CommonValues {
    pub fn run(&mut self, f: &mut Editor) {
        self.table.start(f);
        reset(&mut self.generations, f.body.blocks.len(), 0);
        let mut fresh = 1..;
        for position in 0..f.dominators.preorder().len() {
            let block = f.dominators.preorder()[position];
            let mut generation = match f.dominators.cfg().predecessors(block) {
                [only] => self.generations[only.index()],
                _ => fresh.next().unwrap_or(0),
            };
            // Floats take no part in addresses, so they are left to the selector.
            let (mut rest, matters) =
                (f.code_of(block), |inst: &Inst| !inst.ty.is_float() || !inst.op.is_always_pure());
            while let Some(value) = f.next_where(&mut rest, matters) {
                match (f[value].op, f.effects(value)) {
                    (op, _) if op.is_terminator() => {}
                    (_, Effects::Any) => generation = fresh.next().unwrap_or(0),
                    (Op::Load(_), _) if f[value].flags.contains(Flags::INVARIANT) => self.table.share(f, value, 0),
                    (Op::Load(_), _) => self.table.share(f, value, generation),
                    _ if f[value].ty.is_float() => {}
                    (Op::Binary(_) | Op::Cast(_) | Op::PtrAdd { .. } | Op::ICmp(_) | Op::Select, _)
                    | (Op::Intrinsic(_) | Op::TargetIntrinsic(_), Effects::None) => self.table.share(f, value, 0),
                    _ => {}
                }
            }
            self.generations[block.index()] = generation;
        }
    }
}

/// The instructions met so far in a walk of the dominator tree in preorder.
#[derive(Default)]
pub(crate) struct Table(HashTable<Known>);

impl Table {
    pub fn start(&mut self, f: &Editor) {
        if self.0.capacity() > 1024 + 8 * f.body.code.len() {
            self.0 = HashTable::new();
        }
        self.0.clear();
        self.0.reserve((f.body.code.len() / 2).min(MOST_KNOWN), |known| spread(known.hash));
    }

    /// Replaces an instruction by an equal one of the same generation that dominates it, or else remembers it.
    pub fn share(&mut self, f: &mut Editor, value: Value, generation: u32) {
        if self.0.len() >= MOST_KNOWN {
            self.0.clear();
        }
        let mut hasher = FxHasher::default();
        match listed(f, f[value].op) {
            Some(Listed::Indices(indices)) => indices.hash(&mut hasher),
            Some(Listed::Blocks(_)) => {}
            None => f[value].op.hash(&mut hasher),
        }
        hasher.write_u32(generation);
        // Instructions on neighbouring values get neighbouring buckets, which spares a large table most cache misses.
        let mut low_bits = 0u32;
        for &operand in f.body.values.operands(value) {
            let identity = identity(f, f.resolve(operand));
            hasher.write_u64(identity >> 4);
            low_bits = low_bits.wrapping_mul(17).wrapping_add(identity as u32 & 15);
        }
        let hash =
            (hasher.finish() as u32 ^ low_bits.wrapping_mul(0x9e37_79b9) & 0xfe00_0000).wrapping_add(low_bits & 15);
        let new = Known { value, generation, hash };
        let matches =
            |known: &Known| known.hash == new.hash && known.generation == generation && equal(f, known.value, value);
        match self.0.entry(spread(new.hash), matches, |known| spread(known.hash)) {
            Entry::Occupied(entry) if is_available(f, entry.get().value, f.block_of(value)) => {
                let (earlier, flags) = (entry.get().value, f[value].flags);
                f.body.values[earlier].flags &= flags;
                f.join_ranges(earlier, value);
                f.replace(value, earlier);
            }
            entry => drop(entry.insert(new)),
        }
    }
}

/// A part of an address that a neighbouring branch has computed moves up to serve both.
#[inline]
fn is_available(f: &mut Editor, earlier: Value, block: Block) -> bool {
    let from = f.block_of(earlier);
    if f.dominators.dominates(from, block) {
        return true;
    }
    let is_address = matches!(f[earlier].op, Op::PtrAdd { .. } | Op::Cast(CastOp::SExt | CastOp::ZExt));
    let can_rise = |above: &Block| {
        f.dominators.dominates(*above, block)
            && f.loops.index_of(*above) == f.loops.index_of(from)
            && f.body.code.get(f.before(earlier).index as usize) == Some(&earlier)
            && (0..f.operand_count(earlier)).all(|index| f.block_of(f.operand(earlier, index)) != from)
    };
    let above = (is_address && f.target.is_last_optimiser())
        .then(|| f.dominators.immediate_dominator(from))
        .flatten()
        .filter(can_rise);
    above.inspect(|&above| f.move_to(earlier, f.end_of(above))).is_some()
}

/// The table takes its buckets from the low bits and its tags from the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// Equal constants need not be one value, but they have one identity.
#[inline]
fn identity(f: &Editor, value: Value) -> u64 {
    match f[value].op {
        Op::Bits(bits) => !bits,
        Op::Global(id) => id.index() as u64,
        _ => value.index() as u64,
    }
}

/// What an operation keeps in a pool, where equal lists need not stand at one place.
#[derive(PartialEq)]
enum Listed<'a> {
    Indices(&'a [u32]),
    Blocks(&'a [Block]),
}

#[inline]
fn listed<'a>(f: &'a Editor, op: Op) -> Option<Listed<'a>> {
    match op {
        Op::ShuffleVector(span) | Op::ExtractValue(span) | Op::InsertValue(span) => {
            Some(Listed::Indices(&f.body.values.indices[span.range()]))
        }
        Op::Phi(span) => Some(Listed::Blocks(&f.body.block_refs[span.range()])),
        _ => None,
    }
}

fn equal(f: &Editor, a: Value, b: Value) -> bool {
    let (x, y) = (&f[a], &f[b]);
    (x.op == y.op
        || discriminant(&x.op) == discriminant(&y.op)
            && listed(f, x.op).is_some_and(|list| Some(list) == listed(f, y.op)))
        && x.ty == y.ty
        && x.flags - PROMISES == y.flags - PROMISES
        && x.operands.len == y.operands.len
        && (0..f.operand_count(a)).all(|index| f.is_same(f.operand(a, index), f.operand(b, index)))
}
