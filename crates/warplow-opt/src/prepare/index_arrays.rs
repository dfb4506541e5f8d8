//! Rewrites the accesses to a small array on the stack so that none has a variable index, and `promote` can then keep
//! the array in registers. A load becomes a choice among all the elements that it may read, and a store a choice for
//! each of them between its old value and the new one.

use crate::analysis::cost::words;
use crate::analysis::known::trailing_zeros;
use crate::analysis::memory::plain_access;
use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use warplow_ir::{Access, Align, BinaryOp, CastOp, Flags, IntCondition, MemOp, Op, Type, Value};

const MAX_BYTES: u64 = 128;
/// The most registers that one access may choose among.
const MAX_CHOICES: u64 = 16;
/// The most for all accesses to one array.
const MAX_SELECTS: u64 = 64;

/// `array + offset + index * scale`
#[derive(Clone, Copy)]
struct Pointer {
    array: u32,
    offset: i64,
    /// The step that adds it.
    index: Option<(Value, u64)>,
}

struct Array {
    alloca: Value,
    size: u64,
    /// `None` once it is known to stay in memory.
    selects: Option<u64>,
}

#[derive(Default)]
pub(crate) struct IndexArrays {
    pointers: Vec<Option<Pointer>>,
    arrays: Vec<Array>,
    accesses: Vec<(Value, Pointer)>,
}

impl IndexArrays {
    /// Says whether there is now something to promote.
    pub fn run(&mut self, f: &mut Editor) -> bool {
        if !f.body.insts(warplow_ir::Body::ENTRY).iter().any(|&value| matches!(f[value].op, Op::Alloca { .. })) {
            return false;
        }
        self.arrays.clear();
        reset(&mut self.pointers, f.value_count(), None);
        f.body.code.iter().for_each(|&value| self.pointers[value.index()] = self.derive(f, value));
        f.body.code.iter().for_each(|&user| self.note_uses(f, user));
        self.accesses.retain(|(_, pointer)| self.arrays[pointer.array as usize].selects.is_some());
        if self.accesses.is_empty() {
            return false;
        }
        for (access, pointer) in self.accesses.drain(..) {
            expand(f, access, pointer, &self.arrays[pointer.array as usize]);
        }
        for index in f.all_code() {
            let is_expanded =
                |pointer: Pointer| pointer.index.is_some() && self.arrays[pointer.array as usize].selects.is_some();
            if self.pointers[f.body.code[index].index()].is_some_and(is_expanded) {
                f.remove(f.body.code[index]);
            }
        }
        true
    }

    fn derive(&mut self, f: &Editor, value: Value) -> Option<Pointer> {
        let base = || self.pointers[f.operand(value, 0).index()];
        match f[value].op {
            Op::Alloca { size, .. } => {
                let size = size.checked_mul(f.constant_operand(value, 0)?).filter(|&size| size <= MAX_BYTES)?;
                self.arrays.push(Array { alloca: value, size, selects: Some(0) });
                Some(Pointer { array: self.arrays.len() as u32 - 1, offset: 0, index: None })
            }
            Op::Cast(CastOp::AddrSpaceCast) => base(),
            Op::PtrAdd { scale: scale @ 1..=MAX_BYTES } if !f[value].ty.is_vector() => {
                let (base, index) = (base()?, f.operand(value, 1));
                match f.body.values.as_signed(index) {
                    Some(steps @ -128..=128) => Some(Pointer { offset: base.offset + steps * scale as i64, ..base }),
                    None if base.index.is_none()
                        && (scale.is_power_of_two() || f[value].flags.contains(Flags::INBOUNDS)) =>
                    {
                        Some(Pointer { index: Some((value, scale)), ..base })
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn note_uses(&mut self, f: &Editor, user: Value) {
        for (position, operand) in f.body.values.operands(user).iter().enumerate() {
            let Some(pointer) = self.pointers[operand.index()].filter(|_| self.pointers[user.index()].is_none()) else {
                continue;
            };
            let array = &mut self.arrays[pointer.array as usize];
            let accessed = plain_access(f, user).map(|access| access.0).filter(|_| position == 0);
            let selects = match (accessed, f[user].op, pointer.index) {
                (Some(ty), _, Some(_)) if f.types.bits(ty) == 8 * f.types.store_size(ty) => {
                    self.accesses.push((user, pointer));
                    let choices = indices(f, pointer, array, ty).count() as u64 * u64::from(words(f, ty));
                    (1..=MAX_CHOICES).contains(&choices).then_some(choices)
                }
                (Some(_), _, None) => Some(0),
                (_, Op::MemOp { op, .. }, None) => {
                    let is_fixed = |operand| f.constant_operand(user, operand).is_some();
                    (is_fixed(2) && (op != MemOp::Set || is_fixed(1)) && !f[user].flags.contains(Flags::VOLATILE))
                        .then_some(0)
                }
                _ => None,
            };
            array.selects = array.selects.zip(selects).map(|(all, more)| all + more).filter(|&all| all <= MAX_SELECTS);
        }
    }
}

/// The values that an index can have if an access of this type stays inside the array, each with the access's offset.
fn indices(f: &Editor, pointer: Pointer, array: &Array, ty: Type) -> impl Iterator<Item = (i64, i64)> + use<> {
    let (zeros, scale) =
        pointer.index.map_or((0, 1), |(step, scale)| (trailing_zeros(f, f.operand(step, 1)).min(8), scale as i64));
    let (stride, last) = (scale << zeros, array.size as i64 - f.types.store_size(ty).min(1 << 20) as i64);
    let offsets = (pointer.offset.rem_euclid(stride)..=last).step_by(stride as usize);
    offsets.map(move |offset| ((offset - pointer.offset) / scale, offset))
}

fn expand(f: &mut Editor, access: Value, pointer: Pointer, array: &Array) {
    let (Some((ty, _)), Some((step, scale))) = (plain_access(f, access), pointer.index) else { return };
    let (point, none, unaligned) = (f.before(access), Flags::empty(), Access::aligned(Align::ONE));
    f.locate_at(access);
    let index = f.operand(step, 1);
    let resize = if f.types.bits(f[index].ty) < 32 { CastOp::SExt } else { CastOp::Trunc };
    let (mut index, mut loaded) = (f.cast(point, resize, index, Type::I32), None);
    // Where the step may wrap, the index's high bits do not count.
    let mask = u64::from(u32::MAX) / if f[step].flags.contains(Flags::INBOUNDS) { 1 } else { scale };
    if mask != u64::from(u32::MAX) {
        let mask = f.bits(Type::I32, mask);
        index = f.insert(point, Op::Binary(BinaryOp::And), Type::I32, &[index, mask], none);
    }
    for (wanted, offset) in indices(f, pointer, array, ty) {
        let (address, wanted) =
            (f.offset_address(point, array.alloca, offset), f.bits(Type::I32, wanted as u64 & mask));
        let element = f.insert(point, Op::Load(unaligned), ty, &[address], none);
        let is_chosen = f.insert(point, Op::ICmp(IntCondition::Eq), Type::I1, &[index, wanted], none);
        if let Op::Store(_) = f[access].op {
            let new = f.insert(point, Op::Select, ty, &[is_chosen, f.operand(access, 1), element], none);
            f.insert(point, Op::Store(unaligned), Type::VOID, &[address, new], none);
        } else {
            loaded = Some(
                loaded.map_or(element, |other| f.insert(point, Op::Select, ty, &[is_chosen, element, other], none)),
            );
        }
    }
    match loaded {
        Some(loaded) => f.replace(access, loaded),
        None => f.remove(access),
    }
}
