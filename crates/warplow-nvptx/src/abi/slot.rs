//! How a value is declared in `.param` space. These are LLVM's rules, so that our modules link with `llc`'s.

use crate::Processor;
use warplow_ir::{Align, Convention, Function, Kind, ParamAttrs, Type, Types};

/// The most that PTX lets a device function's parameter be aligned, and the most that a type gives a kernel's.
const MAX_ALIGN: Align = Align::covering(128);
/// Before sm_90, `ptxas` puts a kernel's parameters elsewhere if they take more than this.
const LOW_PARAMETER_BYTES: u64 = 4352;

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
        if is_scalar && attrs.by_value().is_none() {
            return Self::Scalar(bits.next_power_of_two().max(if in_kernel { 8 } else { 32 }));
        }
        let stored = attrs.by_value().unwrap_or(ty);
        let natural = types.align(stored).min(MAX_ALIGN);
        let align = match attrs.by_value() {
            Some(_) => {
                attrs.stack_align.filter(|_| in_kernel).unwrap_or(natural.max(attrs.align.unwrap_or(Align::ONE)))
            }
            None => attrs.stack_align.unwrap_or(natural),
        };
        match types.size(stored) {
            0 => Self::Empty,
            size => Self::Bytes { size, align: if in_kernel { align } else { align.min(MAX_ALIGN) } },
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

    /// Where each of a kernel's parameters starts. `ptxas` aligns its address in the constant bank, not its offset, so a
    /// large alignment depends on where the processor has the parameters.
    pub fn offsets(&self, processor: Processor) -> impl Iterator<Item = u64> {
        let base = match processor.sm {
            ..90 if self.bytes() <= LOW_PARAMETER_BYTES => 0x160,
            90 => 0x210,
            _ => 0,
        };
        self.params.iter().scan(base, move |end, slot| {
            let address = slot.align().round_up(*end);
            *end = address.saturating_add(slot.size());
            Some(address - base)
        })
    }

    /// The room that the parameters take, with their padding.
    pub fn bytes(&self) -> u64 {
        self.params.iter().fold(0, |end, slot| slot.align().round_up(end).saturating_add(slot.size()))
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
