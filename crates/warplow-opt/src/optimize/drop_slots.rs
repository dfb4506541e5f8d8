//! Removes the allocas that need no promoting, however they are indexed: those that are never read, and those that are
//! only a copy of constant memory, which is read instead.

use crate::analysis::offsets::base_of;
use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use warplow_ir::{Align, Body, CastOp, Flags, MemOp, Op, Ordering, Value};

#[derive(Clone, Copy, Default)]
struct Uses {
    escapes: bool,
    is_read: bool,
    writes: u32,
    last_write: Option<Value>,
}

#[derive(Default)]
pub(crate) struct DropSlots {
    /// For each address, the number of the alloca that it is computed from.
    slot_of: Vec<Option<u32>>,
    slots: Vec<(Value, Uses)>,
}

impl DropSlots {
    /// Says whether anything has changed.
    pub fn run(&mut self, f: &mut Editor) -> bool {
        if !f.body.insts(Body::ENTRY).iter().any(|&value| matches!(f[value].op, Op::Alloca { .. })) {
            return false;
        }
        self.find_uses(f);
        let sources: Vec<_> = self.slots.iter().map(|&(slot, uses)| constant_source(f, slot, uses)).collect();
        let mut changed = false;
        for index in f.all_code() {
            let value = f.body.code[index];
            let slot_in =
                |position: usize| Some(self.slot_of[f.body.values.operands(value).get(position)?.index()]? as usize);
            let written = slot_in(0)
                .filter(|_| matches!(f[value].op, Op::Store(_) | Op::MemOp { .. }) || f[value].op.is_marker());
            let read = slot_in(usize::from(matches!(f[value].op, Op::MemOp { .. }))).and_then(|slot| sources[slot]);
            let is_unread = |slot: usize| !self.slots[slot].1.escapes && !self.slots[slot].1.is_read;
            if written.is_some_and(|slot| is_unread(slot) || sources[slot].is_some()) {
                f.remove(value);
                changed = true;
            } else if let Some((source, most)) = read {
                match &mut f.body.values[value].op {
                    Op::Load(access) => access.align = access.align.min(most),
                    Op::MemOp { source_align, .. } => *source_align = most.min(*source_align),
                    Op::PtrAdd { .. } => f.body.values[value].ty = f[source].ty,
                    _ => f.replace(value, f.operand(value, 0)),
                }
            }
        }
        for (&(slot, _), source) in self.slots.iter().zip(sources) {
            source.inspect(|source| f.replace(slot, source.0));
        }
        changed
    }

    fn find_uses(&mut self, f: &Editor) {
        self.slots.clear();
        reset(&mut self.slot_of, f.value_count(), None);
        for &value in &f.body.code {
            self.slot_of[value.index()] = match f[value].op {
                Op::Alloca { .. } => {
                    self.slots.push((value, Uses::default()));
                    Some(self.slots.len() as u32 - 1)
                }
                _ if is_step(f, value) => self.slot_of[f.operand(value, 0).index()],
                _ => None,
            };
        }
        for &user in f.body.code.iter().filter(|user| self.slot_of[user.index()].is_none()) {
            for (position, operand) in f.body.values.operands(user).iter().enumerate() {
                let Some(slot) = self.slot_of[operand.index()] else { continue };
                let uses = &mut self.slots[slot as usize].1;
                match (f[user].op, position) {
                    (op, _) if op.is_marker() => {}
                    _ if f[user].flags.contains(Flags::VOLATILE) => uses.escapes = true,
                    (Op::Load(access) | Op::Store(access), _) if access.ordering != Ordering::NotAtomic => {
                        uses.escapes = true
                    }
                    (Op::Load(_), _) | (Op::MemOp { .. }, 1) => uses.is_read = true,
                    (Op::Store(_) | Op::MemOp { .. }, 0) => {
                        (uses.writes, uses.last_write) = (uses.writes + 1, Some(user))
                    }
                    _ => uses.escapes = true,
                }
            }
        }
    }
}

/// Whether an address is made from its first operand in a way that means the same for a pointer of any width.
fn is_step(f: &Editor, value: Value) -> bool {
    let is_near = || f.without_offset(value).0 != value && i16::try_from(f.without_offset(value).1).is_ok();
    match f[value].op {
        Op::PtrAdd { .. } => !f[value].ty.is_vector() && (f[value].flags.contains(Flags::NSW) || is_near()),
        op => op == Op::Cast(CastOp::AddrSpaceCast),
    }
}

/// The address that can stand for a whole alloca, and its alignment.
fn constant_source(f: &Editor, slot: Value, uses: Uses) -> Option<(Value, Align)> {
    let copy = uses.last_write.filter(|_| uses.writes == 1 && !uses.escapes)?;
    let (Op::MemOp { op: MemOp::Copy | MemOp::Move, source_align, .. }, Op::Alloca { size, align }) =
        (f[copy].op, f[slot].op)
    else {
        return None;
    };
    let is_whole = base_of(f, f.operand(copy, 0)) == (slot, 0)
        && f.constant_operand(slot, 0) == Some(1)
        && f.constant_operand(copy, 2) == Some(size);
    // Neither is an instruction, so it can be used anywhere.
    let (source, offset) = base_of(f, f.operand(copy, 1));
    let is_constant = match f[source].op {
        Op::Global(id) => f.module.globals[id].as_variable().is_some_and(|variable| variable.constant),
        Op::Arg(_) => f[source].ty.address_space().is_some_and(|space| f.target.is_constant_space(space)),
        _ => false,
    };
    // Words that are read from the copy should not become bytes.
    (is_whole && is_constant && offset == 0 && source_align >= align.min(Align::covering(4)))
        .then_some((source, source_align))
}
