//! How a value is declared in `.param` space. These are LLVM's rules, so that our modules link with `llc`'s.

use warplow_ir::{Align, Convention, Function, Kind, ParamAttrs, Type, Types};

/// The most that PTX lets a parameter be aligned.
const MAX_ALIGN: Align = Align::covering(128);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A value of no size has no parameter.
    Empty,
    /// An integer, pointer, float or double, widened to this many bits.
    Scalar(u32),
    /// The memory image of anything else.
    Bytes { size: u64, align: Align },
}

impl Slot {
    pub fn new(types: &Types, ty: Type, attrs: &ParamAttrs, in_kernel: bool) -> Self {
        let bits = types.scalar_bits(ty);
        let is_scalar =
            matches!(ty.kind(), Kind::Int | Kind::Ptr | Kind::Float | Kind::Double) && !ty.is_vector() && bits <= 64;
        let (stored, align) = match attrs.by_value() {
            Some(pointee) => (pointee, types.align(pointee).max(attrs.align.unwrap_or(Align::ONE))),
            None if is_scalar => return Self::Scalar(bits.next_power_of_two().max(if in_kernel { 8 } else { 32 })),
            None => (ty, attrs.stack_align.unwrap_or(types.align(ty))),
        };
        match types.size(stored) {
            0 => Self::Empty,
            size => Self::Bytes { size, align: align.min(MAX_ALIGN) },
        }
    }

    pub fn align(self) -> Align {
        match self {
            Self::Empty => Align::ONE,
            Self::Scalar(bits) => Align::covering(u64::from(bits / 8)),
            Self::Bytes { align, .. } => align,
        }
    }

    pub fn size(self) -> u64 {
        if let Self::Bytes { size, .. } = self {
            size
        } else if self == Self::Empty {
            0
        } else {
            self.align().bytes()
        }
    }
}

/// The slots of a function or a call. A variadic one has a last slot for the address of the other arguments.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub result: Slot,
    pub params: Vec<Slot>,
}

impl Prototype {
    pub fn new(types: &Types, signature: Type, result: &ParamAttrs, params: &[ParamAttrs], is_kernel: bool) -> Self {
        let (result_type, param_types, variadic) = types.signature(signature).unwrap_or((Type::VOID, &[], false));
        let params = param_types.iter().zip(params).map(|(&ty, attrs)| Slot::new(types, ty, attrs, is_kernel));
        Self {
            result: Slot::new(types, result_type, result, false),
            params: params.chain(variadic.then_some(Slot::Scalar(64))).collect(),
        }
    }

    pub fn of(types: &Types, function: &Function) -> Self {
        Self::new(
            types,
            function.signature,
            &function.result,
            &function.params,
            function.convention == Convention::Kernel,
        )
    }
}
