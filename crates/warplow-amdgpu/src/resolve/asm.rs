//! Assembles a statement of inline assembly, once its operands have registers.

use crate::abi::{AsmInfo, AsmOperand};
use crate::code::{Code, Temp, instruction};
use crate::frame::Frame;
use std::fmt::{self, Write};
use warplow_amdgpu_isa::{self as isa, Bundle, Extension, Inst, Isa, Op, Operand};
use warplow_codegen::{AsmPiece, AsmTemplateError, asm_pieces};

/// A fault in the program's inline assembly. No other schedule or allocation mends it.
#[derive(Debug)]
pub enum AsmError {
    ClaimsStackRegister(Operand),
    Template(AsmTemplateError),
    NegatesRegister,
    ScatteredAddress,
    Assembler(isa::Error),
}

impl fmt::Display for AsmError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::ClaimsStackRegister(register) => {
                write!(f, "inline assembly claims s{}, which points into the stack", register.index())
            }
            Self::Template(error) => error.fmt(f),
            Self::NegatesRegister => f.write_str("inline assembly can negate only an integer constant"),
            Self::ScatteredAddress => {
                f.write_str("in inline assembly, the registers of an image's address must lie in a row")
            }
            Self::Assembler(error) => write!(f, "inline assembly: {error}"),
        }
    }
}

pub fn assemble(
    isa: Isa,
    code: &Code,
    frame: &Frame,
    statement: &AsmInfo,
    operands: &[Temp],
) -> Result<Box<[Bundle]>, AsmError> {
    let mut named = operands.iter().flat_map(|temp| temp.vregs()).map(|vreg| code.register(vreg.into()));
    // A kernel's is only for its frame, and a function must keep its caller's.
    let kept = if code.frame_base.is_some() || frame.is_used() { code.kept_sgprs } else { 0 };
    let is_taken = |it: Operand| frame.points_with(it) || it.is_sgpr() && kept >> it.index() & 1 == 1;
    if let Some(taken) = named.find(|&it| is_taken(it)) {
        return Err(AsmError::ClaimsStackRegister(taken));
    }
    let registers = |&temp: &Temp| (if temp.is_present() { code.register(temp) } else { Operand::NONE }, temp.len);
    let mut bundles = assemble_with(isa, statement, &operands.iter().map(registers).collect::<Vec<_>>())?.into_vec();
    for (&pointer, &keeper) in statement.stack_registers.iter().rev().zip(operands.iter().rev()) {
        if is_taken(pointer) {
            bundles.insert(0, instruction(Op::SMovB32, &[code.register(keeper)], &[pointer]).into());
            bundles.push(instruction(Op::SMovB32, &[pointer], &[code.register(keeper)]).into());
        }
    }
    Ok(bundles.into())
}

/// `operands` has the first register of each, and how many it has.
pub fn assemble_with(isa: Isa, statement: &AsmInfo, operands: &[(Operand, u8)]) -> Result<Box<[Bundle]>, AsmError> {
    let name = |&(first, len): &(Operand, u8)| match len {
        0 => String::new(),
        len => isa.register_name(first, len).to_string(),
    };
    let text = expand(statement, &operands.iter().map(name).collect::<Vec<_>>())?;
    let (bytes, mut bundles) = (isa.assemble(&text).map_err(AsmError::Assembler)?, Vec::new());
    let mut rest = &bytes[..];
    while !rest.is_empty() {
        let (mut bundle, len) = isa.decode(rest).map_err(AsmError::Assembler)?;
        // The later passes know of four sources.
        if bundle.first.has_scattered_address() {
            return Err(AsmError::ScatteredAddress);
        }
        // gfx9's encoding does not say how wide an image's address is, so all that it may be is waited for.
        if let (Extension::Image(image), true) = (&mut bundle.first.extension, isa.aligns_tuples()) {
            let first = bundle.first.src[Inst::ADDRESS].index();
            image.address = if first % 2 == 0 { (255 - first).min(3) + 1 } else { 1 };
        }
        bundles.push(bundle);
        rest = &rest[len..];
    }
    Ok(bundles.into())
}

/// The template, with its operands filled in.
fn expand(statement: &AsmInfo, names: &[String]) -> Result<String, AsmError> {
    let mut text = String::new();
    for piece in asm_pieces(statement.template.as_bytes(), names.len()) {
        match piece.map_err(AsmError::Template)? {
            AsmPiece::Text(plain) => text += &String::from_utf8_lossy(plain),
            AsmPiece::Operand { index, change } => match statement.operands[index] {
                AsmOperand::Immediate(value) => {
                    _ = write!(text, "{}", change.map_or(value, |change| change.apply(value)))
                }
                _ if change.is_some() => return Err(AsmError::NegatesRegister),
                _ => text += &names[index],
            },
            // Each statement is assembled by itself, so its labels cannot meet another's.
            AsmPiece::Uid => text.push('0'),
            AsmPiece::Private => text += ".L",
            AsmPiece::Comment => text.push(';'),
        }
    }
    Ok(text)
}
