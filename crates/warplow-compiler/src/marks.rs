//! The options that say what the IR could have said itself, and are written into it.

use crate::target::Target;
use crate::{Division, Error, Options};
use warplow_ir::{BinaryOp, Body, Convention, Flags, GlobalKind, Intrinsic, Linkage, Module, Op, Ordering};
use warplow_ir::{ParamFlags, RmwOp, Scope, Type, Unit, Visibility};

pub(crate) fn code_object_version(module: &mut Module, options: &Options, target: &Target) -> Result<(), Error> {
    const FLAG: &str = "amdhsa_code_object_version";
    let (Some(asked), Target::Amdgpu(_)) = (options.code_object_version, target) else { return Ok(()) };
    let value = 100 * u64::from(asked);
    match module.flag(FLAG) {
        None => module.flags.push((FLAG.into(), value)),
        Some(own) if own == value => {}
        Some(own) => {
            return Err(Error::in_options(format!("the module is for code object version {}, not {asked}", own / 100)));
        }
    }
    Ok(())
}

/// Gives whether there are now functions to inline or to drop.
pub(crate) fn apply(unit: &mut Unit, options: &Options, target: &Target) -> bool {
    if let Target::Amdgpu(_) = target {
        return mark_amd_functions(&mut unit.module, options);
    }
    for (id, body) in &mut unit.bodies {
        if options.nvptx_division.is_some() || options.nvptx_exact_sqrt.is_some() {
            set_precision(body, options);
        }
        if options.relax_cuda_atomics && is_cuda_atomic(&unit.module.globals[*id].name) {
            relax_atomics(body);
        }
    }
    false
}

fn mark_amd_functions(module: &mut Module, options: &Options) -> bool {
    let inlines = options.inline_all || options.avoid_calls;
    for global in module.globals.values_mut() {
        let is_final = options.internalize || !global.is_interposable();
        let GlobalKind::Function(function) = &mut global.kind else { continue };
        if function.convention == Convention::Kernel {
            let types = module.types.signature(function.signature).map_or(&[][..], |signature| signature.1);
            let leading = function.params.iter_mut().zip(types).take(options.preloaded_arguments);
            let plain = leading.take_while(|(attrs, ty)| attrs.pointee.is_none() && !ty.is_aggregate());
            plain.for_each(|(attrs, _)| attrs.flags |= ParamFlags::IN_REG);
        } else if function.defined {
            function.attrs.always_inline |= inlines && is_final && !function.attrs.no_inline;
            if options.internalize {
                (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
            }
        }
    }
    inlines || options.internalize
}

fn set_precision(body: &mut Body, options: &Options) {
    let division = options.nvptx_division.map(|division| match division {
        Division::Approximate => Flags::AFN,
        Division::FullRange => Flags::LOOSE,
        Division::Exact => Flags::empty(),
    });
    let root = options.nvptx_exact_sqrt.map(|exact| if exact { Flags::empty() } else { Flags::AFN });
    for inst in body.values.insts.values_mut() {
        let allowed = match inst.op {
            Op::Binary(BinaryOp::FDiv) => division,
            Op::Intrinsic(Intrinsic::Sqrt) => root,
            _ => None,
        };
        if let Some(allowed) =
            allowed.filter(|_| inst.ty.scalar() == Type::FLOAT && !inst.flags.contains(Flags::STRICT))
        {
            inst.flags = (inst.flags - Flags::AFN - Flags::LOOSE) | allowed;
        }
    }
}

/// Clang's headers write `atomicAdd` and its kin by static functions with reserved names, as in `_ZL12__iAtomicAddPii`.
fn is_cuda_atomic(name: &[u8]) -> bool {
    let Some(rest) = str::from_utf8(name).ok().and_then(|name| name.strip_prefix("_ZL")) else { return false };
    let Some(rest) = rest.trim_start_matches(|c: char| c.is_ascii_digit()).strip_prefix("__") else { return false };
    let is_type = |prefix| ["i", "u", "f", "d", "us", "ll", "ill", "ull"].contains(&prefix);
    // Those with `_block` or `_system` have another scope.
    rest.split_once("Atomic").is_some_and(|(prefix, operation)| is_type(prefix) && !operation.contains('_'))
}

/// In CUDA they are relaxed, of the device's scope, undefined on the stack, and add as the instruction does.
fn relax_atomics(body: &mut Body) {
    for inst in body.values.insts.values_mut() {
        if let Op::AtomicRmw(RmwOp::FAdd, _) = inst.op {
            inst.flags |= Flags::ANY_DENORMALS;
        }
        if let Op::AtomicRmw(_, access) | Op::CmpXchg(access) = &mut inst.op {
            (access.ordering, access.scope) = (Ordering::Monotonic, Scope::Device);
            inst.flags |= Flags::NOT_STACK;
        }
    }
}
