//! How a kernel starts: its argument segment, its initial registers and its limits.

use crate::processor::{Config, Errata, Features};
use warplow_codegen::{KernelInterface, KernelParameter};
use warplow_ir::{Align, Error, Function, Module, ParamFlags, Pos, Result, Type, Types};

const MAX_USER_SGPRS: u32 = 16;

bitflags::bitflags! {
    /// What a function reads besides its arguments. The pointers come in the order of their registers in a kernel.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        /// The buffer resource through which LLVM's functions reach the stack, where they use one.
        const SCRATCH_RESOURCE = 1 << 0;
        const DISPATCH = 1 << 1;
        const QUEUE = 1 << 2;
        /// The address of the argument segment.
        const ARGUMENTS = 1 << 3;
        const DISPATCH_ID = 1 << 4;
        /// The address of the dispatch's scratch memory, for a kernel that sets up its own.
        const SCRATCH_START = 1 << 5;
        const GROUP_X = 1 << 6;
        const GROUP_Y = 1 << 7;
        const GROUP_Z = 1 << 8;
        const ITEM_X = 1 << 9;
        const ITEM_Y = 1 << 10;
        const ITEM_Z = 1 << 11;
        /// The address of the hidden arguments. In a kernel, it comes with `ARGUMENTS`.
        const HIDDEN = 1 << 12;
        /// A number that the kernel's metadata gives it.
        const LDS_ID = 1 << 13;

        const POINTERS = 0x3f;
        const GROUPS = 0x1c0;
        const ITEMS = 0xe00;
    }
}

impl Inputs {
    /// The user SGPRs before any preloaded arguments.
    pub fn user_sgprs(self, config: &Config) -> u32 {
        match config.has(Errata::FEW_INITIAL_SGPRS) {
            false => (self & Self::POINTERS).sgprs(),
            true => MAX_USER_SGPRS - (self & Self::GROUPS).sgprs(),
        }
    }

    /// How many SGPRs a kernel starts with. If it sets up its scratch memory, the last is the wave's offset into that.
    pub fn initial_sgprs(self, config: &Config, preloaded: u32) -> u32 {
        let ids = if config.has(Features::IDS_IN_TRAP_REGISTERS) { 0 } else { (self & Self::GROUPS).sgprs() };
        self.user_sgprs(config) + preloaded + ids + u32::from(config.sets_up_scratch())
    }

    fn sgprs(self) -> u32 {
        let count = |kind: Self| (self & kind).bits().count_ones();
        2 * count(Self::SCRATCH_RESOURCE) + 2 * count(Self::POINTERS) + count(Self::GROUPS)
    }

    /// How many words of a kernel's argument segment start in SGPRs: its leading `inreg` arguments, while they fit.
    pub fn preloaded_words(self, config: &Config, types: &Types, function: &Function) -> u32 {
        if !config.has(Features::KERNARG_PRELOAD) || !self.contains(Self::ARGUMENTS) {
            return 0;
        }
        let segment = ArgumentSegment::of(types, function);
        let asked = function
            .params
            .iter()
            .take_while(|attrs| attrs.flags & (ParamFlags::IN_REG | ParamFlags::BY_REF) == ParamFlags::IN_REG);
        let ends = asked
            .zip(&segment.arguments)
            .map(|(_, argument)| argument.offset.saturating_add(types.size(argument.ty)).div_ceil(4));
        ends.take_while(|&end| end <= (MAX_USER_SGPRS - self.user_sgprs(config)).into()).last().unwrap_or(0) as u32
    }

    /// The first SGPR of one pointer or work-group ID of a kernel with these inputs.
    pub fn register(self, input: Self, config: &Config, preloaded: u32) -> u32 {
        let before = |kind: Self| (self & kind & Self::from_bits_retain(input.bits() - 1)).sgprs();
        if Self::POINTERS.contains(input) {
            before(Self::POINTERS)
        } else {
            self.user_sgprs(config) + preloaded + before(Self::GROUPS)
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct KernelArgument {
    /// What lies in the segment: for `byref`, what the parameter points to.
    pub ty: Type,
    pub offset: u64,
    pub align: Align,
}

impl KernelArgument {
    /// The address space of an argument that is a pointer.
    pub fn pointer_space(&self) -> Option<u32> {
        self.ty.address_space().filter(|_| !self.ty.is_vector())
    }
}

#[derive(Clone, Debug)]
pub struct ArgumentSegment {
    pub arguments: Vec<KernelArgument>,
    /// Where the last argument ends.
    pub explicit_bytes: u64,
}

impl ArgumentSegment {
    pub fn of(types: &Types, function: &Function) -> Self {
        let params = types.signature(function.signature).map_or(&[][..], |(_, params, _)| params);
        let mut end = 0;
        let arguments = params.iter().zip(&function.params).map(|(&ty, attrs)| {
            let pointee = attrs.pointee.filter(|_| attrs.flags.contains(ParamFlags::BY_REF));
            let ty = pointee.unwrap_or(ty);
            let align = attrs.align.filter(|_| pointee.is_some()).unwrap_or(types.align(ty));
            let offset = align.round_up(end);
            end = offset.saturating_add(types.size(ty));
            KernelArgument { ty, offset, align }
        });
        Self { arguments: arguments.collect(), explicit_bytes: end }
    }

    /// Where the hidden arguments start.
    pub fn hidden_offset(&self) -> u64 {
        Align::covering(8).round_up(self.explicit_bytes)
    }
}

pub fn interface(types: &Types, name: String, function: &Function) -> KernelInterface {
    let parameter = |argument: &KernelArgument| KernelParameter {
        offset: argument.offset,
        size: types.size(argument.ty),
        align: argument.align.bytes(),
        address_space: argument.pointer_space(),
        ty: argument.ty,
    };
    let parameters = ArgumentSegment::of(types, function).arguments.iter().map(parameter).collect();
    let (max_threads, required_block) = (Some(max_group_size(function)), function.attrs.required_size());
    KernelInterface { name, parameters, max_threads, required_block, required_cluster: None }
}

/// A function attribute of the form `"least,most"`.
pub fn attribute_range(function: &Function, key: &str) -> Option<(u32, Option<u32>)> {
    let mut numbers = function.attrs.string(key)?.split(',').map(|number| number.trim().parse().ok());
    Some((numbers.next()??, numbers.next().flatten()))
}

pub fn max_group_size(function: &Function) -> u32 {
    let most = attribute_range(function, "amdgpu-flat-work-group-size").and_then(|(_, most)| most);
    let required = function.attrs.required_size().map(|size| size.into_iter().fold(1, u32::saturating_mul));
    most.into_iter().chain(required).find(|most| (1..=1024).contains(most)).unwrap_or(1024)
}

pub fn code_object_version(module: &Module) -> Result<u8> {
    // The second is its name before LLVM 19.
    let flag = module
        .flags
        .iter()
        .find(|flag| matches!(&*flag.0, "amdhsa_code_object_version" | "amdgpu_code_object_version"));
    match flag.map(|flag| flag.1) {
        Some(400) => Ok(4),
        Some(500) => Ok(5),
        Some(600) | None => Ok(6),
        Some(other) => Err(Error::at(
            Pos::UNKNOWN,
            format!("the module's `amdhsa_code_object_version` is {other}, but only 400, 500 and 600 are supported"),
        )),
    }
}
