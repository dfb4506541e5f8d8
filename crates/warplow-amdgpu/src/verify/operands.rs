//! Checks the operands of one instruction.
//!
//! Classes, alignment, modifiers and the constant bus are the encoder's rules. So the instruction is encoded, with
//! stand-ins for the registers that it does not have yet.

use super::require;
use crate::code::{Bank, Code, Instr, Kind, Temp, is_packed_float};
use crate::scratch;
use warplow_amdgpu_isa::{Class, Format, Inst, Isa, Operand, Row, Traits};

/// The first stand-in, which is past the stack registers, and the distance between two.
const STAND_INS: (u32, u32) = (40, 8);

pub fn check(isa: Isa, code: &Code, instr: &Instr) -> Result<(), String> {
    let temps = instr.dst.iter().chain(&instr.src).zip(instr.inst.dst.iter().chain(&instr.inst.src));
    for (&temp, &operand) in temps.filter(|(temp, _)| temp.is_present()) {
        require(operand == Operand::NONE, "an operand is both virtual and real")?;
        check_temp(code, temp)?;
    }
    require(!instr.tied || instr.dst[0].is_present(), "it is tied, and has no destination")?;
    let (dst, src) = (instr.dst.map(|temp| temp.len), instr.src.map(|temp| temp.len));
    let is_scalar = |temp: Temp| !temp.is_present() || code.bank(temp) == Bank::Scalar;
    Ok(match instr.kind {
        Kind::Machine => return check_machine(isa, code, instr),
        Kind::Copy => {
            let has_source = src == [1, 0, 0, 0] || (src == [0; 4] && instr.inst.src[0] != Operand::NONE);
            require(dst == [1, 0] && has_source, "a copy is of one word")
        }
        Kind::Lane(lane) => {
            let is_word = matches!((dst, src), ([1, 0], [0, 0, 0, 0]) | ([0, 0], [1, 0, 0, 0]));
            require(is_word && is_scalar(instr.dst[0]) && is_scalar(instr.src[0]), "a lane holds one scalar word")?;
            require(((lane / isa.wave_size()) as usize) < code.lane_registers.len(), "no register has the lane")
        }
        Kind::Address(_) => {
            let is_pair = matches!(dst, [2, 0 | 2]) && instr.dst.into_iter().all(is_scalar);
            require(is_pair && src == [0; 4], "an address goes to a scalar pair")
        }
        Kind::Asm(index) => {
            let (_, operands) = code.asm.get(index as usize).ok_or("there is no such statement")?;
            operands.iter().filter(|temp| temp.is_present()).try_for_each(|&temp| check_temp(code, temp))
        }
        Kind::Marker => Ok(()),
        Kind::Label(_)
        | Kind::Branch(_)
        | Kind::Call
        | Kind::Return
        | Kind::Barrier(_)
        | Kind::Group { .. }
        | Kind::Async(_) => require(dst == [0; 2] && src == [0; 4], "it takes no virtual registers"),
    }?)
}

fn check_temp(code: &Code, temp: Temp) -> Result<(), &'static str> {
    let first = code.vregs.get(temp.vreg(0)).ok_or("there is no such virtual register")?;
    for (vreg, offset) in temp.vregs().zip(0..) {
        let data = code.vregs.get(vreg).filter(|data| (data.tuple, data.bank) == (first.tuple, first.bank));
        let data = data.ok_or("an operand does not lie in one tuple")?;
        let is_in_row = data.assigned.map(u32::from) == first.assigned.map(|first| u32::from(first) + offset);
        require(is_in_row, "the registers of an operand are not in a row")?;
    }
    Ok(())
}

fn check_machine(isa: Isa, code: &Code, instr: &Instr) -> Result<(), String> {
    let row = isa.row(instr.inst.op).ok_or("the processor has no such instruction")?;
    let accumulates = row.traits.contains(Traits::TIED) && !row.traits.contains(Traits::MIX);
    require(instr.tied || !accumulates, "it reads its destination, and is not tied")?;
    let inst = instr.with_registers(isa, |temp| stand_in(code, instr, temp));
    require(has_widths(instr, row, &inst), "an operand has the wrong width")?;
    let is_named_twice = instr.tied && row.src[2].class == Class::Accumulator && instr.src[2].is_present();
    require(!is_named_twice, "it is tied, and names another accumulator")?;
    let mut legal = inst;
    scratch::with_legal_addresses(isa, inst, &mut |step| legal = step);
    isa.encode(&isa.shortest(legal)).map(drop).map_err(|error| error.to_string())
}

fn has_widths(instr: &Instr, row: &Row, inst: &Inst) -> bool {
    // A buffer atomic returns the old value over its data, which may be the wider.
    let holds_data = instr.tied && row.format == Format::Mubuf && row.traits.contains(Traits::ATOMIC);
    let own = row.dst_dwords(inst, 0) << u8::from(row.traits.contains(Traits::SWAP));
    let results = [if holds_data { row.src[Inst::DATA].dwords } else { own }, row.dst[1].dwords];
    let fits_source = |(index, temp): (usize, &Temp)| {
        [0, row.src_dwords(inst, index)].contains(&temp.len) || (temp.len == 1 && is_packed_float(row.op))
    };
    instr.dst.iter().zip(results).all(|(temp, dwords)| [0, dwords].contains(&temp.len))
        && instr.src.iter().enumerate().all(fits_source)
}

/// The register of an operand or, before allocation, one that is as aligned as it is sure to be.
fn stand_in(code: &Code, instr: &Instr, temp: Temp) -> Operand {
    let data = &code.vregs[temp.vreg(0)];
    let position = instr.dst.iter().chain(&instr.src).position(|&other| other == temp).unwrap_or(0) as u32;
    let free = STAND_INS.0 + STAND_INS.1 * position + (temp.first - data.tuple.first) % 4;
    data.bank.register(data.assigned.or(data.fixed).map_or(free, u32::from))
}
