//! Inline assembly: pairs each constraint with its operand or result.

use super::FunctionTranslator;
use crate::{Argument, AsmInput, AsmStatement, Nodes};
use warplow_ir::{InlineAsm, Kind, Type, Types, Value};

impl FunctionTranslator<'_, '_> {
    pub(super) fn inline_asm(&mut self, result: Type, operands: &[Value], asm: &InlineAsm) -> Nodes {
        let args: Vec<Argument> = operands.iter().map(|&arg| self.argument(arg)).collect();
        let bytes = &self.body.values.bytes;
        let mut statement = AsmStatement {
            template: &bytes[asm.template.range()],
            outputs: Vec::new(),
            inputs: Vec::with_capacity(args.len()),
            clobbers: Vec::new(),
            effects: asm.effects,
        };
        match read_constraints(&bytes[asm.constraints.range()], &self.b.module.types, result, &args, &mut statement) {
            Ok(()) => self.abi.inline_asm(self.b, &statement),
            Err(cause) => self.refuse(result, format!("inline assembly {cause}")),
        }
    }
}

fn read_constraints<'a>(
    constraints: &'a [u8],
    types: &Types,
    result: Type,
    args: &'a [Argument],
    statement: &mut AsmStatement<'a>,
) -> Result<(), &'static str> {
    let constraints =
        constraints.split(|&byte| byte == b',').map(<[u8]>::trim_ascii).filter(|constraint| !constraint.is_empty());
    let members =
        if result.kind() == Kind::Struct { types.member_count(result) } else { u64::from(result != Type::VOID) };
    let mut args = args.iter();
    for constraint in constraints {
        match constraint {
            [b'~', b'{', name @ .., b'}'] => statement.clobbers.push(name),
            [b'*', ..] | [b'=', b'*', ..] | [b'=', b'&', b'*', ..] => {
                return Err("with indirect operands is not supported");
            }
            [b'=', b'&', class @ ..] | [b'=', class @ ..] => {
                let member =
                    types.member(result, statement.outputs.len() as u64).filter(|_| result.kind() == Kind::Struct);
                statement.outputs.push((class, member.map_or(result, |member| member.0)));
            }
            _ => {
                let value = args.next().ok_or("has more input constraints than operands")?;
                let tied = constraint.iter().try_fold(0usize, |number, &byte| {
                    number.checked_mul(10)?.checked_add((byte as char).to_digit(10)? as usize)
                });
                let constraint = match tied {
                    Some(output) => statement.outputs.get(output).ok_or("ties an input to an output that it lacks")?.0,
                    None => constraint,
                };
                statement.inputs.push(AsmInput { constraint, tied, value });
            }
        }
    }
    match args.next() {
        Some(_) => Err("has more operands than input constraints"),
        None if statement.outputs.len() as u64 != members => Err("does not have one result for each output constraint"),
        None => Ok(()),
    }
}
