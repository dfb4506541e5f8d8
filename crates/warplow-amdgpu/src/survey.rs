//! What must be known of the whole module before any function is compiled: where LDS variables lie, and which inputs
//! each function needs for itself and its callees.
//!
//! Variables that functions use lie at the start of the LDS of every kernel that makes calls, so their addresses are
//! constants everywhere. A kernel's own follow, and then the dynamic part.

use crate::kernel::Inputs;
use crate::space;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use warplow_codegen::{copy_aliased_kernels, run_list_in_kernel};
use warplow_ir::{Align, Body, Convention, Error, Function, FunctionAttrs, Global, GlobalId, Module, Op, Result, Unit};

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub inputs: Inputs,
    pub lds_bytes: u64,
    pub uses_dynamic_lds: bool,
    variables: Vec<GlobalId>,
    callers: Vec<GlobalId>,
    makes_calls: bool,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub functions: SecondaryMap<GlobalId, Summary>,
    /// The `inputs` of each summary.
    pub needs: Arc<[Inputs]>,
    /// By kernel, or by `None` for what functions use.
    offsets: FxHashMap<(Option<GlobalId>, GlobalId), u64>,
}

/// Each input, the attribute that promises that a function does not need it, and the intrinsic that reads it.
const INPUTS: [(Inputs, &str, &str); 11] = [
    (Inputs::DISPATCH, "amdgpu-no-dispatch-ptr", "dispatch.ptr"),
    (Inputs::QUEUE, "amdgpu-no-queue-ptr", "queue.ptr"),
    (Inputs::DISPATCH_ID, "amdgpu-no-dispatch-id", "dispatch.id"),
    (Inputs::HIDDEN, "amdgpu-no-implicitarg-ptr", "implicitarg.ptr"),
    (Inputs::ARGUMENTS, "", "kernarg.segment.ptr"),
    (Inputs::GROUP_X, "amdgpu-no-workgroup-id-x", "workgroup.id.x"),
    (Inputs::GROUP_Y, "amdgpu-no-workgroup-id-y", "workgroup.id.y"),
    (Inputs::GROUP_Z, "amdgpu-no-workgroup-id-z", "workgroup.id.z"),
    (Inputs::ITEM_X, "amdgpu-no-workitem-id-x", "workitem.id.x"),
    (Inputs::ITEM_Y, "amdgpu-no-workitem-id-y", "workitem.id.y"),
    (Inputs::ITEM_Z, "amdgpu-no-workitem-id-z", "workitem.id.z"),
];

pub fn input_of_intrinsic(name: &str) -> Option<Inputs> {
    let name = name.strip_prefix("llvm.amdgcn.")?;
    INPUTS.iter().find(|input| input.2 == name).map(|input| input.0)
}

/// What code that cannot be seen may need, given the promises of the function that it is, or is called from.
fn unpromised(function: &Function) -> Inputs {
    INPUTS
        .iter()
        .filter(|input| !input.1.is_empty() && function.attrs.string(input.1).is_none())
        .map(|input| input.0)
        .collect()
}

/// Adds the kernels for aliases, and those that the runtime launches as it loads and unloads the module.
pub fn add_implied_kernels(unit: &mut Unit) -> Result<()> {
    for id in unit.module.globals.keys() {
        let kind = match &*unit.module.globals[id].name {
            b"llvm.global_ctors" => "init",
            b"llvm.global_dtors" => "fini",
            _ => continue,
        };
        let mut attrs = FunctionAttrs::default();
        attrs.set_string(&format!("device-{kind}"), String::new());
        attrs.set_string("amdgpu-flat-work-group-size", "1,1".into());
        run_list_in_kernel(unit, id, &format!("amdgcn.device.{kind}"), attrs)?;
    }
    copy_aliased_kernels(unit)
}

impl Survey {
    pub fn new(module: &Module, bodies: &[(GlobalId, Body)]) -> Result<Self> {
        let mut survey = Self::default();
        let intrinsics: Vec<_> =
            module.target_intrinsics.values().map(|intrinsic| input_of_intrinsic(&intrinsic.name)).collect();
        for (id, global) in &module.globals {
            if let Some(function) = global
                .as_function()
                .filter(|function| !function.defined || global.linkage == warplow_ir::Linkage::AvailableExternally)
            {
                survey.functions[id].inputs = unpromised(function);
            }
        }
        bodies.iter().try_for_each(|(id, body)| survey.scan(module, *id, body, &intrinsics))?;
        let mut changed: Vec<GlobalId> = module.globals.keys().collect();
        while let Some(callee) = changed.pop() {
            let (inputs, callers) = (
                survey.functions[callee].inputs - Inputs::ARGUMENTS,
                std::mem::take(&mut survey.functions[callee].callers),
            );
            for &caller in &callers {
                if !survey.functions[caller].inputs.contains(inputs) {
                    survey.functions[caller].inputs |= inputs;
                    changed.push(caller);
                }
            }
            survey.functions[callee].callers = callers;
        }
        survey.needs = module.globals.keys().map(|id| survey.functions[id].inputs).collect();
        survey.lay_out_lds(module, bodies)?;
        Ok(survey)
    }

    fn scan(&mut self, module: &Module, id: GlobalId, body: &Body, intrinsics: &[Option<Inputs>]) -> Result<()> {
        for (value, inst) in &body.values.insts {
            match inst.op {
                Op::Global(global) if module.globals[global].address_space == space::LDS => {
                    self.functions[id].variables.push(global)
                }
                // Only the low word of such a pointer is an offset, and it must not carry into the rest.
                Op::PtrAdd { .. }
                    if matches!(inst.ty.address_space(), Some(space::BUFFER_FAT | space::BUFFER_STRIDED)) =>
                {
                    let (global, cause) = (&module.globals[id], "buffer fat pointers, which are not supported");
                    return Err(Error::at(global.pos, format!("`{}` uses {cause}", global.display_name())));
                }
                Op::TargetIntrinsic(intrinsic) => {
                    self.functions[id].inputs |= intrinsics[intrinsic.as_u32() as usize].unwrap_or_default()
                }
                Op::Call(call) => {
                    self.functions[id].makes_calls = true;
                    let has_signature = |callee: GlobalId| {
                        module.globals[callee]
                            .as_function()
                            .is_some_and(|callee| callee.signature == body.calls[call].signature)
                    };
                    match body.values.operands(value).last().map(|&callee| body.values[callee].op) {
                        Some(Op::Global(callee)) if is_opencl_printf(module, callee) => {
                            let cause = "OpenCL's `printf` is not supported; have `opt -passes=amdgpu-printf-runtime-binding` expand it";
                            return Err(Error::at(inst.pos, cause));
                        }
                        Some(Op::Global(callee)) if has_signature(callee) => self.functions[callee].callers.push(id),
                        _ => {
                            self.functions[id].inputs |=
                                module.globals[id].as_function().map(unpromised).unwrap_or_default()
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn lay_out_lds(&mut self, module: &Module, bodies: &[(GlobalId, Body)]) -> Result<()> {
        let is_kernel = |id: &GlobalId| {
            module.globals[*id].as_function().is_some_and(|function| function.convention == Convention::Kernel)
        };
        let (kernels, functions): (Vec<_>, Vec<_>) = bodies.iter().map(|entry| entry.0).partition(is_kernel);
        let shared = functions.iter().flat_map(|&id| &self.functions[id].variables).copied().collect();
        let (shared_bytes, shared_dynamic) = self.place(module, None, shared, 0)?;
        let mut dynamics = Vec::new();
        for &kernel in &kernels {
            let (mut own, calls) =
                (std::mem::take(&mut self.functions[kernel].variables), self.functions[kernel].makes_calls);
            own.retain(|&variable| !calls || !self.offsets.contains_key(&(None, variable)));
            let (bytes, dynamic) = self.place(module, Some(kernel), own, if calls { shared_bytes } else { 0 })?;
            self.functions[kernel].lds_bytes = bytes;
            dynamics.push(dynamic);
        }
        // Functions cannot tell which kernel called them, so dynamic LDS that they use starts alike in all.
        let align_of = |variables: &[GlobalId]| {
            variables.iter().map(|&variable| lds_align(module, variable)).max().unwrap_or(Align::ONE)
        };
        let callers = || kernels.iter().zip(&dynamics).filter(|(kernel, _)| self.functions[**kernel].makes_calls);
        let align = callers().map(|(_, dynamic)| align_of(dynamic)).fold(align_of(&shared_dynamic), Align::max);
        let common = align.round_up(callers().map(|(&kernel, _)| self.functions[kernel].lds_bytes).max().unwrap_or(0));
        self.offsets.extend(shared_dynamic.iter().map(|&variable| ((None, variable), common)));
        for (kernel, dynamic) in kernels.into_iter().zip(dynamics) {
            let summary = &mut self.functions[kernel];
            let shares = summary.makes_calls && !shared_dynamic.is_empty();
            summary.uses_dynamic_lds = shares || !dynamic.is_empty();
            summary.lds_bytes = if shares { common } else { align_of(&dynamic).round_up(summary.lds_bytes) };
            self.offsets.extend(dynamic.iter().map(|&variable| ((Some(kernel), variable), summary.lds_bytes)));
        }
        Ok(())
    }

    /// Places the variables that have a size. Gives their end, and the others.
    fn place(
        &mut self,
        module: &Module,
        owner: Option<GlobalId>,
        mut variables: Vec<GlobalId>,
        mut end: u64,
    ) -> Result<(u64, Vec<GlobalId>)> {
        variables.sort_by_key(|&variable| (std::cmp::Reverse(lds_align(module, variable)), variable));
        variables.dedup();
        let mut dynamic = Vec::new();
        for id in variables {
            let global = &module.globals[id];
            let Some(variable) = global.as_variable() else { continue };
            if variable.initializer.is_some_and(|value| module.constants[value].op != Op::Undef)
                && module.types.size(variable.ty) != 0
            {
                return Err(Error::at(
                    global.pos,
                    format!("`{}` is in LDS, which cannot be initialised", global.display_name()),
                ));
            }
            match module.types.size(variable.ty) {
                0 => dynamic.push(id),
                size => {
                    let offset = lds_align(module, id).round_up(end);
                    self.offsets.insert((owner, id), offset);
                    end = offset.saturating_add(size);
                }
            }
        }
        Ok((end, dynamic))
    }

    pub fn lds_address(&self, function: GlobalId, variable: GlobalId) -> Option<u64> {
        self.offsets.get(&(Some(function), variable)).or_else(|| self.offsets.get(&(None, variable))).copied()
    }
}

/// For OpenCL no library defines this: a compiler has to expand it, and give the kernels a hidden argument for it.
/// OpenMP, and a module without kernels, may mean a real function.
fn is_opencl_printf(module: &Module, id: GlobalId) -> bool {
    let global = &module.globals[id];
    &*global.name == b"printf"
        && !global.has_definition()
        && !module.flags.iter().any(|flag| flag.0 == "openmp")
        && module
            .globals
            .values()
            .filter_map(Global::as_function)
            .any(|function| function.convention == Convention::Kernel)
}

/// Passes may raise a defined variable's alignment no further than it says, so this is all that they rely on.
fn lds_align(module: &Module, id: GlobalId) -> Align {
    let global = &module.globals[id];
    global.align.unwrap_or_else(|| global.as_variable().map_or(Align::ONE, |variable| module.types.align(variable.ty)))
}
