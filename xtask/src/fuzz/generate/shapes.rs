//! Statements that rearrange vectors and aggregates.

use warplow_sim::float::{F16, F32, F64};

use super::Generator;
use super::values::Value;
use crate::fuzz::types::Type;

impl Generator {
    fn vector_operand(&mut self, test: impl Fn(&Type) -> bool) -> Option<(Value, usize)> {
        let is_wanted = |ty: &Type| ty.length().is_some() && test(ty);
        let vector = match self.existing(is_wanted) {
            Some(vector) => vector,
            None => self.type_where(is_wanted).map(|ty| self.variable_operand(&ty))?,
        };
        vector.ty.length().map(|length| (vector, length))
    }

    /// A bitcast to any type of the same width.
    pub(super) fn reinterpret(&mut self) {
        let tame = self.is_tame();
        let Some(a) = self.existing(|ty| ty.is_numeric() && ty.bits() <= 512 && (ty.is_plain_bytes() || !tame)) else {
            return;
        };
        let total = a.ty.bits();
        let elements = [1, 4, 8, 16, 32, 64].map(Type::Int).into_iter().chain([F16, F32, F64].map(Type::Float));
        let mut types = vec![Type::Int(total)];
        for element in elements.filter(|element| total.is_multiple_of(element.bits()) && total / element.bits() <= 32) {
            let length = total / element.bits();
            types.push(if length == 1 { element } else { Type::Vector(length, element.into()) });
        }
        types.retain(|ty| ty.is_plain_bytes() || !tame);
        let (to, bits) = (self.random.pick(&types), self.bits_of(&a));
        let result = self.cast("bitcast", &bits, &to);
        self.define(result);
    }

    pub(super) fn element(&mut self) {
        let Some((vector, length)) = self.vector_operand(|_| true) else { return };
        let inserted = self.random.percent(50).then(|| self.operand(vector.ty.scalar()));
        let index = self.index_operand(length, 35);
        let index = self.index_below(&index, length);
        let result = match inserted {
            Some(element) => self.emit(&vector.ty, format!("insertelement {vector}, {element}, {index}")),
            None => self.emit(vector.ty.scalar(), format!("extractelement {vector}, {index}")),
        };
        self.define(result);
    }

    pub(super) fn shuffle(&mut self) {
        let Some((a, length)) = self.vector_operand(|_| true) else { return };
        let b = self.operand(&a.ty);
        let count = if self.random.percent(60) { length } else { self.random.between(1, (2 * length).min(16)) };
        let (start, in_order) = (self.random.below(2 * length), self.random.percent(30));
        let mut index = |nth| if in_order { (start + nth) % (2 * length) } else { self.random.below(2 * length) };
        let mut mask: Vec<_> = (0..count).map(|nth| format!("i32 {}", index(nth))).collect();
        // A lane may be left as poison, and filled afterwards.
        let hole = self.random.percent(20).then(|| (self.random.below(count), self.operand(a.ty.scalar())));
        if let Some((lane, _)) = hole {
            mask[lane] = "i32 poison".into();
        }
        let ty = Type::Vector(count, a.ty.scalar().clone().into());
        let mut result = self.emit(&ty, format!("shufflevector {a}, {b}, <{count} x i32> <{}>", mask.join(", ")));
        if let Some((lane, element)) = hole {
            result = self.emit(&ty, format!("insertelement {result}, {element}, i32 {lane}"));
        }
        self.define(result);
    }

    pub(super) fn reduce(&mut self) {
        let Some((vector, _)) = self.vector_operand(|_| true) else { return };
        let element = vector.ty.scalar();
        let name = match element.is_int() {
            true => self.random.pick(&["add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax"]),
            false => self.random.pick(&["fadd", "fmul", "fminimum", "fmaximum"]),
        };
        let start = matches!(name, "fadd" | "fmul").then(|| self.operand(element));
        let args: Vec<_> = start.iter().chain([&vector]).collect();
        let call = self.intrinsic_call(&element.to_string(), &format!("vector.reduce.{name}"), &[&vector.ty], &args);
        let result = self.emit(element, call);
        self.define(result);
    }

    /// The indices of a field at some depth, and its type.
    pub(super) fn field_path(&mut self, aggregate: &Type) -> (Vec<usize>, Type) {
        let (mut path, mut ty) = (Vec::new(), aggregate.clone());
        while !ty.is_numeric() && (path.is_empty() || self.random.percent(70)) {
            let mut fields = ty.fields();
            path.push(self.random.below(fields.len()));
            ty = fields.swap_remove(path[path.len() - 1]);
        }
        (path, ty)
    }

    pub(super) fn field(&mut self) {
        let is_aggregate = |ty: &Type| !ty.fields().is_empty();
        let whole = match self.existing(is_aggregate) {
            Some(whole) => Some(whole),
            None => self.type_where(is_aggregate).map(|ty| self.operand(&ty)),
        };
        let Some(whole) = whole else { return };
        let (path, ty) = self.field_path(&whole.ty);
        let path: String = path.iter().map(|index| format!(", {index}")).collect();
        let result = if self.random.percent(50) {
            let part = self.operand(&ty);
            self.emit(&whole.ty, format!("insertvalue {whole}, {part}{path}"))
        } else {
            self.emit(&ty, format!("extractvalue {whole}{path}"))
        };
        self.define(result);
    }
}
