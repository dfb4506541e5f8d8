//! The many ways to spell an address in a region, and statements on pointers themselves.

use super::Generator;
use super::values::Value;
use crate::fuzz::program::REGION_BYTES;
use crate::fuzz::types::{I1, I32, I64, Space, Type};

pub const WRITABLE: [Space; 4] = [Space::Generic, Space::Private, Space::Shared, Space::Global];

/// A place in a region: a multiple of `align` below `count` such multiples.
pub struct Place {
    pub base: Value,
    pub index: Value,
    pub align: usize,
    pub count: usize,
}

impl Generator {
    pub(super) fn offset(&mut self, base: &Value, stride: usize, index: &Value) -> Value {
        let flags = self.random.pick(&["", "inbounds ", "inbounds nuw "]);
        self.emit(&base.ty, format!("getelementptr {flags}[{stride} x i8], {base}, {index}"))
    }

    /// Like `offset`, for a step that may leave the object.
    fn stray(&mut self, base: &Value, stride: usize, index: &Value) -> Value {
        self.emit(&base.ty, format!("getelementptr [{stride} x i8], {base}, {index}"))
    }

    pub(super) fn place_in(&mut self, spaces: &[Space], size: usize, align: usize) -> Place {
        self.uniform = false;
        let is_wanted = |ty: &Type| matches!(ty, Type::Pointer(space) if spaces.contains(space));
        let base = match if self.random.percent(85) { self.existing(is_wanted) } else { None } {
            Some(base) => base,
            None => {
                let ty = Type::Pointer(self.random.pick(spaces));
                self.variable_operand(&ty)
            }
        };
        let count = (REGION_BYTES - size) / align + 1;
        Place { base, index: self.index_operand(count, 30), align, count }
    }

    pub(super) fn place(&mut self, size: usize) -> Place {
        let natural = size.next_power_of_two().min(16);
        let align = if self.random.percent(60) { natural } else { self.random.pick(&[1, 2, 4, 8, 16]) };
        self.place_in(&WRITABLE, size, align)
    }

    pub(super) fn address(&mut self, place: &Place) -> Value {
        let (index, signed) = (self.index_below(&place.index, place.count), self.random.percent(50));
        match self.random.below(12) {
            // A constant that is added inside the index and taken off outside it, where the sum may wrap around.
            0 | 1 => {
                let (narrow, start) = (Type::Int(self.random.pick(&[8, 16, 32])), self.random.pick(&[-70, -3, 1, 60]));
                let index = self.resize(&index, &narrow, false);
                let detour = self.random.integer(narrow.bits()) as i128;
                let away = self.with_constant("add", &index, start - detour);
                let away = self.emit(&narrow, format!("freeze {away}"));
                let mut back = self.with_constant("add", &away, detour);
                if self.random.percent(50) {
                    back = self.resize(&back, &I64, signed || start < 0);
                }
                let beyond = self.stray(&place.base, place.align, &back);
                self.stray(&beyond, place.align, &Value::splat(&I32, -start))
            }
            2 => {
                let number = self.cast("ptrtoint", &place.base, &I64);
                let index = self.resize(&index, &I64, signed);
                let bytes = self.with_constant("mul nuw nsw", &index, place.align as i128);
                let sum = self.binary("add", &number, &bytes);
                self.cast("inttoptr", &sum, &place.base.ty)
            }
            3..6 => {
                let index = self.resize(&index, &I64, signed);
                self.offset(&place.base, place.align, &index)
            }
            _ => self.offset(&place.base, place.align, &index),
        }
    }

    /// Compares or subtracts two addresses in one region.
    pub(super) fn relate_pointers(&mut self) {
        let first = self.place(1);
        let second = Place { base: first.base.clone(), index: self.index_operand(first.count, 70), ..first };
        let (a, b) = (self.address(&first), self.address(&second));
        let result = if self.random.percent(50) {
            let predicate = self.random.pick(&["icmp eq", "icmp ne", "icmp ult", "icmp uge"]);
            self.test(predicate, &a, &b)
        } else {
            let ty = self.random.pick(&[I32, I64]);
            let (a, b) = (self.cast("ptrtoint", &a, &ty), self.cast("ptrtoint", &b, &ty));
            self.binary("sub", &a, &b)
        };
        self.define(result);
    }

    /// Neighbouring loads and stores, as a vectoriser merges them, with a store between that may touch the same bytes.
    pub(super) fn neighbours(&mut self) {
        let ty = Type::Int(self.random.pick(&[8, 16, 32, 32, 64]));
        let (size, count) = (ty.bits() / 8, self.random.pick(&[2, 3, 4, 4, 8]));
        let (run, other) = (self.place(size * count), self.place_in(&WRITABLE, size, size));
        let (mut carried, other) = (
            self.variable_operand(&ty),
            Place { base: self.random.pick(&[other.base.clone(), run.base.clone()]), ..other },
        );
        let (start, other) = (self.address(&run), self.address(&other));
        let (store_percent, backwards) = (self.random.pick(&[0, 0, 50, 100, 100]), self.random.percent(25));
        for step in 0..count {
            let nth = if backwards { count - 1 - step } else { step };
            let address = self.offset(&start, size, &Value::splat(&I32, nth as i128));
            let align = 1 << (run.align | (nth * size)).trailing_zeros();
            carried = self.with_constant("mul", &carried, 5);
            for (address, align, happens) in [(&address, align, true), (&other, size, self.random.percent(12))] {
                if happens && self.random.percent(if *address.name == *other.name { 60 } else { store_percent }) {
                    self.write(format!("store {carried}, {address}, align {align}"));
                } else if happens {
                    let loaded = self.emit(&ty, format!("load {ty}, {address}, align {align}"));
                    carried = self.binary("add", &carried, &loaded);
                }
            }
        }
        self.effect(Some(carried));
    }

    /// A gather or a scatter within one region. Of lanes that scatter to one address, the last wins.
    pub(super) fn scattered_access(&mut self) {
        let fits = |ty: &Type| ty.is_int() && ty.length().is_some() && ty.is_plain_bytes() && ty.scalar().bits() <= 64;
        let Some(ty) = self.type_where(fits) else { return };
        let size = ty.scalar().bits() / 8;
        let Place { base, count, .. } = self.place_in(&WRITABLE, size, size);
        let (indices, value, mask) =
            (self.variable_operand(&ty.with(I32)), self.operand(&ty), self.operand(&ty.with(I1)));
        let indices = self.index_below(&indices, count);
        let pointers =
            self.emit(&ty.with(base.ty.clone()), format!("getelementptr {}, {base}, {indices}", ty.scalar()));
        let (name, result, args) = match self.random.percent(50) {
            true => ("masked.gather", ty.to_string(), [&pointers, &mask, &value]),
            false => ("masked.scatter", "void".into(), [&value, &pointers, &mask]),
        };
        let call = with_alignment(self.intrinsic_call(&result, name, &[&ty, &pointers.ty], &args), &pointers, size);
        if result == "void" {
            self.write(call);
            self.effect(None);
        } else {
            let result = self.emit(&ty, call);
            self.define(result);
        }
    }

    /// Passes a pointer through memory, which hides its address space.
    pub(super) fn spill_pointer(&mut self) {
        self.uniform = false;
        let ty = Type::Pointer(self.random.pick(&WRITABLE));
        let (pointer, cell) = (self.variable_operand(&ty), self.alloca(&ty));
        let volatile = self.random.pick(&["", "volatile "]);
        self.write(format!("store {volatile}{pointer}, {cell}"));
        let again = self.emit(&ty, format!("load {ty}, {cell}"));
        self.define(again);
    }
}

/// Gives a call's argument `pointer`, which is not its last, an alignment.
pub fn with_alignment(call: String, pointer: &Value, align: usize) -> String {
    call.replace(&format!("{pointer},"), &format!("{} align {align} {},", pointer.ty, pointer.name))
}
