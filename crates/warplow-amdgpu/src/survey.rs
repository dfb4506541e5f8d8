//! Which inputs each function needs for itself and its callees, which must be known before any function is compiled.

use crate::kernel::Inputs;
use cranelift_entity::SecondaryMap;
use std::sync::Arc;
use warplow_codegen::{copy_aliased_kernels, run_list_in_kernel};
use warplow_ir::{Body, Function, FunctionAttrs, Global, GlobalId, Module, Op, Result, Unit};

/// The intrinsic that a call of OpenCL's `printf` becomes. Its arguments are the fields of the record.
pub const PRINTF_RECORD: &str = "llvm.amdgcn.printf.record";

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub inputs: Inputs,
    callers: Vec<GlobalId>,
}

#[derive(Debug, Default)]
pub struct Survey {
    pub functions: SecondaryMap<GlobalId, Summary>,
    /// The `inputs` of each summary.
    pub needs: Arc<[Inputs]>,
}

/// Each input, the attribute that promises that a function does not need it, and the intrinsic that reads it.
const INPUTS: [(Inputs, &str, &str); 12] = [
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
    (Inputs::LDS_ID, "amdgpu-no-lds-kernel-id", "lds.kernel.id"),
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
        .fold(Inputs::SCRATCH_RESOURCE, |all, input| all | input.0)
}

/// Adds the kernels for aliases, and those that the runtime launches as it loads and unloads the module.
pub fn add_implied_kernels(unit: &mut Unit) -> Result<()> {
    for id in unit.module.globals.keys() {
        let kind = match &*unit.module.globals[id].name {
            b"llvm.global_ctors" => "init",
            b"llvm.global_dtors" => "fini",
            _ => continue,
        };
        let (mut attrs, mark) = (FunctionAttrs::default(), format!("device-{kind}"));
        // LLVM has made the kernel already, and left the list.
        if unit.module.globals.values().filter_map(Global::as_function).any(|it| it.attrs.string(&mark).is_some()) {
            continue;
        }
        attrs.set_string(&mark, String::new());
        attrs.set_string("amdgpu-flat-work-group-size", "1,1".into());
        run_list_in_kernel(unit, id, &format!("amdgcn.device.{kind}"), attrs)?;
    }
    copy_aliased_kernels(unit)
}

impl Survey {
    /// `is_opaque` says whether what runs under a name may be code from elsewhere.
    pub fn new(module: &Module, bodies: &[(GlobalId, Body)], is_opaque: impl Fn(&Global) -> bool) -> Self {
        let mut survey = Self::default();
        let intrinsics: Vec<_> = module
            .target_intrinsics
            .values()
            .map(|intrinsic| {
                if intrinsic.name == PRINTF_RECORD { Some(Inputs::HIDDEN) } else { input_of_intrinsic(&intrinsic.name) }
            })
            .collect();
        for (id, global) in &module.globals {
            if let Some(function) = global.as_function().filter(|_| is_opaque(global)) {
                survey.functions[id].inputs = unpromised(function);
            }
        }
        bodies.iter().for_each(|(id, body)| survey.scan(module, *id, body, &intrinsics));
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
        // Only a module that LLVM has worked on has this, and no other should pay for passing it.
        let has_id = |function: &Function| function.attrs.kernel.as_ref().is_some_and(|kernel| kernel.lds_id.is_some());
        if !intrinsics.contains(&Some(Inputs::LDS_ID))
            && !module.globals.values().filter_map(Global::as_function).any(has_id)
        {
            survey.functions.values_mut().for_each(|summary| summary.inputs -= Inputs::LDS_ID);
        }
        survey.needs = module.globals.keys().map(|id| survey.functions[id].inputs).collect();
        survey
    }

    fn scan(&mut self, module: &Module, id: GlobalId, body: &Body, intrinsics: &[Option<Inputs>]) {
        for (value, inst) in &body.values.insts {
            match inst.op {
                Op::TargetIntrinsic(intrinsic) => {
                    self.functions[id].inputs |= intrinsics[intrinsic.as_u32() as usize].unwrap_or_default()
                }
                Op::Call(call) => {
                    let has_signature = |callee: GlobalId| {
                        module.globals[callee]
                            .as_function()
                            .is_some_and(|callee| callee.signature == body.calls[call].signature)
                    };
                    match body.values.operands(value).last().map(|&callee| body.values[callee].op) {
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
    }
}
