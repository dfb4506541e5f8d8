//! Function bodies: labels, branches, and the copies that stand for phis.
//!
//! A predecessor writes the parameters of all its successors before it branches. That is safe unless the successor
//! dominates it, since only then can the old values still be live. So the parameters of loop headers are written to
//! stand-ins, which the header copies. `ptxas` removes the copies, except those that `coalesce` does.

use super::record::{self, Cause, Printed};
use super::registers::{Counts, Register, put_constant, put_move};
use super::template::Templates;
use super::{Version, asm, coalesce, signature};
use crate::abi::Lowering;
use crate::denormals::Flushing;
use crate::features;
use crate::target::Nvptx;
use cranelift_entity::{EntityRef, SecondaryMap};
use warplow_codegen::record::FunctionRecord;
use warplow_codegen::{Dag, Label, MachineFunction, MachineInst, Operand, Reg, Selected, Vt};
use warplow_ir::{Convention, Error, Frames, GlobalId, LineCursor, Location, NameId, Result, clear_for};

const INLINED_AT_VERSION: u32 = 72;

pub struct FunctionText {
    pub(crate) text: Vec<u8>,
    /// The globals that it names, with repeats.
    pub(super) named: Vec<GlobalId>,
    /// The functions of the source that its lines say were inlined, with repeats.
    pub(super) inlined: Vec<NameId>,
    pub(super) version: u32,
    pub(super) frame_bytes: u64,
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Printer {
    header: Vec<u8>,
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
    pub body: Vec<u8>,
    /// The lines that the instruction being written turns out to need before it.
    pub ahead: Vec<u8>,
    pub templates: &'a mut Templates,
    pub named: Vec<GlobalId>,
    inlined: Vec<NameId>,
    pub version: Version,
    pub error: Option<Box<Error>>,
    /// The block that is being printed, and the one after it.
    pub block: (Label, Option<Label>),
    /// Two for each register of the machine function: its own and its stand-in.
    registers: &'a mut [Register],
    counts: Counts,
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
        self.blocks.clear();
        clear_for(&mut self.registers, 2 * machine.types.len());
        self.registers.resize(2 * machine.types.len(), Register::default());
        let mut printer = FunctionPrinter {
            target,
            lowering,
            id,
            dag,
            machine,
            flushing: target.flushing[id],
            body: Vec::with_capacity(1024 + 40 * machine.insts.len() + 2 * lowering.asm.all_text().len()),
            ahead: Vec::new(),
            templates: &mut self.templates,
            named: Vec::new(),
            inlined: Vec::new(),
            version: Version(features::version_of(machine.features_used)),
            error: None,
            block: (dag.layout[0], None),
            registers: &mut self.registers,
            counts: Counts::default(),
            blocks: &mut self.blocks,
            causes: Vec::new(),
        };
        printer.print_blocks();
        let FunctionPrinter { body: mut text, named, inlined, mut version, counts, error, causes, .. } = printer;
        error.map_or(Ok(()), Err)?;
        if counts.has(Vt::I128) {
            version.require(target, 83, "a register of 128 bits", target.module.globals[id].pos)?;
        }
        version.0 = version.0.max(asm::version_needed(lowering.asm.all_text(), target.config));

        let header = &mut self.header;
        header.clear();
        signature::print(header, target, id, function);
        if function.convention == Convention::Kernel {
            signature::launch_bounds(header, target, function, target.module.globals[id].pos, &mut version)?;
        }
        put!(header, "\n{\n");
        if dag.frame_size != 0 {
            put!(header, "\t.local .align ", dag.frame_align.bytes(), " .b8 $frame[", dag.frame_size, "];\n");
        }
        counts.declare(header);
        let (body_start, body_end) = (header.len(), text.len());
        put!(&mut text, &header[..], "}\n");
        text.copy_within(..body_end, body_start);
        text[..body_start].copy_from_slice(header);
        text.shrink_to_fit();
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
            let register = self.counts.fresh(machine.types[members[0].index()]);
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
                put!(&mut self.body, "$L", label.as_u32(), ":\n");
            }
            if dag.blocks[label].no_unroll && self.blocks[label].is_header {
                put!(&mut self.body, "\t.pragma \"nounroll\";\n");
            }
            if self.blocks[label].is_header {
                for param in dag.params(label).filter(|&param| dag[param].uses != 0) {
                    let (own, stand_in) = (self.register(param.into()), self.named_register(param.into(), true));
                    if own != stand_in {
                        put_move(&mut self.body, own, stand_in);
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

    #[inline(always)]
    fn locate(&mut self, lines: &mut LineCursor, inst: &MachineInst) {
        if !lines.is_empty()
            && let Some(frames) = lines.change_at(self.dag[inst.node].pos)
        {
            self.print_frames(&frames);
        }
    }

    /// A call must have had its own `.loc` before one can be inlined at it.
    #[inline(never)]
    fn print_frames(&mut self, frames: &Frames) {
        let has_calls = !frames.calls.is_empty() && self.target.config.allow(INLINED_AT_VERSION, "").is_ok();
        let calls = if has_calls { frames.calls } else { &[] };
        for depth in frames.kept.min(calls.len())..=calls.len() {
            let Location { file, line, column, function } = *calls.get(depth).unwrap_or(&frames.own);
            put!(&mut self.body, "\t.loc ", file.as_u32() + 1, " ", line, " ", column);
            if let Some(&Location { file, line, column, .. }) = calls[..depth].last() {
                put!(&mut self.body, ", function_name $L__name", function.as_u32());
                put!(&mut self.body, ", inlined_at ", file.as_u32() + 1, " ", line, " ", column);
                self.inlined.push(function);
                self.version.0 = self.version.0.max(INLINED_AT_VERSION);
            }
            put!(&mut self.body, "\n");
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

    #[inline(always)]
    fn named_register(&mut self, reg: Reg, stand_in: bool) -> Register {
        let index = 2 * reg.index() + usize::from(stand_in);
        let mut register = self.registers[index];
        if register == Register::default() {
            register = self.counts.fresh(self.machine.types[reg.index()]);
            self.registers[index] = register;
        }
        register
    }

    #[inline(always)]
    pub fn register(&mut self, reg: Reg) -> Register {
        self.named_register(reg, false)
    }

    /// Writes a move. Nothing is moved for an undefined value.
    pub fn copy(&mut self, to: Register, from: Operand) {
        match from {
            Operand::Reg(reg) => match self.register(reg) {
                from if from == to => {}
                from => put_move(&mut self.body, to, from),
            },
            Operand::Imm(bits, vt) => put_constant(&mut self.body, to, bits, vt),
            Operand::Undef(_) | Operand::Symbol(_) => {}
        }
    }

    #[inline(never)]
    pub fn put_register(&mut self, reg: Reg) {
        let register = self.register(reg);
        put!(&mut self.body, register);
    }

    /// Writes the operand's register. A constant is put in one ahead of the instruction.
    #[inline(always)]
    pub fn in_register(&mut self, operand: Operand) {
        if let Operand::Reg(reg) = operand { self.put_register(reg) } else { self.load_constant(operand) }
    }

    #[inline(never)]
    fn load_constant(&mut self, operand: Operand) {
        let (bits, vt) = match operand {
            Operand::Imm(bits, vt) => (bits, vt),
            Operand::Undef(vt) => (0, vt),
            Operand::Reg(_) | Operand::Symbol(_) => unreachable!("only addresses take symbols"),
        };
        let register = self.counts.fresh(vt);
        put_constant(&mut self.ahead, register, bits, vt);
        put!(&mut self.body, register);
    }

    /// Ends the instruction whose text starts at `start`.
    #[inline]
    pub fn insert_ahead(&mut self, start: usize) {
        if !self.ahead.is_empty() {
            std::hint::cold_path();
            self.body.extend_from_slice(&self.ahead);
            self.body[start..].rotate_right(self.ahead.len());
            self.ahead.clear();
        }
    }
}
