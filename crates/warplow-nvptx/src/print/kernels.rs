//! What the PTX says of each kernel, for the host that launches it.

use super::{FunctionText, is_defined};
use crate::abi::{Prototype, Slot};
use crate::launch_bounds::{max_threads, shape};
use crate::space;
use crate::target::Nvptx;
use cranelift_entity::SecondaryMap;
use warplow_codegen::{KernelInterface, KernelParameter};
use warplow_ir::{Convention, Function, GlobalId, Module, ParamFlags, Type};

/// A kernel and the memory that it declares. All else is up to `ptxas`.
#[derive(Clone, Debug)]
pub struct KernelResources {
    pub interface: KernelInterface,
    /// With that of the functions that it names, and without the dynamic part.
    pub shared_bytes: u64,
    pub frame_bytes: u64,
}

pub fn describe(target: &Nvptx, functions: &[(GlobalId, FunctionText)]) -> Vec<KernelResources> {
    let shared_bytes = shared_bytes(target.module, functions);
    let describe = |(id, text): &(GlobalId, FunctionText)| {
        let function = target.module.globals[*id].as_function()?;
        (function.convention == Convention::Kernel).then(|| KernelResources {
            interface: interface(target, *id, function),
            shared_bytes: shared_bytes[*id],
            frame_bytes: text.frame_bytes,
        })
    };
    functions.iter().filter_map(describe).collect()
}

fn interface(target: &Nvptx, id: GlobalId, function: &Function) -> KernelInterface {
    let types = &target.module.types;
    let param_types = types.signature(function.signature).map_or(&[][..], |(_, params, _)| params);
    let prototype = Prototype::of(types, function);
    let slots = prototype.params.iter().zip(prototype.offsets(target.config.processor)).enumerate();
    let parameters = slots.filter(|(_, (slot, _))| **slot != Slot::Empty).map(|(place, (slot, offset))| {
        let scalar = param_types.get(place).filter(|_| matches!(slot, Slot::Scalar(_)));
        let address_space = scalar.and_then(|ty| ty.address_space());
        let by_value = function.params.get(place).filter(|attrs| attrs.flags.contains(ParamFlags::BY_VAL));
        let ty = by_value.and_then(|attrs| attrs.pointee).or(param_types.get(place).copied()).unwrap_or(Type::OPAQUE);
        KernelParameter { offset, size: slot.size(), align: slot.align().bytes(), address_space, ty }
    });
    KernelInterface {
        name: String::from_utf8_lossy(target.names.of(id)).into_owned(),
        parameters: parameters.collect(),
        max_threads: max_threads(function),
        required_block: shape(function, "nvvm.reqntid"),
        required_cluster: shape(function, "nvvm.cluster_dim").filter(|_| target.config.processor.sm >= 90),
    }
}

/// By function: the size of the shared variables that it reaches, laid out in the order of their definitions.
fn shared_bytes(module: &Module, functions: &[(GlobalId, FunctionText)]) -> SecondaryMap<GlobalId, u64> {
    let shared =
        module.globals.iter().filter(|(_, global)| global.address_space == space::SHARED && is_defined(global));
    let mut variables: Vec<_> =
        shared.filter_map(|(id, global)| Some((id, global, global.as_variable()?.ty))).collect();
    let mut ends = SecondaryMap::new();
    if variables.is_empty() {
        return ends;
    }
    variables.sort_by_key(|(_, global, _)| global.pos);
    let mut users = SecondaryMap::<GlobalId, Vec<GlobalId>>::new();
    for (id, text) in functions {
        text.named.iter().for_each(|&named| users[named].push(*id));
    }
    let (mut last_reached, mut work) = (SecondaryMap::<GlobalId, Option<GlobalId>>::new(), Vec::new());
    for (variable, global, ty) in variables {
        let (align, size) = (global.align.unwrap_or(module.types.align(ty)), module.types.size(ty).max(1));
        work.push(variable);
        while let Some(id) = work.pop() {
            ends[id] = align.round_up(ends[id]).saturating_add(size);
            work.extend(users[id].iter().filter(|&&user| last_reached[user].replace(variable) != Some(variable)));
        }
    }
    ends
}
