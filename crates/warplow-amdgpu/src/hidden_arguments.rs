//! Finds which of the runtime's hidden arguments a kernel cannot read, so that the runtime need not make them.

use std::ops::Range;
use warplow_ir::{Body, CastOp, Convention, GlobalKind, IntCondition, Module, Op, Unit, Value};

/// Those that cost the runtime something, by their offsets from version 5 on. Each has 8 bytes.
const OPTIONAL: [(&str, i64); 6] = [
    ("amdgpu-no-hostcall-ptr", 80),
    ("amdgpu-no-multigrid-sync-arg", 88),
    ("amdgpu-no-heap-ptr", 96),
    ("amdgpu-no-default-queue", 104),
    ("amdgpu-no-completion-action", 112),
    ("amdgpu-no-queue-ptr", 200),
];

/// Gives each kernel the attributes that promise so.
pub fn decline_unread(Unit { module, bodies }: &mut Unit) {
    let has_these_offsets = module.flag("amdhsa_code_object_version").is_none_or(|version| version >= 500);
    for (id, body) in bodies {
        let is_kernel = module.globals[*id].as_function().is_some_and(|it| it.convention == Convention::Kernel);
        let attrs = module.globals[*id].as_function().map(|function| &function.attrs);
        if is_kernel && has_these_offsets && attrs.and_then(|it| it.string("uniform-work-group-size")) == Some("true") {
            forget_partial_groups(module, body);
        }
        let Some(read) = is_kernel.then(|| bytes_read(module, body)).flatten() else { continue };
        let GlobalKind::Function(kernel) = &mut module.globals[*id].kind else { continue };
        if read.is_empty() {
            kernel.attrs.set_string("amdgpu-no-implicitarg-ptr", String::new());
        }
        for (attribute, start) in OPTIONAL.into_iter().filter(|_| has_these_offsets) {
            if read.iter().all(|bytes| bytes.end <= start || start + 8 <= bytes.start) {
                kernel.attrs.set_string(attribute, String::new());
            }
        }
    }
}

fn is_call_of(module: &Module, body: &Body, value: Value, name: &str) -> bool {
    matches!(body.values[value].op, Op::TargetIntrinsic(id) if module.target_intrinsics[id].name.contains(name))
}

/// The device library gives the last work-group the size of the remainder, if its ID is not below the count of whole
/// groups, which the first three words hold. Where all groups are of one size, every ID is.
fn forget_partial_groups(module: &Module, body: &mut Body) {
    let operand = |body: &Body, value: Value, index: usize| body.values.operands(value)[index];
    let counted_axis = |body: &Body, count: Value| {
        let address = matches!(body.values[count].op, Op::Load(_)).then(|| operand(body, count, 0))?;
        let (base, offset) = match body.values[address].op {
            Op::PtrAdd { scale } => {
                (operand(body, address, 0), body.values.as_bits(operand(body, address, 1))?.checked_mul(scale)?)
            }
            _ => (address, 0),
        };
        let axis = [(0, "workgroup.id.x"), (4, "workgroup.id.y"), (8, "workgroup.id.z")]
            .into_iter()
            .find(|it| it.0 == offset)?;
        is_call_of(module, body, base, "implicitarg.ptr").then_some(axis.1)
    };
    for index in 0..body.code.len() {
        let step = body.code[index];
        if let Op::PtrAdd { .. } = body.values[step].op
            && let choice = operand(body, step, 1)
            && body.values[choice].op == Op::Select
            && let flag = operand(body, choice, 0)
            && body.values[flag].op == Op::ICmp(IntCondition::Ult)
            && counted_axis(body, operand(body, flag, 1))
                .is_some_and(|id| is_call_of(module, body, operand(body, flag, 0), id))
        {
            body.values.operands_mut(step)[1] = operand(body, choice, 1);
        }
    }
}

/// `None` unless the arguments are reached only by loads at constant offsets.
fn bytes_read(module: &Module, body: &Body) -> Option<Vec<Range<i64>>> {
    let values = &body.values;
    let is_named = |value, name| is_call_of(module, body, value, name);
    // The step that a pointer adds to its first operand.
    let step = |value: Value| match values[value].op {
        Op::PtrAdd { scale } => values.as_signed(values.operands(value)[1])?.checked_mul(scale as i64),
        Op::Cast(CastOp::AddrSpaceCast) => Some(0),
        _ => None,
    };
    // Any other use of a pointer fails, so does one at the end of a longer chain.
    const LONGEST_CHAIN: usize = 8;
    let offset = |mut pointer: Value| {
        let mut sum = 0i64;
        for steps in 0..=LONGEST_CHAIN {
            if is_named(pointer, "implicitarg.ptr") {
                return Some((sum, steps));
            }
            (sum, pointer) = (sum.checked_add(step(pointer)?)?, values.operands(pointer)[0]);
        }
        None
    };
    let may_reach_them = |&value: &Value| {
        matches!(values[value].op, Op::Call(_) | Op::Asm(_))
            || is_named(value, "kernarg.segment.ptr")
            || is_named(value, "queue.ptr")
    };
    if body.code.iter().any(may_reach_them) {
        return None;
    }
    let mut read = Vec::new();
    if body.code.iter().any(|&value| is_named(value, "implicitarg.ptr")) {
        for &value in &body.code {
            for (start, steps) in values.operands(value).iter().filter_map(|&operand| offset(operand)) {
                match values[value].op {
                    Op::Load(_) => {
                        read.push(start..start.checked_add(module.types.store_size(values[value].ty) as i64)?)
                    }
                    _ if steps < LONGEST_CHAIN && offset(value).is_some() => {}
                    _ => return None,
                }
            }
        }
    }
    Some(read)
}
