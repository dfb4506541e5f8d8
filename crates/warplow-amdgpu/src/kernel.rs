//! How a kernel starts: its argument segment, its initial registers and its limits.

use crate::processor::{Config, Errata, Features};
use warplow_codegen::{KernelInterface, KernelParameter};
use warplow_ir::{Align, Function, ParamFlags, Type, Types};

const MAX_USER_SGPRS: u32 = 16;

bitflags::bitflags! {
    /// What a function reads besides its arguments. The pointers come in the order of their registers in a kernel.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Inputs: u16 {
        const DISPATCH = 1 << 0;
        const QUEUE = 1 << 1;
        /// The address of the argument segment.
        const ARGUMENTS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const GROUP_X = 1 << 4;
        const GROUP_Y = 1 << 5;
        const GROUP_Z = 1 << 6;
        const ITEM_X = 1 << 7;
        const ITEM_Y = 1 << 8;
        const ITEM_Z = 1 << 9;
        /// The address of the hidden arguments. In a kernel, it comes with `ARGUMENTS`.
        const HIDDEN = 1 << 10;
        /// A number that the kernel's metadata gives it.
        const LDS_ID = 1 << 11;

        const POINTERS = 0xf;
        const GROUPS = 0x70;
        const ITEMS = 0x380;
    }
}

impl Inputs {
    /// The user SGPRs before any preloaded arguments.
    pub fn user_sgprs(self, config: &Config) -> u32 {
        match config.has(Errata::FEW_INITIAL_SGPRS) {
            false => 2 * (self & Self::POINTERS).bits().count_ones(),
            true => MAX_USER_SGPRS - (self & Self::GROUPS).bits().count_ones(),
        }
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
        let before = |kind: Self| ((self & kind).bits() & (input.bits() - 1)).count_ones();
        if Self::POINTERS.contains(input) {
            2 * before(Self::POINTERS)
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
