//! Call lowering, to LLVM's conventions for kernels and for functions.
//!
//! A function's frame starts at the stack pointer that it was called with: first the arguments that did not fit in
//! registers, then its allocas, and then what the allocator adds.

mod asm;
mod grid_sync;
mod inputs;
mod record;
mod registers;
mod words;

pub use asm::{AsmInfo, AsmOperand};

use crate::hooks::{intrinsic, node};
use crate::kernel::{ArgumentSegment, Inputs};
use crate::modes::config_of;
use crate::processor::{Config, Errata, Features};
use crate::survey::{Survey, input_of_intrinsic};
use crate::{intrinsics, space};
use smallvec::smallvec;
use std::sync::Arc;
use warplow_amdgpu_isa::Operand;
use warplow_codegen::{
    Abi, Address, Argument, AsmStatement, Builder, Call, Extension, Label, Node, NodeData, Nodes, Op, Part, Vt, build,
};
use warplow_ir::{Align, Convention, Effects, Function, GlobalId, ParamAttrs, ParamFlags, Type, Types};
use words::{Assigner, Location, Placement, RESULT_REGISTERS};

/// What the stack pointer is always a multiple of.
pub const STACK_ALIGN: Align = Align::covering(16);

pub struct CallInfo {
    /// Where each operand after the callee goes.
    pub registers: Vec<Operand>,
    pub direct: Option<GlobalId>,
}

/// One function's lowering, and what the machine passes need to know of it.
pub struct Lowering {
    /// With the function's own modes.
    pub config: Config,
    pub is_kernel: bool,
    pub inputs: Inputs,
    /// The words of the argument segment that a kernel starts with in registers.
    pub preloaded: u32,
    /// A kernel's first few pointer arguments, and whether each is `noalias`.
    pub pointers: Vec<(Node, bool)>,
    pub calls: Vec<CallInfo>,
    pub asm: Vec<AsmInfo>,
    /// It calls an intrinsic that does.
    pub loads_into_lds: bool,
    pub has_whole_wave: bool,
    /// Each image instruction, without its operands.
    pub images: Vec<warplow_amdgpu_isa::Inst>,
    /// The stack arguments that it receives, and the most that it passes.
    pub incoming_bytes: u64,
    pub outgoing_bytes: u64,
    /// Its allocas are more aligned than the stack is, and have a base register of their own.
    pub realigns: bool,
    received: Vec<(Inputs, Node)>,
    separate_ids: [Option<Node>; 3],
    lds_bytes: u64,
    /// The inputs that each function of the module needs.
    needs: Arc<[Inputs]>,
    /// Where a large result goes, and where the variadic arguments are.
    result_address: Option<Node>,
    variadic: Option<Node>,
    /// All lanes must return together, so each return is a jump to this block, with this many words.
    exit: Option<(Label, usize)>,
}

impl Lowering {
    pub fn new(
        config: &Config,
        types: &Types,
        survey: &Survey,
        lds_bytes: u64,
        id: GlobalId,
        function: &Function,
    ) -> Self {
        let (is_kernel, mut inputs) = (function.convention == Convention::Kernel, survey.functions[id].inputs);
        if is_kernel {
            let has_segment =
                inputs.contains(Inputs::HIDDEN) || ArgumentSegment::of(types, function).explicit_bytes != 0;
            inputs |= Inputs::GROUP_X | Inputs::ITEM_X | if has_segment { Inputs::ARGUMENTS } else { Inputs::empty() };
        }
        // Whether a kernel spills is known only later, so it always asks where its scratch memory is.
        inputs.set(Inputs::SCRATCH_START, is_kernel && config.sets_up_scratch());
        inputs.set(
            Inputs::SCRATCH_RESOURCE,
            inputs.contains(Inputs::SCRATCH_RESOURCE) && config.passes_scratch_resource(),
        );
        let (calls, asm, received) = Default::default();
        let config = config_of(config, function);
        let preloaded = if is_kernel { inputs.preloaded_words(&config, types, function) } else { 0 };
        Self {
            config,
            is_kernel,
            inputs,
            preloaded,
            calls,
            asm,
            received,
            separate_ids: [None; 3],
            lds_bytes,
            needs: survey.needs.clone(),
            pointers: Vec::new(),
            incoming_bytes: 0,
            outgoing_bytes: 0,
            realigns: false,
            loads_into_lds: false,
            has_whole_wave: false,
            images: Vec::new(),
            result_address: None,
            variadic: None,
            exit: None,
        }
    }

    /// Where the allocas start in the frame.
    pub fn locals_start(&self) -> u64 {
        STACK_ALIGN.round_up(self.incoming_bytes)
    }

    /// For the address of something on the stack, its offset from its base register.
    pub fn frame_offset(&self, address: &NodeData) -> Option<i64> {
        match (address.op, address.target_op) {
            (Op::FrameAddress, _) => Some((address.imm + if self.realigns { 0 } else { self.locals_start() }) as i64),
            (Op::Target, node::INCOMING_ADDRESS | node::OUTGOING_ADDRESS) => Some(address.imm as i64),
            _ => None,
        }
    }

    fn receive(b: &mut Builder, assigner: &mut Assigner, ty: Type, attrs: &ParamAttrs) -> Nodes {
        let parts = b.parts(ty);
        match assigner.place(&b.module.types, if b.has_failed() { Type::VOID } else { ty }, attrs) {
            Placement::Bytes { offset, size, align } => {
                let mut address = stack_argument(b, node::INCOMING_ADDRESS, offset);
                if align > STACK_ALIGN {
                    let aligned = Address::new(b.stack_slot(size, align), space::PRIVATE, align);
                    b.copy_bytes(aligned, address, size);
                    address = aligned;
                }
                smallvec![b.cast_address(address.pointer, space::PRIVATE, ty.address_space().unwrap_or(space::PRIVATE))]
            }
            Placement::Words(placed) => {
                let words = placed.iter().map(|&(_, location)| match location {
                    Location::Register(register) => inputs::register(b, register),
                    Location::Stack(offset) => {
                        let address = stack_argument(b, node::INCOMING_ADDRESS, offset);
                        b.load(Type::I32, address)[0]
                    }
                });
                let words: Nodes = words.collect();
                words::join(b, placed.iter().map(|word| word.0).zip(words), &parts)
            }
        }
    }

    /// Stores what goes on the stack, and adds to `registers` what does not.
    fn pass(
        b: &mut Builder,
        assigner: &mut Assigner,
        arg: &Argument,
        attrs: &ParamAttrs,
        registers: &mut Vec<(Operand, Node)>,
    ) {
        match assigner.place(&b.module.types, arg.ty, attrs) {
            Placement::Bytes { offset, size, .. } => {
                let to = stack_argument(b, node::OUTGOING_ADDRESS, offset);
                b.copy_bytes(to, arg.pointee(attrs), size);
            }
            Placement::Words(placed) => {
                let words = to_words(b, arg, attrs, &placed.iter().map(|word| word.0).collect::<Vec<_>>());
                for (&(_, location), word) in placed.iter().zip(words) {
                    match location {
                        Location::Register(register) => registers.push((register, word)),
                        Location::Stack(offset) => {
                            let address = stack_argument(b, node::OUTGOING_ADDRESS, offset);
                            b.store(Type::I32, &[word], address);
                        }
                    }
                }
            }
        }
    }

    /// Calls each of the lanes' targets in turn, with the lanes that want it.
    fn call_each_target(&self, b: &mut Builder, operands: &[Node], results: usize) -> Nodes {
        let (undefined, callee): (Nodes, _) = (smallvec![b.undef(Vt::I32); results], operands[0]);
        b.do_while(&[], |b, _| {
            let [low, high] = [build!(b, Trunc: {Vt::I32} callee), build!(b, High callee)]
                .map(|half| b.target_node(intrinsic::READFIRSTLANE_I32, &[Vt::I32], &[half], 0));
            let first = build!(b, Pack low high);
            let is_turn = build!(b, Eq first callee);
            let words =
                b.if_then(is_turn, &undefined, |b| self.call_node(b, &[&[first], &operands[1..]].concat(), results));
            (words, build!(b, Xor is_turn 1))
        })
    }

    fn call_node(&self, b: &mut Builder, operands: &[Node], results: usize) -> Nodes {
        let call = b.target_node(node::CALL, &vec![Vt::I32; results], operands, self.calls.len() as u64);
        (0..results).map(|index| call.result(index)).collect()
    }
}

fn stack_argument(b: &mut Builder, op: u16, offset: u64) -> Address {
    if offset >= 1 << 24 {
        b.fail("the arguments take more than 16 MiB of stack");
    }
    Address::new(b.target_node(op, &[Vt::I32], &[], offset), space::PRIVATE, STACK_ALIGN.at_offset(offset))
}

/// A narrow integer is extended only if an attribute says so, except that a flag always is.
fn to_words(b: &mut Builder, value: &Argument, attrs: &ParamAttrs, words: &[Part]) -> Nodes {
    let parts = b.parts(value.ty);
    let mut nodes = b.regroup(&parts, &value.parts, words);
    let is_scalar_int = value.ty.int_bits().is_some() && !value.ty.is_vector();
    if let Some((last, word)) = nodes.last_mut().zip(words.last())
        && is_scalar_int
        && attrs.flags.intersects(ParamFlags::SIGN_EXT | ParamFlags::ZERO_EXT)
    {
        *last = b.extend_word(*last, word.bits, Extension::of(attrs.flags.contains(ParamFlags::SIGN_EXT)));
    }
    nodes
}

/// The words of a result, unless it is returned through memory.
fn result_words(b: &mut Builder, ty: Type) -> Option<Vec<Part>> {
    Some(ty)
        .filter(|&ty| b.parts(ty).len() <= RESULT_REGISTERS && !b.has_failed())
        .map(|ty| words::split(&b.module.types, ty))
        .filter(|words| words.len() <= RESULT_REGISTERS)
}

impl Abi for Lowering {
    fn arguments(&mut self, b: &mut Builder, types: &[Type]) -> Vec<Nodes> {
        let function = b.own_function();
        let (result, _, variadic) = b.module.types.signature(function.signature).unwrap_or((Type::VOID, &[], false));
        self.receive_inputs(b, function);
        if self.is_kernel {
            if result != Type::VOID || variadic {
                b.fail("a kernel can neither return a value nor be variadic");
            }
            let values = self.kernel_arguments(b, function, types);
            let pointers = values
                .iter()
                .zip(types)
                .zip(&function.params)
                .filter(|((_, ty), _)| **ty == Type::ptr(space::GLOBAL) || **ty == Type::ptr(space::FLAT));
            self.pointers.extend(
                pointers.take(16).map(|((value, _), attrs)| (value[0], attrs.flags.contains(ParamFlags::NO_ALIAS))),
            );
            return values;
        }
        let mut assigner = Assigner::new(&self.config);
        let hidden = |b: &mut Builder, assigner: &mut Assigner, ty| {
            Self::receive(b, assigner, ty, &ParamAttrs::default()).first().copied()
        };
        self.result_address =
            if result_words(b, result).is_none() { hidden(b, &mut assigner, Type::I32) } else { None };
        let values =
            types.iter().zip(&function.params).map(|(&ty, attrs)| Self::receive(b, &mut assigner, ty, attrs)).collect();
        self.variadic = if variadic { hidden(b, &mut assigner, Type::I64) } else { None };
        self.incoming_bytes = assigner.stack_bytes;
        values
    }

    fn ret(&mut self, b: &mut Builder, value: Option<&Argument>) {
        if self.is_kernel {
            return b.terminate(Op::Return, &[], &[]);
        }
        let mut words = Nodes::new();
        match (value, self.result_address) {
            (Some(value), Some(pointer)) => {
                b.store(value.ty, &value.parts, Address::new(pointer, space::PRIVATE, b.module.types.align(value.ty)))
            }
            (Some(value), None) => {
                words = to_words(b, value, &b.own_function().result, &words::split(&b.module.types, value.ty))
            }
            (None, _) => {}
        }
        let (exit, _) = *self.exit.get_or_insert_with(|| (b.new_block(), words.len()));
        let to = b.successor(exit, &words);
        b.jump(to);
    }

    fn finish(&mut self, b: &mut Builder) {
        if let Some((exit, count)) = self.exit {
            let first = b.start_block(exit, vec![Vt::I32; count]);
            b.terminate(Op::Return, &(0..count).map(|index| first.result(index)).collect::<Nodes>(), &[]);
        }
        self.realigns = !self.is_kernel && b.dag.frame_align > STACK_ALIGN;
    }

    fn trap(&mut self, b: &mut Builder) {
        b.ordered(Op::Trap, Effects::Any, &[], &[], 0);
        if self.config.has(Errata::IGNORED_TRAP) {
            intrinsics::abort_queue(b);
        }
    }

    fn call(&mut self, b: &mut Builder, call: &Call) -> Nodes {
        let (types, site) = (&b.module.types, call.site);
        let callee = call.direct.and_then(|id| b.module.globals[id].as_function());
        if callee.is_some_and(|callee| callee.convention != Convention::Device) {
            b.fail("only a function with the C calling convention can be called");
        }
        let (_, fixed, variadic) = types.signature(site.signature).unwrap_or((Type::VOID, &[], false));
        let (mut assigner, mut registers) = (Assigner::new(&self.config), Vec::new());
        let hidden = |b: &mut Builder, assigner: &mut Assigner, registers: &mut Vec<_>, pointer: Node| {
            Self::pass(
                b,
                assigner,
                &Argument { ty: Type::int(b.vt(pointer).bits()), parts: smallvec![pointer] },
                &ParamAttrs::default(),
                registers,
            );
        };
        let words = result_words(b, call.result);
        let memory = words.is_none().then(|| {
            Address::new(
                b.stack_slot(types.size(call.result), types.align(call.result)),
                space::PRIVATE,
                types.align(call.result),
            )
        });
        memory.into_iter().for_each(|memory| hidden(b, &mut assigner, &mut registers, memory.pointer));
        for (place, arg) in call.args[..fixed.len()].iter().enumerate() {
            let declared = callee.map_or(site.params[place], |callee| callee.params[place]);
            let attrs = ParamAttrs {
                flags: site.params[place].flags | declared.flags,
                pointee: declared.pointee.or(site.params[place].pointee),
                ..declared
            };
            Self::pass(b, &mut assigner, arg, &attrs, &mut registers);
        }
        if variadic {
            let buffer = b.variadic_buffer(&call.args[fixed.len()..], &site.params[fixed.len()..]);
            hidden(b, &mut assigner, &mut registers, buffer);
        }
        self.outgoing_bytes = self.outgoing_bytes.max(assigner.stack_bytes);
        let mut wanted = call.direct.map_or(Inputs::all(), |callee| self.needs[callee.as_u32() as usize]);
        if self.config.has(Features::IDS_IN_TRAP_REGISTERS) {
            wanted -= Inputs::GROUPS;
        }
        for (input, register) in inputs::PASSED.into_iter().filter(|passed| wanted.intersects(passed.0)) {
            match self.received(input) {
                Some(value) if b.vt(value) == Vt::I64 => {
                    registers.extend([
                        (register, build!(b, Trunc: {Vt::I32} value)),
                        (register.plus(1), build!(b, High value)),
                    ]);
                }
                value => registers.extend(value.map(|value| (register, value))),
            }
        }

        let operands: Nodes = std::iter::once(call.callee).chain(registers.iter().map(|entry| entry.1)).collect();
        let count = words.as_ref().map_or(0, Vec::len);
        let is_uniform = b.dag[call.callee].op == Op::GlobalAddress;
        let results =
            if is_uniform { self.call_node(b, &operands, count) } else { self.call_each_target(b, &operands, count) };
        self.calls.push(CallInfo { registers: registers.iter().map(|entry| entry.0).collect(), direct: call.direct });
        let parts = b.parts(call.result);
        match memory {
            Some(memory) => b.load(call.result, memory),
            None => words::join(b, words.into_iter().flatten().zip(results), &parts),
        }
    }

    fn variadic_arguments(&mut self, b: &mut Builder) -> Node {
        self.variadic.unwrap_or_else(|| {
            b.fail("`llvm.va_start` is used in a function that is not variadic");
            b.undef(Vt::I64)
        })
    }

    fn inline_asm(&mut self, b: &mut Builder, statement: &AsmStatement) -> Nodes {
        asm::lower(b, &self.config, statement, &mut self.asm)
    }

    fn intrinsic(&mut self, b: &mut Builder, name: &str, args: &[Argument], result: Type) -> Option<Nodes> {
        self.has_whole_wave |= name.contains(".wwm");
        self.loads_into_lds |= name.ends_with(".load.lds") || name.starts_with("llvm.amdgcn.load.to.lds");
        match input_of_intrinsic(name) {
            Some(input) => self.read_input(b, input, result),
            None if name == "llvm.amdgcn.wave.id" && args.is_empty() && result == Type::I32 => {
                self.config.has(Features::IDS_IN_TRAP_REGISTERS).then(|| smallvec![inputs::wave_id(b)])
            }
            None if name == "llvm.amdgcn.groupstaticsize" && self.is_kernel && result == Type::I32 => {
                Some(smallvec![b.constant(Vt::I32, self.lds_bytes)])
            }
            None if name == crate::survey::PRINTF_RECORD => {
                crate::printf::record(b, self.received(Inputs::HIDDEN)?, args)
            }
            None if name.contains("_register.") => registers::access(self, b, name, args, result),
            None if let Some(name) = name.strip_prefix("llvm.amdgcn.image.") => {
                intrinsics::image::lower(b, self.config.isa(), name, args, result, &mut self.images)
            }
            None if let Some(name) = name.strip_prefix("llvm.amdgcn.ds.gws.") => {
                grid_sync::lower(self, b, name, args, result)
            }
            None => intrinsics::lower(b, name, args, result, self.config.isa()),
        }
    }
}
