//! Answers what the vendors' libraries ask about the compilation: `__nvvm_reflect("NAME")` for NVIDIA's, and the
//! constants `__oclc_*` for AMD's. The branches on the answers are left for a pass to fold.

use crate::{Body, CastOp, Error, GlobalId, GlobalKind, Linkage, Module, Op, Result, Span, Type, Unit, Value, Values};
use crate::{MAX_NESTING, Visibility};
use cranelift_entity::{EntitySet, SecondaryMap};

/// Replaces each call of `__nvvm_reflect` by its answer. Returns the functions that asked.
pub fn answer_reflection(
    Unit { module, bodies }: &mut Unit,
    answer: &dyn Fn(&[u8]) -> u64,
) -> Result<EntitySet<GlobalId>> {
    let is_function = |id: GlobalId| matches!(&*module.globals[id].name, b"__nvvm_reflect" | b"__nvvm_reflect_ocl");
    let intrinsic = module.target_intrinsics.iter().find(|(_, it)| it.name == "llvm.nvvm.reflect").map(|entry| entry.0);
    let mut askers = EntitySet::new();
    if intrinsic.is_none() && !module.globals.keys().any(is_function) {
        return Ok(askers);
    }
    for (id, body) in bodies {
        let length = body.code.len();
        make_constants(body, |values, value| {
            let name = match (values[value].op, values.operands(value)) {
                (Op::TargetIntrinsic(id), &[name]) if Some(id) == intrinsic => name,
                (Op::Call(_), &[name, callee]) if matches!(values[callee].op, Op::Global(id) if is_function(id)) => {
                    name
                }
                _ => return Ok(None),
            };
            let name = constant_string(module, values, name).filter(|_| values[value].ty == Type::I32);
            let fault =
                || Error::at(values[value].pos, "`__nvvm_reflect` must take a constant string and give an `i32`");
            Ok(Some(answer(name.ok_or_else(fault)?) & u64::from(u32::MAX)))
        })?;
        if body.code.len() != length {
            askers.insert(*id);
        }
    }
    Ok(askers)
}

/// Defines those of the control constants that are only declared and that `answer` knows, and replaces each load of a
/// control constant by its value.
pub fn answer_controls(Unit { module, bodies }: &mut Unit, answer: &dyn Fn(&[u8]) -> Option<u64>) -> Result<()> {
    let mut known = SecondaryMap::<GlobalId, Option<(Type, u64)>>::new();
    for (id, global) in module.globals.iter_mut().filter(|(_, global)| global.name.starts_with(b"__oclc_")) {
        let GlobalKind::Variable(variable) = &mut global.kind else { continue };
        let Some(bits @ ..=64) = variable.ty.int_bits().filter(|_| !variable.ty.is_vector()) else { continue };
        if let (None, Some(value)) = (variable.initializer, answer(&global.name)) {
            let value = module.constants.constant(Op::Bits(value & u64::MAX >> (64 - bits)), variable.ty);
            (variable.initializer, variable.constant) = (Some(value), true);
            (global.linkage, global.visibility) = (Linkage::Internal, Visibility::Default);
        }
        let value = variable.initializer.filter(|_| variable.constant);
        known[id] = value.and_then(|value| Some((variable.ty, module.constants.as_bits(value)?)));
    }
    if known.is_empty() {
        return Ok(());
    }
    bodies.iter_mut().try_for_each(|(_, body)| {
        make_constants(body, |values, value| {
            let (Op::Load(_), &[address]) = (values[value].op, values.operands(value)) else { return Ok(None) };
            let constant = global_behind(module, values, address).and_then(|id| known[id]);
            Ok(constant.filter(|constant| constant.0 == values[value].ty).map(|constant| constant.1))
        })
    })
}

/// Turns each instruction for which `bits_of` has an answer into that constant.
fn make_constants(body: &mut Body, bits_of: impl Fn(&Values, Value) -> Result<Option<u64>>) -> Result<()> {
    let mut kept = 0;
    for span in body.blocks.values_mut() {
        let start = kept;
        for index in span.range() {
            let value = body.code[index];
            if let Some(bits) = bits_of(&body.values, value)? {
                (body.values[value].op, body.values[value].operands) = (Op::Bits(bits), Span::default());
            } else {
                body.code[kept] = value;
                kept += 1;
            }
        }
        *span = Span { start: start as u32, len: (kept - start) as u32 };
    }
    body.code.truncate(kept);
    Ok(())
}

/// The global that a pointer is the address of, in whichever address space.
fn global_behind(module: &Module, values: &Values, mut pointer: Value) -> Option<GlobalId> {
    for _ in 0..MAX_NESTING {
        match values[pointer].op {
            Op::Global(id) => return Some(id),
            Op::Cast(CastOp::AddrSpaceCast) => {}
            Op::TargetIntrinsic(id) if module.target_intrinsics[id].name.starts_with("llvm.nvvm.ptr.") => {}
            _ => return None,
        }
        pointer = *values.operands(pointer).first()?;
    }
    None
}

fn constant_string<'m>(module: &'m Module, values: &Values, pointer: Value) -> Option<&'m [u8]> {
    let variable = module.globals[global_behind(module, values, pointer)?].as_variable()?;
    match module.constants[variable.initializer?].op {
        Op::Bytes(span) => module.constants.bytes[span.range()].split(|&byte| byte == 0).next(),
        Op::Zero => Some(b""),
        _ => None,
    }
}
