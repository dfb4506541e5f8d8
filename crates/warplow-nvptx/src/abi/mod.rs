//! Call lowering. Arguments and results travel through `.param` space, by the same loads and stores as any memory.

mod asm;
mod slot;

pub use asm::{AsmText, Input};
pub use slot::{Prototype, Slot};

use crate::hooks::node;
use crate::{Config, intrinsics, shared_zeros, space};
use smallvec::smallvec;
use warplow_codegen::{Abi, Address, Argument, AsmStatement, Builder, Call, Extension, Node, Nodes, Op, Scalar, Vt};
use warplow_ir::{Align, Convention, Function, GlobalId, Kind, ParamAttrs, ParamFlags, Type};

/// What a `parameter` node names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symbol {
    /// A parameter of this function.
    Formal(usize),
    Result,
    /// An argument of the call that is open.
    Argument(usize),
    CallResult,
}

impl Symbol {
    fn encode(self) -> u64 {
        match self {
            Self::Formal(index) => (index as u64) << 2,
            Self::Argument(index) => (index as u64) << 2 | 1,
            Self::Result => 2,
            Self::CallResult => 3,
        }
    }

    pub fn decode(imm: u64) -> Self {
        let index = (imm >> 2) as usize;
        [Self::Formal(index), Self::Argument(index), Self::Result, Self::CallResult][imm as usize & 3]
    }

    fn address(self, b: &mut Builder, slot: Slot) -> Address {
        Address::new(b.target_node(node::PARAMETER, &[Vt::I64], &[], self.encode()), space::PARAM, slot.align())
    }
}

pub struct CallInfo {
    pub prototype: Prototype,
    pub direct: Option<GlobalId>,
}

/// One function's lowering, and what the printer needs to know of it.
pub struct Lowering {
    config: Config,
    /// The shared variables that a kernel clears first.
    shared_zeros: Vec<GlobalId>,
    pub calls: Vec<CallInfo>,
    pub asm: AsmText,
}

impl Lowering {
    pub fn new(config: Config, shared_zeros: Vec<GlobalId>) -> Self {
        Self { config, shared_zeros, calls: Vec::new(), asm: AsmText::default() }
    }
}

fn read(b: &mut Builder, symbol: Symbol, slot: Slot, ty: Type) -> Nodes {
    let address = symbol.address(b, slot);
    match (slot, ty.int_bits()) {
        (Slot::Scalar(width), Some(bits)) if bits != width => {
            let whole = Scalar { words: b.load(Type::int(width), address), bits: width };
            b.resize(&whole, bits, Extension::Any).words
        }
        _ => b.load(ty, address),
    }
}

fn write(b: &mut Builder, symbol: Symbol, slot: Slot, value: &Argument, attrs: &ParamAttrs) {
    let address = symbol.address(b, slot);
    match (slot, value.ty.kind()) {
        (Slot::Empty, _) => {}
        (Slot::Bytes { size, .. }, Kind::Ptr) if attrs.by_value().is_some() => {
            copy(b, address, value.pointee(attrs), size)
        }
        (Slot::Scalar(width), Kind::Int) => {
            let narrow = b.lane(value.ty, &value.parts, 0);
            let whole = b.resize(&narrow, width, Extension::of(attrs.flags.contains(ParamFlags::SIGN_EXT)));
            b.store(Type::int(width), &whole.words, address);
        }
        _ => b.store(value.ty, &value.parts, address),
    }
}

/// Copies without a loop, since the parameters of calls take only constant offsets.
fn copy(b: &mut Builder, to: Address, from: Address, size: u64) {
    const PIECE: u64 = 64;
    const LIMIT: u64 = 1 << 20;
    if size > LIMIT {
        return b.fail(format!("an argument of {size} bytes is too large to pass by value"));
    }
    for offset in (0..size).step_by(PIECE as usize) {
        let (to, from) = (b.offset_address(to, offset), b.offset_address(from, offset));
        b.copy_bytes(to, from, PIECE.min(size - offset));
    }
}

impl Abi for Lowering {
    fn arguments(&mut self, b: &mut Builder, types: &[Type]) -> Vec<Nodes> {
        let function = b.own_function();
        let (prototype, is_kernel) =
            (Prototype::of(&b.module.types, function), function.convention == Convention::Kernel);
        if is_kernel && (prototype.result != Slot::Empty || prototype.params.len() != types.len()) {
            b.fail("a kernel can neither return a value nor be variadic");
        }
        if !self.shared_zeros.is_empty() {
            shared_zeros::clear(b, &self.shared_zeros);
        }
        let mut values = Vec::with_capacity(types.len());
        for (index, ((&ty, attrs), &slot)) in types.iter().zip(&function.params).zip(&prototype.params).enumerate() {
            let Some(pointee) = attrs.by_value() else {
                values.push(read(b, Symbol::Formal(index), slot, ty));
                continue;
            };
            let (parameter, wanted) =
                (Symbol::Formal(index).address(b, slot), ty.address_space().unwrap_or(space::GENERIC));
            let align = b.module.types.align(pointee).max(attrs.align.unwrap_or(Align::ONE));
            if is_kernel && attrs.stack_align.is_some_and(|placed| placed < align) {
                b.fail(format!(
                    "the `alignstack` of parameter {index} is less than the alignment of its `byval` value"
                ));
            }
            let is_constant = is_kernel && attrs.flags.contains(ParamFlags::GRID_CONSTANT) && self.config.has("ptx77");
            let source = if slot != Slot::Empty && (wanted == space::PARAM || is_constant) {
                parameter
            } else {
                let align = align.max(attrs.stack_align.unwrap_or(Align::ONE));
                let local = Address::new(b.stack_slot(slot.size(), align), space::LOCAL, align);
                copy(b, local, parameter, slot.size());
                local
            };
            values.push(smallvec![b.cast_address(source.pointer, source.space, wanted)]);
        }
        values
    }

    fn ret(&mut self, b: &mut Builder, value: Option<&Argument>) {
        if let Some(value) = value {
            let attrs = &b.own_function().result;
            write(b, Symbol::Result, Slot::new(&b.module.types, value.ty, attrs, false), value, attrs);
        }
        b.terminate(Op::Return, &[], &[]);
    }

    fn call(&mut self, b: &mut Builder, call: &Call) -> Nodes {
        let (types, site) = (&b.module.types, call.site);
        let callee = call.direct.and_then(|id| b.module.globals[id].as_function());
        if callee.is_some_and(|callee| callee.convention == Convention::Kernel) {
            b.fail("a kernel cannot be called");
        }
        let by_site = || (Prototype::new(types, site.signature, &site.result, &site.params, false), None);
        let agrees = |callee: &&Function| {
            callee.params.iter().zip(&site.params).all(|(x, y)| x.by_value().is_some() == y.by_value().is_some())
        };
        let (prototype, direct) =
            callee.filter(agrees).map_or_else(by_site, |callee| (Prototype::of(types, callee), call.direct));
        let fixed = types.signature(site.signature).map_or(0, |(_, params, _)| params.len());
        let buffer =
            (prototype.params.len() > fixed).then(|| b.variadic_buffer(&call.args[fixed..], &site.params[fixed..]));

        let index = self.calls.len() as u64;
        b.target_node(node::OPEN_CALL, &[], &[], index);
        for (place, arg) in call.args[..fixed].iter().enumerate() {
            let mut attrs = site.params[place];
            attrs.flags |= callee.map_or(attrs.flags, |callee| callee.params[place].flags & ParamFlags::SIGN_EXT);
            write(b, Symbol::Argument(place), prototype.params[place], arg, &attrs);
        }
        if let Some(buffer) = buffer {
            let address = Symbol::Argument(fixed).address(b, prototype.params[fixed]);
            b.store(Type::I64, &[buffer], address);
        }
        b.target_node(node::CALL, &[], if direct.is_some() { &[] } else { std::slice::from_ref(&call.callee) }, index);
        let result = read(b, Symbol::CallResult, prototype.result, call.result);
        b.target_node(node::CLOSE_CALL, &[], &[], index);
        self.calls.push(CallInfo { prototype, direct });
        result
    }

    fn variadic_arguments(&mut self, b: &mut Builder) -> Node {
        let function = b.own_function();
        if !b.module.types.signature(function.signature).is_some_and(|(.., variadic)| variadic) {
            b.fail("`llvm.va_start` is used in a function that is not variadic");
        }
        read(b, Symbol::Formal(function.params.len()), Slot::Scalar(64), Type::I64)[0]
    }

    fn inline_asm(&mut self, b: &mut Builder, statement: &AsmStatement) -> Nodes {
        self.asm.lower(b, statement)
    }

    fn intrinsic(&mut self, b: &mut Builder, name: &str, args: &[Argument], result: Type) -> Option<Nodes> {
        intrinsics::lower(b, name, args, result)
    }
}
