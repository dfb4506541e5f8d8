//! What instructions do.
//!
//! Mnemonics are regular, so one definition serves a whole family: `v_min_i16`, `v_min_u32` and `v_pk_min_i16` are all
//! the operation `min` at some type. [`Action::of`] reads an instruction's name once, when it is decoded. A name that
//! no file here claims is refused when it is executed.

mod access;
mod atomic;
mod control;
mod crosslane;
mod formatted;
mod image;
mod integer;
mod matrix;
mod number;
mod real;
mod scalar;
mod scaled;
mod texel;
mod transpose;
mod vector;

pub(super) use matrix::{Pipe, Shape};
use warplow_amdgpu_isa::{Format, Inst, Row};

use super::processor::Processor;
use super::program::Step;
use super::wave::Wave;
use super::{Block, Stop};

/// Where a wave goes after an instruction.
pub(super) enum Flow {
    Next,
    Jump(u64),
    /// On, after the other waves have had a turn.
    Yield,
    /// On, after the host has answered.
    Interrupt,
    Barrier,
    End,
}

pub(super) enum Action {
    Scalar(scalar::Operation),
    ScalarFloat(scalar::FloatOperation),
    Vector(vector::Operation),
    Access(access::Operation),
    /// A buffer access that converts.
    Formatted,
    Image(image::Operation),
    Matrix(Shape),
    Scaled(scaled::Conversion),
    /// Control flow, cross-lane moves, or nothing that is modelled.
    Other,
}

impl Action {
    pub fn of(cpu: &Processor, row: &Row, inst: &Inst) -> Action {
        let action = if row.format.is_scalar_alu() || row.op.name().starts_with("v_s_") {
            scalar::FloatOperation::of(row)
                .map(Action::ScalarFloat)
                .or_else(|| scalar::Operation::of(cpu, row).map(Action::Scalar))
        } else if row.format.is_vector_alu() {
            Shape::of(cpu, inst)
                .map(Action::Matrix)
                .or_else(|| scaled::Conversion::of(cpu, row).map(Action::Scaled))
                .or_else(|| vector::Operation::of(cpu, row, inst).map(Action::Vector))
        } else if row.format == Format::Mimg {
            image::Operation::of(row).map(Action::Image)
        } else if row.op.name().contains("_format_") {
            Some(Action::Formatted)
        } else {
            access::Operation::of(row, inst).map(Action::Access)
        };
        action.unwrap_or(Action::Other)
    }
}

#[inline]
pub(super) fn execute(block: &mut Block, wave: &mut Wave, step: &Step) -> Result<Flow, Stop> {
    match &step.action {
        Action::Scalar(operation) => operation.execute(wave, step),
        Action::ScalarFloat(operation) => operation.execute(wave, step),
        Action::Vector(operation) => operation.execute(block.cpu, wave, step)?,
        Action::Access(operation) => operation.execute(block, wave, step)?,
        Action::Formatted => formatted::execute(block, wave, step)?,
        Action::Image(operation) => operation.execute(block, wave, step)?,
        Action::Matrix(shape) => shape.execute(wave, step)?,
        Action::Scaled(conversion) => conversion.execute(wave, step),
        Action::Other if crosslane::execute(block.cpu, wave, step) => {}
        Action::Other => return control::execute(block, wave, step),
    }
    Ok(Flow::Next)
}
