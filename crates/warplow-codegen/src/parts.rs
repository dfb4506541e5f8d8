//! How a value of any IR type is held in legal registers.
//!
//! The legaliser, memory access and both calling conventions share this one description. A part is a run of bits of
//! the value's memory image:
//!
//! - An integer has one word, or a 64-bit word for each 64 bits. Bits past the integer's width hold anything.
//! - A vector has the parts of each lane, except that lanes of 8 or 16 bits share 32-bit words.
//! - A [fat pointer](is_fat) has a word for each 32 bits, so that its resource does not vary with its offset.
//! - An aggregate has the parts of its members, and none for its padding.

use crate::Vt;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;
use warplow_ir::{Kind, Type, Types};

/// The most parts that one value may have.
pub(crate) const MAX_PARTS: usize = 1 << 17;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub vt: Vt,
    /// How many of the register's low bits count.
    pub bits: u32,
    /// In bits, from the start of the value.
    pub offset: u64,
}

impl Part {
    pub fn end(self) -> u64 {
        self.offset + u64::from(self.bits)
    }
}

/// The parts of a type. Most have one, which needs no table.
#[derive(Clone, Debug)]
pub enum Parts {
    One(Part),
    Many(Rc<[Part]>),
}

impl std::ops::Deref for Parts {
    type Target = [Part];

    #[inline]
    fn deref(&self) -> &[Part] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
        }
    }
}

/// The register type of a scalar, or of each word of a wide one.
#[inline]
pub(crate) fn scalar_vt(kind: Kind, bits: u32) -> Vt {
    match kind {
        Kind::Half => Vt::F16,
        Kind::BFloat => Vt::BF16,
        Kind::Float => Vt::F32,
        Kind::Double => Vt::F64,
        _ if bits == 1 => Vt::I1,
        _ => Vt::word(bits),
    }
}

/// Whether several lanes of this vector share a word.
pub(crate) fn is_packed(types: &Types, ty: Type) -> bool {
    ty.lanes() > 1 && matches!(types.scalar_bits(ty), 8 | 16)
}

/// Whether a pointer, or each lane of a vector, is a 32-bit offset below the resource that it is an offset into.
#[inline]
pub(crate) fn is_fat(types: &Types, ty: Type) -> bool {
    ty.kind() == Kind::Ptr && matches!(types.scalar_bits(ty), 160 | 192)
}

/// A longer list of parts counts against the [budget](crate::budget) of each function that needs it.
const LONG: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct PartTable {
    lists: FxHashMap<Type, Rc<[Part]>>,
    long: Vec<Type>,
}

impl PartTable {
    pub fn forget_long(&mut self) {
        self.long.drain(..).for_each(|ty| _ = self.lists.remove(&ty));
    }

    /// `None` if the type has more than [`MAX_PARTS`].
    #[inline(always)]
    pub fn get(&mut self, types: &Types, ty: Type, steps: &mut usize) -> Option<Parts> {
        let bits = types.scalar_bits(ty);
        if !ty.is_vector() && (1..=64).contains(&bits) {
            return Some(Parts::One(Part { vt: scalar_vt(ty.kind(), bits), bits, offset: 0 }));
        }
        self.look_up(types, ty, steps)
    }

    #[inline(never)]
    fn look_up(&mut self, types: &Types, ty: Type, steps: &mut usize) -> Option<Parts> {
        if let Some(parts) = self.lists.get(&ty) {
            return Some(Parts::Many(parts.clone()));
        }
        let parts: Rc<[Part]> = self.split(types, ty, steps)?.as_slice().into();
        self.lists.insert(ty, parts.clone());
        if parts.len() > LONG {
            self.long.push(ty);
            *steps += parts.len();
        }
        Some(Parts::Many(parts))
    }

    fn split(&mut self, types: &Types, ty: Type, steps: &mut usize) -> Option<SmallVec<[Part; 8]>> {
        let mut parts = SmallVec::new();
        let words = |vt: Vt, step: u32, total: u64| {
            let part = move |offset: u64| Part { vt, bits: (total - offset).min(step.into()) as u32, offset };
            (0..total).step_by(step as usize).map(part)
        };
        if is_packed(types, ty) {
            parts.extend(words(Vt::I32, 32, types.bits(ty)));
        } else if ty.is_vector() || ty.is_aggregate() {
            let count = if types.store_size(ty) == 0 { 0 } else { types.member_count(ty).max(ty.lanes().into()) };
            for index in 0..count {
                let lane = (ty.scalar(), index * u64::from(types.scalar_bits(ty)));
                let (member, start) = types.member(ty, index).map_or(lane, |(member, bytes)| (member, bytes * 8));
                parts.extend(
                    self.get(types, member, steps)?.iter().map(|&part| Part { offset: start + part.offset, ..part }),
                );
                if parts.len() > MAX_PARTS {
                    return None;
                }
            }
        } else if is_fat(types, ty) {
            parts.extend(words(Vt::I32, 32, types.bits(ty)));
        } else {
            parts.extend(words(Vt::I64, 64, types.bits(ty)));
        }
        Some(parts)
    }
}
