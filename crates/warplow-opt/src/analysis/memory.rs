//! Where accesses go, and whether two can touch the same byte.

use crate::analysis::linear::{Linear, Term};
use crate::analysis::objects::{self, Object, Objects};
use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warplow_ir::{Access, Effects, Flags, Op, Type, Value};

/// A run of bytes. Addresses that differ only by a constant are of one class.
#[derive(Clone, Copy)]
pub(crate) struct MemoryLocation {
    /// The load or store.
    pub access: Value,
    pub address: Value,
    pub class: u32,
    pub offset: i64,
    pub size: i64,
}

impl MemoryLocation {
    /// Until [`Memory::classify`] has seen it.
    pub fn unclassified(f: &Editor, access: Value, ty: Type) -> Self {
        Self {
            access,
            address: f.operand(access, 0),
            class: 0,
            offset: 0,
            size: f.types.store_size(ty).min(1 << 40) as i64,
        }
    }
}

/// The type and access of a load or store that is neither volatile nor atomic.
#[inline(always)]
pub(crate) fn plain_access(f: &Editor, inst: Value) -> Option<(Type, Access)> {
    let (ty, access) = match f[inst].op {
        Op::Load(access) => (f[inst].ty, access),
        Op::Store(access) => (f[f.operand(inst, 1)].ty, access),
        _ => return None,
    };
    (access == Access::aligned(access.align) && !f[inst].flags.contains(Flags::VOLATILE)).then_some((ty, access))
}

/// Whether an access may pass an instruction that must itself stay where it is: a marker, or one that only computes
/// from the operands of several lanes, as a shuffle does. A clock has no operand, and keeps accesses on their side.
pub(crate) fn is_transparent(f: &Editor, inst: Value) -> bool {
    let has_data =
        || f[inst].ty != Type::VOID && f.body.values.operands(inst).iter().any(|&operand| !f.is_constant(operand));
    f[inst].op.is_marker()
        || matches!(f[inst].op, Op::TargetIntrinsic(_)) && f.effects(inst) == Effects::Pinned && has_data()
}

#[derive(PartialEq, Eq, Hash)]
enum Root {
    Value(Value),
    Global(usize, Type),
}

#[derive(Default)]
pub(crate) struct Memory {
    classes: FxHashMap<(Root, SmallVec<[Term; 4]>), u32>,
    objects: Objects,
    /// Objects are found once for a function, when first needed.
    objects_found: bool,
}

impl Memory {
    pub fn start_function(&mut self) {
        self.objects_found = false;
    }

    /// Forgets the classes, before about this many places are classified.
    pub fn start_classes(&mut self, places: usize) {
        if self.classes.capacity() > 64 + 8 * places {
            self.classes = FxHashMap::default();
        }
        self.classes.clear();
    }

    pub fn classify(&mut self, f: &Editor, place: &mut MemoryLocation) {
        let mut linear = Linear::canonical(f, place.address);
        let root = linear.add_address(f, place.address);
        let root =
            if let Op::Global(id) = f[root].op { Root::Global(id.index(), f[root].ty) } else { Root::Value(root) };
        let (mut key, next) = ((root, std::mem::take(&mut linear.terms)), self.classes.len() as u32);
        key.1.sort_unstable();
        place.offset = linear.constant();
        // Offsets so large that they might wrap are not compared.
        if place.offset.unsigned_abs() >= 1 << 30 {
            (key, place.offset) = ((Root::Value(place.address), SmallVec::new()), 0);
        }
        place.class = *self.classes.entry(key).or_insert(next);
    }

    /// Whether a write to one cannot touch the other, while the values in their addresses stay the same.
    pub fn are_apart(&mut self, f: &Editor, a: &MemoryLocation, b: &MemoryLocation) -> bool {
        if a.class == b.class {
            return a.offset + a.size <= b.offset || b.offset + b.size <= a.offset;
        }
        self.are_in_different_memory(f, a, b)
    }

    /// The same, by what they point into and what is promised of them.
    pub fn are_in_different_memory(&mut self, f: &Editor, a: &MemoryLocation, b: &MemoryLocation) -> bool {
        let spaces = [a, b].map(|place| f[place.address].ty.address_space().unwrap_or(0));
        let distinct_spaces = spaces[0] != spaces[1] && !spaces.contains(&f.target.flat_space());
        if distinct_spaces && !f.target.may_alias(spaces[0], spaces[1]) {
            return true;
        }
        let objects = [a, b].map(|place| self.object(f, place));
        let (Some(own), Some(other)) = (f.body.promises.get(&a.access), f.body.promises.get(&b.access)) else {
            return objects[0].is_apart_from(objects[1]);
        };
        // Kernels do read an array as another type, so types are not believed where that can be seen. Nor do they
        // order two stores, since a store may change the type of memory.
        let is_one_array = objects[0] == objects[1] && objects[0] != Object::Unknown;
        let is_load = |place: &MemoryLocation| matches!(f[place.access].op, Op::Load(_));
        objects[0].is_apart_from(objects[1])
            || !f.body.declares_scopes && (own.excludes(&other.within) || other.excludes(&own.within))
            || !is_one_array && (is_load(a) || is_load(b)) && own.has_other_type_than(other)
    }

    pub fn object(&mut self, f: &Editor, place: &MemoryLocation) -> Object {
        if !std::mem::replace(&mut self.objects_found, true) {
            objects::find(&mut self.objects, f);
        }
        self.objects.fact(place.address)
    }
}
