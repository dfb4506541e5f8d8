//! Reads `byval` arguments where they arrive, in the parameter space, instead of through a copy.
//!
//! A kernel's argument that is written to, or whose address escapes, gets its copy here as an alloca, which promotion
//! can often remove again. A cast to the parameter space always gives the address of the argument itself.

use crate::analysis::pointer_flow::may_take_pointers;
use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use warplow_ir::{Body, CastOp, Convention, Effects, Flags, MemOp, Op, ParamFlags, Type, Value};

#[derive(Clone, Copy, Default)]
struct Uses {
    /// Some use needs an address that can be written to or passed on.
    escapes: bool,
    /// Some use is a cast to the parameter space.
    names_parameter_space: bool,
}

#[derive(Default)]
pub(crate) struct ByValue {
    /// The `byval` argument that each value points into.
    arguments: Vec<Option<Value>>,
    uses: Vec<Uses>,
}

impl ByValue {
    pub fn run(&mut self, f: &mut Editor) {
        let flat = Type::ptr(f.target.flat_space());
        let params = f.function.params.iter().enumerate().map(|(index, attrs)| (Value::new(index), attrs));
        let by_value: Vec<_> = params.filter(|(arg, attrs)| attrs.by_value().is_some() && f[*arg].ty == flat).collect();
        let (Some(space), false) = (f.target.parameter_space(), by_value.is_empty()) else { return };
        let (parameter, is_kernel) = (Type::ptr(space), f.function.convention == Convention::Kernel);
        reset(&mut self.arguments, f.value_count(), None);
        by_value.iter().for_each(|&(arg, _)| self.arguments[arg.index()] = Some(arg));
        self.classify_uses(f, parameter, is_kernel);

        let mut copies = vec![None; f.function.params.len()];
        let (mut merges, mut flat_forms, mut originals) = (Vec::new(), FxHashMap::default(), FxHashMap::default());
        let mut rest = f.all_code();
        for (arg, attrs) in by_value {
            let Uses { escapes, names_parameter_space } = self.uses[arg.index()];
            let is_shared = attrs.flags.contains(ParamFlags::GRID_CONSTANT) && f.target.has_flat_parameter_addresses();
            if !escapes {
                f.body.values[arg].ty = parameter;
            } else if is_kernel && !is_shared {
                f.body.values[arg].ty = parameter;
                originals.extend(names_parameter_space.then_some((arg, arg)));
                copies[arg.index()] = Some(copy_to_stack(f, arg, flat));
            }
        }
        while let Some(value) = f.next_where(&mut rest, may_take_pointers) {
            // An address in a copy that is also cast has a counterpart in the argument.
            if self.arguments[value.index()].is_some()
                && let Some(&original) = originals.get(&f.operand(value, 0))
            {
                if f[value].ty == parameter {
                    f.replace(value, original);
                    continue;
                }
                let step = f.copy_as(value, parameter);
                f.set_operand(step, 0, original);
                originals.insert(value, step);
            }
            for operand in f.body.values.operands_mut(value) {
                *operand = copies.get(operand.index()).copied().flatten().unwrap_or(*operand);
            }
            if matches!(f[value].op, Op::Select | Op::Phi(_)) && f[value].ty == flat {
                merges.push(value);
            } else if self.arguments[value.index()].is_some_and(|arg| !self.uses[arg.index()].escapes) {
                f.body.values[value].ty = parameter;
                if f[value].op == Op::Cast(CastOp::AddrSpaceCast) {
                    f.replace(value, f.operand(value, 0));
                }
            }
        }
        // Where a parameter's address meets another pointer, it does so as a flat address.
        for merge in merges {
            for position in 0..f.operand_count(merge) {
                let operand = f.operand(merge, position);
                if f[operand].ty == parameter {
                    let cast = *flat_forms
                        .entry(operand)
                        .or_insert_with(|| f.cast(f.after(operand), CastOp::AddrSpaceCast, operand, flat));
                    f.set_operand(merge, position, cast);
                }
            }
        }
    }

    fn classify_uses(&mut self, f: &Editor, parameter: Type, is_kernel: bool) {
        reset(&mut self.uses, f.function.params.len(), Uses::default());
        // A phi may use what is defined after it, so pointers are followed before uses are looked at.
        let mut rest = f.all_code();
        while let Some(step) = f.next_where(&mut rest, |it| matches!(it.op, Op::PtrAdd { .. }) && !it.ty.is_vector()) {
            self.arguments[step.index()] = self.arguments[f.operand(step, 0).index()];
        }
        let only_loaded = LazyCell::new(|| find_only_loaded(f));
        let mut casts = Vec::new();
        let mut rest = f.all_code();
        while let Some(value) = f.next_where(&mut rest, may_take_pointers) {
            let (inst, operands) = (&f[value], f.body.values.operands(value));
            for (position, operand) in operands.iter().enumerate() {
                let Some(arg) = self.arguments[operand.index()] else { continue };
                let uses = &mut self.uses[arg.index()];
                uses.escapes |= !match inst.op {
                    Op::Load(_) => f.effects(value) == Effects::Reads,
                    Op::PtrAdd { .. } => {
                        !inst.ty.is_vector() && (is_kernel || f.body.values.as_bits(operands[1]).is_some())
                    }
                    Op::Select | Op::Phi(_) => {
                        is_kernel && only_loaded[value.index()] && f.target.has_flat_parameter_addresses()
                    }
                    Op::MemOp { op: MemOp::Copy | MemOp::Move, .. } => {
                        is_kernel && position == 1 && !inst.flags.contains(Flags::VOLATILE)
                    }
                    Op::Cast(CastOp::AddrSpaceCast) if inst.ty == parameter => {
                        uses.names_parameter_space = true;
                        casts.push((value, arg));
                        is_kernel
                    }
                    _ => false,
                };
            }
        }
        // What is done with a cast is done in the parameter space already, and so needs no copy.
        casts.into_iter().for_each(|(cast, arg)| self.arguments[cast.index()] = Some(arg));
    }
}

/// Whether each value is used for nothing but plain loads.
fn find_only_loaded(f: &Editor) -> Vec<bool> {
    let mut only_loaded = vec![true; f.value_count()];
    for &value in &f.body.code {
        if !matches!(f[value].op, Op::Load(_)) || f.effects(value) != Effects::Reads {
            f.body.values.operands(value).iter().for_each(|operand| only_loaded[operand.index()] = false);
        }
    }
    only_loaded
}

fn copy_to_stack(f: &mut Editor, arg: Value, flat: Type) -> Value {
    let attrs = f.function.params[arg.index()];
    let ty = attrs.by_value().unwrap_or(Type::I8);
    let (size, source_align) = (f.types.size(ty), attrs.align.unwrap_or(f.types.align(ty)));
    let (start, align) = (f.start_of(Body::ENTRY), source_align.max(f.types.align(ty)));
    f.pos = f[arg].pos;
    let (one, length) = (f.bits(Type::I32, 1), f.bits(Type::I64, size));
    let copy = f.insert(start, Op::Alloca { size, align }, flat, &[one], Flags::empty());
    let op = Op::MemOp { op: MemOp::Copy, dest_align: align, source_align };
    f.insert(start, op, Type::VOID, &[copy, arg, length], Flags::empty());
    copy
}
