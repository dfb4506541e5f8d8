//! Function bodies: registers, labels, branches, and the copies that stand for phis.
//!
//! A predecessor writes the parameters of all its successors before it branches. That is safe unless the successor
//! dominates it, since only then can the old values still be live. So the parameters of loop headers are written to
//! stand-ins, which the header copies. `ptxas` removes the copies, except those that `coalesce` does.

use super::record::{self, Cause, Printed};
use super::template::Templates;
use super::text::{Hex, append_start, four_digits};
use super::{Version, asm, coalesce, signature};
use crate::abi::Lowering;
use crate::denormals::Flushing;
use crate::features;
use crate::target::Nvptx;
use cranelift_entity::{EntityRef, SecondaryMap};
use warplow_codegen::record::FunctionRecord;
use warplow_codegen::{Dag, Label, MachineFunction, MachineInst, Operand, Reg, Selected, Vt};
use warplow_ir::{Convention, Error, Frames, GlobalId, LineCursor, Location, NameId, Result};

const INLINED_AT_VERSION: u32 = 72;

/// The register classes: type, and the prefix of their names.
const CLASSES: [(&str, &str); 5] = [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd"), ("b128", "%rq")];

fn class_of(vt: Vt) -> usize {
    match vt.bits() {
        1 => 0,
        16 => 1,
        32 => 2,
        64 => 3,
        _ => 4,
    }
}

pub struct FunctionText {
    pub(crate) text: Vec<u8>,
    /// The globals that it names, with repeats.
    pub(super) named: Vec<GlobalId>,
    /// The functions of the source that its lines say were inlined, with repeats.
    pub(super) inlined: Vec<NameId>,
    pub(super) version: u32,
    pub(super) frame_bytes: u64,
}

/// A PTX register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Register(u32);

impl Register {
    fn class(self) -> usize {
        (self.0 & 7) as usize
    }

    /// From 1; zero is a register that has no name yet.
    fn number(self) -> u32 {
        self.0 >> 3
    }
}

impl super::text::Piece for Register {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        const PREFIXES: [[u8; 4]; 5] = [*b"%p\0\0", *b"%rs\0", *b"%r\0\0", *b"%rd\0", *b"%rq\0"];
        let (prefix, length) = (PREFIXES[self.class()], CLASSES[self.class()].1.len());
        if self.number() >= 10_000 {
            append_start(out, prefix, length);
            return put!(out, self.number());
        }
        let (digits, count) = four_digits(self.number());
        let text = u64::from(u32::from_le_bytes(prefix)) | u64::from(digits) << (8 * length);
        append_start(out, text.to_le_bytes(), length + count);
    }
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Printer {
    body: Vec<u8>,
    line: Vec<u8>,
    templates: Templates,
    registers: Vec<Register>,
    blocks: SecondaryMap<Label, BlockState>,
}

#[derive(Clone, Copy, Default)]
struct BlockState {
    place: u32,
    /// One more than the place of the last predecessor that wrote its parameters.
    written_by: u32,
    is_header: bool,
}

pub(super) struct FunctionPrinter<'a> {
    pub target: &'a Nvptx<'a>,
    pub lowering: &'a Lowering,
    pub id: GlobalId,
    pub dag: &'a Dag,
    pub machine: &'a MachineFunction,
    pub flushing: Flushing,
    pub body: &'a mut Vec<u8>,
    /// The instruction that is being written. Those that it turns out to need first go straight to `body`.
    pub line: &'a mut Vec<u8>,
    pub templates: &'a mut Templates,
    pub named: Vec<GlobalId>,
    inlined: Vec<NameId>,
    pub version: Version,
    pub error: Option<Box<Error>>,
    /// The block that is being printed, and the one after it.
    pub block: (Label, Option<Label>),
    /// Two for each register of the machine function: its own and its stand-in.
    registers: &'a mut Vec<Register>,
    counts: [u32; CLASSES.len()],
    blocks: &'a mut SecondaryMap<Label, BlockState>,
    /// If the function is recorded, what each run of the body is for, and where it ends.
    causes: Vec<(Cause, usize)>,
}

impl Printer {
    pub fn function(
        &mut self,
        target: &Nvptx,
        lowering: &Lowering,
        selected: &Selected,
        record: Option<&mut FunctionRecord>,
    ) -> Result<FunctionText> {
        let &Selected { id, function, dag, machine } = selected;
        self.body.clear();
        self.body.reserve(36 * machine.insts.len());
        self.blocks.clear();
        self.registers.clear();
        self.registers.resize(2 * machine.types.len(), Register::default());
        let mut printer = FunctionPrinter {
            target,
            lowering,
            id,
            dag,
            machine,
            flushing: target.flushing[id],
            body: &mut self.body,
            line: &mut self.line,
            templates: &mut self.templates,
            named: Vec::new(),
            inlined: Vec::new(),
            version: Version(features::version_of(machine.features_used)),
            error: None,
            block: (dag.layout[0], None),
            registers: &mut self.registers,
            counts: [0; CLASSES.len()],
            blocks: &mut self.blocks,
            causes: Vec::new(),
        };
        printer.print_blocks();
        let FunctionPrinter { named, inlined, mut version, counts, error, causes, .. } = printer;
        error.map_or(Ok(()), Err)?;
        if counts[class_of(Vt::I128)] != 0 {
            version.require(target, 83, "a register of 128 bits", target.module.globals[id].pos)?;
        }
        version.0 = version.0.max(asm::version_needed(lowering.asm.all_text(), target.config));

        let mut text = Vec::with_capacity(512);
        signature::print(&mut text, target, id, function);
        if function.convention == Convention::Kernel {
            signature::launch_bounds(&mut text, target, function, target.module.globals[id].pos, &mut version)?;
        }
        put!(&mut text, "\n{\n");
        if dag.frame_size != 0 {
            put!(&mut text, "\t.local .align ", dag.frame_align.bytes(), " .b8 $frame[", dag.frame_size, "];\n");
        }
        for ((ty, prefix), count) in CLASSES.into_iter().zip(counts).filter(|&(_, count)| count != 0) {
            put!(&mut text, "\t.reg .", ty, " ", prefix, "<", count + 1, ">;\n");
        }
        text.reserve_exact(self.body.len() + 2);
        let body_start = text.len();
        put!(&mut text, &self.body[..], "}\n");
        if let Some(record) = record {
            let printed = Printed { text: &text, body_start, causes: &causes, registers: &self.registers };
            record::fill(record, target, selected, &printed);
        }
        Ok(FunctionText { text, named, inlined, version: version.0, frame_bytes: dag.frame_size })
    }
}

impl FunctionPrinter<'_> {
    fn print_blocks(&mut self) {
        let (dag, machine, mut lines) = (self.dag, self.machine, self.target.module.lines.cursor());
        for members in coalesce::shared_registers(dag, machine, &self.lowering.asm) {
            let register = self.fresh_register(machine.types[members[0].index()]);
            members.iter().for_each(|member| self.registers[2 * member.index()..][..2].fill(register));
        }
        for (place, &label) in (0..).zip(&dag.layout) {
            self.blocks[label].place = place;
        }
        for edge in &dag.edges {
            self.blocks[edge.to].is_header |= self.blocks[edge.from].place >= self.blocks[edge.to].place;
        }
        for (place, (&label, insts)) in dag.layout.iter().zip(&machine.blocks).enumerate() {
            self.block = (label, dag.layout.get(place + 1).copied());
            if place != 0 {
                put!(self.body, "$L", label.as_u32(), ":\n");
            }
            if dag.blocks[label].no_unroll && self.blocks[label].is_header {
                put!(self.body, "\t.pragma \"nounroll\";\n");
            }
            if self.blocks[label].is_header {
                for param in dag.params(label).filter(|&param| dag[param].uses != 0) {
                    let (own, stand_in) = (self.register(param.into()), self.named_register(param.into(), true));
                    if own != stand_in {
                        put!(self.body, "\tmov.", CLASSES[own.class()].0, " ", own, ", ", stand_in, ";\n");
                    }
                }
            }
            self.note(Cause::Entry(label));
            let Some((terminator, insts)) = machine.insts[insts.range()].split_last() else { continue };
            for inst in insts {
                self.locate(&mut lines, inst);
                self.instruction(inst);
                self.note(Cause::Instruction(*inst));
            }
            self.locate(&mut lines, terminator);
            self.write_successor_params(label, place as u32);
            self.note(Cause::Exit(label));
            self.instruction(terminator);
            self.note(Cause::Instruction(*terminator));
        }
    }

    /// Says what the lines since the last note are for.
    #[inline]
    fn note(&mut self, cause: Cause) {
        if self.dag.is_recorded() {
            std::hint::cold_path();
            self.causes.push((cause, self.body.len()));
        }
    }

    #[inline]
    fn locate(&mut self, lines: &mut LineCursor, inst: &MachineInst) {
        if !lines.is_empty()
            && let Some(frames) = lines.change_at(self.dag[inst.node].pos)
        {
            self.print_frames(&frames);
        }
    }

    /// A call must have had its own `.loc` before one can be inlined at it.
    fn print_frames(&mut self, frames: &Frames) {
        let has_calls = !frames.calls.is_empty() && self.target.config.allow(INLINED_AT_VERSION, "").is_ok();
        let calls = if has_calls { frames.calls } else { &[] };
        for depth in frames.kept.min(calls.len())..=calls.len() {
            let Location { file, line, column, function } = *calls.get(depth).unwrap_or(&frames.own);
            put!(self.body, "\t.loc ", file.as_u32() + 1, " ", line, " ", column);
            if let Some(&Location { file, line, column, .. }) = calls[..depth].last() {
                put!(self.body, ", function_name $L__name", function.as_u32());
                put!(self.body, ", inlined_at ", file.as_u32() + 1, " ", line, " ", column);
                self.inlined.push(function);
                self.version.0 = self.version.0.max(INLINED_AT_VERSION);
            }
            put!(self.body, "\n");
        }
    }

    fn write_successor_params(&mut self, label: Label, place: u32) {
        let dag = self.dag;
        for edge in dag.edges_from(label) {
            if std::mem::replace(&mut self.blocks[edge.to].written_by, place + 1) != place + 1 {
                for (param, arg) in dag.edge_copies(edge) {
                    let register = self.named_register(param.into(), self.blocks[edge.to].is_header);
                    self.copy(register, self.machine.operand_for(dag, arg));
                }
            }
        }
    }

    fn fresh_register(&mut self, vt: Vt) -> Register {
        let class = class_of(vt);
        self.counts[class] += 1;
        Register(self.counts[class] << 3 | class as u32)
    }

    #[inline]
    fn named_register(&mut self, reg: Reg, stand_in: bool) -> Register {
        let index = 2 * reg.index() + usize::from(stand_in);
        if self.registers[index].number() == 0 {
            self.registers[index] = self.fresh_register(self.machine.types[reg.index()]);
        }
        self.registers[index]
    }

    #[inline]
    pub fn register(&mut self, reg: Reg) -> Register {
        self.named_register(reg, false)
    }

    /// Writes a move ahead of the current line. Nothing is moved for an undefined value.
    pub fn copy(&mut self, to: Register, from: Operand) {
        let from = match from {
            Operand::Reg(reg) if self.register(reg) == to => return,
            Operand::Reg(reg) => Ok(self.register(reg)),
            Operand::Imm(bits, vt) => Err((bits, vt)),
            Operand::Undef(_) | Operand::Symbol(_) => return,
        };
        put!(self.body, "\tmov.", CLASSES[to.class()].0, " ", to, ", ");
        match from {
            Ok(register) => put!(self.body, register),
            Err((bits, Vt::I128)) => put!(self.body, "{", bits, ", 0}"),
            Err((bits, vt)) => immediate(self.body, bits, vt),
        }
        put!(self.body, ";\n");
    }

    /// The operand in a register, where it is put first if it is a constant.
    pub fn in_register(&mut self, operand: Operand) -> Register {
        let (bits, vt) = match operand {
            Operand::Reg(reg) => return self.register(reg),
            Operand::Imm(bits, vt) => (bits, vt),
            Operand::Undef(vt) => (0, vt),
            Operand::Symbol(_) => unreachable!("only addresses take symbols"),
        };
        let register = self.fresh_register(vt);
        self.copy(register, Operand::Imm(bits, vt));
        register
    }
}

pub fn immediate(out: &mut Vec<u8>, bits: u64, vt: Vt) {
    match vt {
        Vt::F32 => put!(out, "0f", Hex(bits, 8)),
        Vt::F64 => put!(out, "0d", Hex(bits, 16)),
        Vt::I1 | Vt::I16 => put!(out, bits),
        Vt::I32 => put!(out, i64::from(bits as i32)),
        Vt::I64 => put!(out, bits as i64),
        _ => put!(out, "0x", Hex(bits, vt.bits() / 4)),
    }
}
