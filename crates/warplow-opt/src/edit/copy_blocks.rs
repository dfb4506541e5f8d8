//! Copies blocks, for the passes that rotate, unroll and thread.
//!
//! Once a block has copies, a value that it defines has several definitions. So beforehand, each value that is used
//! elsewhere is passed through an alloca, and afterwards `promote` places the phis that this needs.

use crate::edit::block_graph::Graph;
use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use warplow_ir::{Access, Block, Effects, Flags, Op, Type, Value};

/// What each value has become in a copy.
#[derive(Default)]
pub(crate) struct Copies(FxHashMap<Value, Value>);

impl Copies {
    pub fn of(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    /// For a copy of a block with these phis that is entered from `from` alone. `earlier` says what became of `from`.
    pub fn entering(f: &Editor, phis: &[Value], from: Block, earlier: &Self) -> Self {
        Self(phis.iter().map(|&phi| (phi, earlier.of(f.entry_from(phi, from)))).collect())
    }

    /// The copy has the original's operands until it is given to [`Self::connect`].
    pub fn make(&mut self, f: &mut Editor, value: Value) -> Value {
        let copy = f.duplicate(value);
        self.0.insert(value, copy);
        copy
    }

    pub fn connect(&self, f: &mut Editor, copy: Value) {
        f.body.values.operands_mut(copy).iter_mut().for_each(|operand| *operand = self.of(*operand));
    }
}

/// Whether an instruction may exist twice.
pub(crate) fn can_copy(f: &Editor, value: Value) -> bool {
    let ty = f[value].ty;
    let fits_slot = f.types.is_sized(ty) && f.types.size(ty) <= 512;
    (ty == Type::VOID || fits_slot)
        && !matches!(f[value].op, Op::Alloca { .. })
        && !f[value].flags.contains(Flags::NO_DUPLICATE)
}

/// Whether it also does not matter which threads run it together.
pub(crate) fn can_split(f: &Editor, value: Value) -> bool {
    let is_opaque = matches!(f[value].op, Op::Call(_) | Op::Asm(_) | Op::TargetIntrinsic(_) | Op::Intrinsic(_));
    can_copy(f, value) && (!is_opaque || f[value].op.is_marker() || f.effects(value) == Effects::None)
}

/// Whether, beyond that, no other thread can tell when it runs.
pub(crate) fn can_part(f: &Editor, value: Value) -> bool {
    can_split(f, value)
        && match f[value].op {
            Op::Load(_) | Op::Store(_) => matches!(f[f.operand(value, 0)].op, Op::Alloca { .. }),
            op => !matches!(op, Op::AtomicRmw(..) | Op::CmpXchg(_) | Op::Fence(..) | Op::MemOp { .. }),
        }
}

/// Passes through an alloca each value that is defined in a region and used outside it. A phi uses a value in the
/// block that it comes from.
pub(crate) fn spill_escaping(f: &mut Editor, regions: &[Option<Block>]) {
    let (mut slots, access) = (FxHashMap::default(), Access::default());
    let mut reloads = FxHashMap::default();
    for index in f.all_code() {
        let user = f.body.code[index];
        for position in 0..f.operand_count(user) {
            let value = f.operand(user, position);
            let Some(region) = regions[f.block_of(value).index()].filter(|_| f.is_instruction(value)) else { continue };
            let point = match f[user].op {
                Op::Phi(blocks) => f.end_of(f.body.block_refs[blocks.start as usize + position]),
                _ => f.before(user),
            };
            if regions[point.block.index()] == Some(region) {
                continue;
            }
            f.locate_at(value);
            let (ty, none) = (f[value].ty, Flags::empty());
            let slot = *slots.entry(value).or_insert_with(|| {
                let slot = f.slot_for(ty);
                f.insert(f.after(value), Op::Store(access), Type::VOID, &[slot, value], none);
                slot
            });
            // Two entries of a phi for one block must stay one value.
            let reload = reloads.entry((value, point.index));
            let reload = *reload.or_insert_with(|| f.insert(point, Op::Load(access), ty, &[slot], none));
            f.set_operand(user, position, reload);
        }
    }
    f.commit();
}

/// Appends a copy of `block` to `from`, which jumps to it. The copy goes to `only`, if it is known to.
pub(crate) fn copy_into(graph: &mut Graph, f: &mut Editor, block: Block, from: Block, only: Option<Block>) {
    let mut copies = Copies::entering(f, &graph[block].phis, from, &Copies::default());
    for index in 0..graph[block].body.len() {
        let copy = copies.make(f, graph[block].body[index]);
        copies.connect(f, copy);
        graph[from].body.push_back(copy);
    }
    graph.remove_edges(f, from, block);
    if let Some(to) = only {
        graph.set_branch(f, from, None, &[to]);
    } else {
        let end = copies.make(f, graph[block].end);
        copies.connect(f, end);
        f.remove(std::mem::replace(&mut graph[from].end, end));
    }
    for to in graph.successors(f, from) {
        graph.add_edge(f, from, to, |f, phi| copies.of(f.entry_from(phi, block)));
    }
}
