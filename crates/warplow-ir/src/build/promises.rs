//! Which of the front end's promises are worth keeping.

use super::Builder;
use super::metadata::Attachment;
use crate::{CastOp, Flags, Intrinsic, Op, Pos, SHARED_SPACE, Type, Value};

impl Builder {
    /// Whether the node of an attachment is worth reading for this instruction.
    #[inline]
    pub fn wants(&self, attachment: Attachment, value: Value) -> bool {
        let values = &self.body.values;
        let is_shared = |&operand: &Value| values[operand].ty.address_space() == Some(SHARED_SPACE);
        // Most accesses of raw IR are to variables, which will live in registers.
        let stays = || self.keeps_promises && self.alloca_behind(values.operands(value)[0]).is_none();
        match (attachment, values[value].op) {
            (Attachment::Scopes { .. }, Op::Load(_) | Op::Store(_)) => is_shared(&values.operands(value)[0]) || stays(),
            (Attachment::Scopes { .. }, Op::TargetIntrinsic(_)) => values.operands(value).iter().any(is_shared),
            (Attachment::AccessType, Op::Load(_) | Op::Store(_)) | (Attachment::Range, Op::Load(_)) => stays(),
            (Attachment::Range, Op::Call(_) | Op::TargetIntrinsic(_)) => self.keeps_promises,
            (Attachment::Scopes { .. } | Attachment::AccessType | Attachment::Range, _) => false,
            _ => true,
        }
    }

    /// For the `range` among the attributes of a call's result. A call that is read as its operand promises nothing.
    #[inline]
    pub fn promise_range(&mut self, call: Option<Value>, range: Option<[u64; 2]>, pos: Pos) {
        if let Some(call) = call
            .filter(|&call| range.is_some() && self.body.values[call].pos == pos && self.wants(Attachment::Range, call))
        {
            self.body.promises.entry(call).or_default().range = range;
        }
    }

    /// Emits a marker for the call whose arguments are on the stack from `base` up, if it can tell the optimiser anything.
    pub(super) fn emit_marker(&mut self, marker: Intrinsic, base: usize, pos: Pos) {
        let values = &self.body.values;
        let covers = |length: Value, slot: Value| {
            let (Op::Alloca { size, .. }, Some(count)) = (values[slot].op, values.as_bits(values.operands(slot)[0]))
            else {
                return false;
            };
            values.as_bits(length) >= Some(size.saturating_mul(count))
        };
        let operand = match (marker, &self.stack[base..]) {
            (Intrinsic::Assume, &[flag]) => Some(flag).filter(|&flag| self.type_of(flag) == Type::I1),
            // No loop leads back to the entry.
            (Intrinsic::LifetimeStart, _) if self.body.blocks.is_empty() => None,
            (Intrinsic::LifetimeStart, &[address]) => self.alloca_behind(address),
            // Before LLVM 22, it could be about a part.
            (Intrinsic::LifetimeStart, &[length, address]) => {
                self.alloca_behind(address).filter(|&slot| covers(length, slot))
            }
            _ => None,
        };
        if let Some(operand) = operand {
            self.emit(Op::Intrinsic(marker), Type::VOID, [operand], Flags::empty(), pos);
        }
    }

    fn alloca_behind(&self, address: Value) -> Option<Value> {
        let values = &self.body.values;
        let is_cast = values[address].op == Op::Cast(CastOp::AddrSpaceCast);
        Some(if is_cast { values.operands(address)[0] } else { address })
            .filter(|&slot| matches!(values[slot].op, Op::Alloca { .. }))
    }
}
