//! Inline assembly: splits each operand into words, and notes the registers that its constraint asks for.

use crate::code::{ALIGNED_POINTER, Bank, FRAME_POINTER, STACK_POINTER};
use crate::hooks::node;
use crate::intrinsics::{from_words, to_words};
use crate::processor::Config;
use warplow_amdgpu_isa::{Isa, Operand};
use warplow_codegen::{AsmStatement, Builder, Nodes, Op, Vt};
use warplow_ir::Effects;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AsmOperand {
    /// So many words, perhaps from a named register on.
    Registers {
        bank: Bank,
        words: u8,
        fixed: Option<Operand>,
    },
    /// An input that shares an output's registers.
    Tied(usize),
    Immediate(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct AsmInfo {
    pub template: String,
    pub outputs: usize,
    /// The outputs, the inputs, and then a register to keep each of `stack_registers` in.
    pub operands: Vec<AsmOperand>,
    pub clobbers: Vec<Operand>,
    /// Those of the clobbers that the stack may need.
    pub stack_registers: Vec<Operand>,
    pub effects: Effects,
}

/// `v3` or `s[4:7]`, as its first register and its length.
fn named_registers(isa: Isa, name: &[u8]) -> Option<(Bank, Operand, u8)> {
    let (letter, numbers) = std::str::from_utf8(name).ok()?.split_at_checked(1)?;
    let range = numbers
        .strip_prefix('[')
        .and_then(|range| range.strip_suffix(']')?.split_once(':'))
        .unwrap_or((numbers, numbers));
    let (first, last): (u8, u8) = (range.0.parse().ok()?, range.1.parse().ok()?);
    let bank = bank_of(isa, letter.as_bytes()[0])
        .filter(|&bank| bank != Bank::Scalar || u16::from(last) < isa.sgpr_count())?;
    Some((bank, bank.register(first.into()), last.checked_sub(first)?.checked_add(1)?))
}

/// A scalar register that is never allocated, and its words.
fn special_register(constraint: &[u8]) -> Option<(&'static str, u64)> {
    let name = constraint.strip_prefix(b"{")?.strip_suffix(b"}")?;
    [("m0", 1), ("vcc", 2), ("vcc_lo", 1), ("vcc_hi", 1)].into_iter().find(|entry| entry.0.as_bytes() == name)
}

/// The template, where an operand in a special register is named outright, and moved to or from an ordinary one.
fn template(statement: &AsmStatement) -> String {
    let inputs = statement.inputs.iter().map(|input| input.constraint);
    let specials: Vec<_> =
        statement.outputs.iter().map(|output| output.0).chain(inputs).map(special_register).collect();
    let (source, mut text) = (String::from_utf8_lossy(statement.template), String::new());
    let mut rest = &*source;
    while let Some((before, after)) = rest.split_once('$') {
        let length = match after.as_bytes() {
            [b'$', ..] => 1,
            [b'{', ..] => after.find('}').map_or(0, |end| end + 1),
            bytes => bytes.iter().take_while(|byte| byte.is_ascii_digit()).count(),
        };
        let (operand, next) = after.split_at(length);
        let number = operand.trim_matches(['{', '}']).split(':').next().and_then(|number| number.parse::<usize>().ok());
        match number.and_then(|number| *specials.get(number)?) {
            Some((name, _)) => text.extend([before, name]),
            None => text.extend([before, "$", operand]),
        }
        rest = next;
    }
    specials.iter().enumerate().fold(text + rest, |text, (number, special)| match special {
        None => text,
        Some((name, words)) if number < statement.outputs.len() => {
            format!("{text}\ns_mov_b{} ${number}, {name}", 32 * words)
        }
        Some((name, words)) => format!("s_mov_b{} {name}, ${number}\n{text}", 32 * words),
    })
}

fn bank_of(isa: Isa, letter: u8) -> Option<Bank> {
    [(b's', Bank::Scalar), (b'r', Bank::Scalar), (b'v', Bank::Vector), (b'a', Bank::Accumulator)]
        .iter()
        .find(|entry| entry.0 == letter && (letter != b'a' || isa.has_agprs()))
        .map(|entry| entry.1)
}

fn registers(b: &mut Builder, isa: Isa, constraint: &[u8], ty: warplow_ir::Type) -> AsmOperand {
    let words = b.module.types.store_size(ty).div_ceil(4);
    let class = match constraint {
        _ if !(1..=32).contains(&words) || ty == warplow_ir::Type::I1 => None,
        _ if let Some((_, count)) = special_register(constraint) => (words == count).then_some((Bank::Scalar, None)),
        [b'{', name @ .., b'}'] => {
            named_registers(isa, name).filter(|named| words == named.2.into()).map(|named| (named.0, Some(named.1)))
        }
        letters => letters.iter().find_map(|&letter| bank_of(isa, letter)).map(|bank| (bank, None)),
    };
    let (bank, fixed) = class.unwrap_or_else(|| {
        let (constraint, ty) = (String::from_utf8_lossy(constraint), b.module.types.display(ty).to_string());
        b.fail(format!("the inline assembly constraint `{constraint}` is not supported for `{ty}`"));
        (Bank::Vector, None)
    });
    AsmOperand::Registers { bank, words: words.min(32) as u8, fixed }
}

pub fn lower(b: &mut Builder, config: &Config, statement: &AsmStatement, statements: &mut Vec<AsmInfo>) -> Nodes {
    let isa = config.isa();
    let mut operands: Vec<_> =
        statement.outputs.iter().map(|&(constraint, ty)| registers(b, isa, constraint, ty)).collect();
    let width =
        |operand: &AsmOperand| if let AsmOperand::Registers { words, .. } = *operand { usize::from(words) } else { 0 };
    let (results, mut words) = (vec![Vt::I32; operands.iter().map(width).sum()], Nodes::new());
    for input in &statement.inputs {
        let constant = input.value.parts.first().and_then(|&node| b.dag.as_signed(node));
        let allows_constant = input.tied.is_none() && input.constraint.iter().any(|letter| b"niIJABC".contains(letter));
        operands.push(match constant.filter(|_| allows_constant) {
            Some(value) => AsmOperand::Immediate(value),
            None => {
                let (own, value) = (registers(b, isa, input.constraint, input.value.ty), to_words(b, input.value));
                if input.tied.is_some_and(|output| width(&operands[output]) != value.len()) {
                    b.fail("inline assembly ties operands of different sizes");
                }
                words.extend(value);
                input.tied.map_or(own, AsmOperand::Tied)
            }
        });
    }
    let clobbered = statement.clobbers.iter().filter_map(|name| named_registers(isa, name));
    let clobbers: Vec<_> =
        clobbered.flat_map(|(_, first, count)| (0..count).map(move |index| first.plus(index.into()))).collect();
    let resource = (0..4).map(Operand::sgpr).filter(|_| config.passes_scratch_resource());
    let needed = resource.chain([STACK_POINTER, FRAME_POINTER, ALIGNED_POINTER]);
    let stack_registers: Vec<_> = needed.filter(|register| clobbers.contains(register)).collect();
    for _ in &stack_registers {
        operands.push(AsmOperand::Registers { bank: Bank::Scalar, words: 1, fixed: None });
        words.push(b.leaf(Op::Undef, Vt::I32, 0));
    }
    // Even pure assembly may read other lanes, so it stays where it is.
    let first = b.target_node_with(
        node::INLINE_ASM,
        statement.effects.max(Effects::Pinned),
        &results,
        &words,
        statements.len() as u64,
    );
    let (mut values, mut next) = (Nodes::new(), 0);
    for (&(_, ty), operand) in statement.outputs.iter().zip(&operands) {
        let words: Nodes = (next..next + width(operand)).map(|index| first.result(index)).collect();
        values.extend(from_words(b, &words, ty));
        next += words.len();
    }
    let (outputs, effects) = (statement.outputs.len(), statement.effects);
    statements.push(AsmInfo { template: template(statement), outputs, operands, clobbers, stack_registers, effects });
    values
}
