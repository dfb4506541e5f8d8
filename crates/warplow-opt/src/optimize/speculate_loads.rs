//! Turns a load through a choice of addresses into a choice of loads, where one of them is on the stack.
//!
//! `std::max` and its like return a reference to one of their arguments, which would otherwise keep both in memory.

use crate::analysis::memory::plain_access;
use crate::analysis::offsets::{base_of, in_slot};
use crate::edit::editor::{Editor, Point};
use smallvec::SmallVec;
use warplow_ir::{Access, Align, Block, Effects, Flags, Op, Span, Value};

/// How far a load may stand below the phi of its address.
const MAX_DISTANCE: usize = 32;
const MAX_ENTRIES: usize = 8;

/// Says whether anything has changed.
pub(crate) fn run(f: &mut Editor) -> bool {
    let mut changed = false;
    if f.body.insts(warplow_ir::Body::ENTRY).iter().any(|&value| matches!(f[value].op, Op::Alloca { .. })) {
        for index in f.all_code() {
            let load = f.body.code[index];
            if matches!(f[load].op, Op::Load(_))
                && plain_access(f, load).is_some()
                && let Some(choice) = choose_after_loading(f, load)
            {
                f.replace(load, choice);
                changed = true;
            }
        }
    }
    changed
}

/// The alignment of the bytes that start `more` past an address, if they lie inside an alloca.
fn on_stack(f: &Editor, address: Value, more: i64, bytes: u64) -> Option<Align> {
    let ((slot, offset, left), more) = (in_slot(f, address)?, u64::try_from(more).ok()?);
    let Op::Alloca { align, .. } = f[slot].op else { return None };
    (more.checked_add(bytes)? <= left).then(|| align.at_offset(offset + more))
}

fn choose_after_loading(f: &mut Editor, load: Value) -> Option<Value> {
    let (Op::Load(access), ty, flags) = (f[load].op, f[load].ty, f[load].flags) else { return None };
    let ((choice, offset), bytes) = (base_of(f, f.operand(load, 0)), f.types.store_size(ty));
    let load_at = |f: &mut Editor, point: Point, address: Value, align: Align| {
        let address = f.offset_address(point, address, offset);
        f.insert(point, Op::Load(Access::aligned(align)), ty, &[address], flags)
    };
    if ty.is_aggregate() || !f.is_instruction(choice) {
        return None;
    }
    f.locate_at(load);
    match f[choice].op {
        // Both loads run, so neither may fault.
        Op::Select => {
            let [flag, yes, no] = [0, 1, 2].map(|index| f.operand(choice, index));
            let (point, arms) =
                (f.before(load), [(yes, on_stack(f, yes, offset, bytes)?), (no, on_stack(f, no, offset, bytes)?)]);
            let [yes, no] = arms.map(|(address, align)| load_at(f, point, address, align));
            Some(f.insert(point, Op::Select, ty, &[flag, yes, no], Flags::empty()))
        }
        Op::Phi(_) if f.operand_count(choice) <= MAX_ENTRIES && follows_phis(f, load, f.block_of(choice)) => {
            let entries: SmallVec<[_; 4]> = f
                .body
                .incoming(choice)
                .map(|(from, entry)| (from, f.resolve(entry), on_stack(f, entry, offset, bytes)))
                .collect();
            let is_safe = |&(from, _, align): &(Block, Value, Option<Align>)| {
                let is_only_edge = entries.iter().filter(|entry| entry.0 == from).count() == 1;
                is_only_edge && (align.is_some() || f.body.successors(from).len() == 1)
            };
            if !entries.iter().all(is_safe) || entries.iter().all(|entry| entry.2.is_none()) {
                return None;
            }
            let load_on_edge = |&(from, address, align): &(_, _, Option<Align>)| {
                load_at(f, f.end_of(from), address, align.unwrap_or(access.align))
            };
            let loads: SmallVec<[Value; 4]> = entries.iter().map(load_on_edge).collect();
            let blocks = Span::append(&mut f.body.block_refs, entries.iter().map(|entry| entry.0));
            Some(f.insert(f.start_of(f.block_of(choice)), Op::Phi(blocks), ty, &loads, Flags::empty()))
        }
        _ => None,
    }
}

/// Whether a load is sure to run once its block is entered, and sees memory as it was then.
fn follows_phis(f: &Editor, load: Value, block: Block) -> bool {
    let before = f.code_of(block).start..f.before(load).index as usize;
    f.block_of(load) == block
        && before.len() <= MAX_DISTANCE
        && f.body.code[before].iter().all(|&value| f.effects(value) <= Effects::Reads)
}
