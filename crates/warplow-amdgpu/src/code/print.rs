//! The text form of machine code. `docs/internals/amdgpu.md` describes it, and `parse` reads it back.

use super::{Async, Bank, Clobbers, Code, Instr, Kind, Order, Temp, VReg, VRegData};
use cranelift_entity::EntityRef;
use std::fmt::Write;
use warplow_amdgpu_isa::{Extension, Image, Isa, Op, Operand, Type};
use warplow_codegen::Alias;

pub(super) const BANKS: [(char, Bank); 3] = [('s', Bank::Scalar), ('v', Bank::Vector), ('a', Bank::Accumulator)];

/// The operation of an instruction whose text names none.
pub(super) fn usual_op(kind: Kind, has_result: bool) -> Op {
    match kind {
        Kind::Copy => Op::VMovB32,
        Kind::Address(_) => Op::SGetpcB64,
        Kind::Call => Op::SSwappcB64,
        Kind::Return => Op::SSetpcB64,
        Kind::Lane(_) if has_result => Op::VReadlaneB32,
        Kind::Lane(_) => Op::VWritelaneB32,
        _ => Op::SNop,
    }
}

/// A real register, by its first word, or an inline constant.
pub(super) fn operand_name(isa: Isa, operand: Operand) -> String {
    match operand.constant(Type::F32, 0).filter(|_| operand.is_inline()).map(|bits| bits as u32) {
        Some(bits) if (-16..=64).contains(&(bits as i32)) => (bits as i32).to_string(),
        Some(bits) => format!("{:?}", f32::from_bits(bits)),
        None => isa.register_name(operand, 1).to_string(),
    }
}

/// What stands in braces at the end of a line.
#[derive(Default)]
struct Attributes(Vec<String>);

impl Attributes {
    fn flag(&mut self, name: &str, is_set: bool) {
        self.0.extend(is_set.then(|| name.to_owned()));
    }

    fn value(&mut self, name: &str, value: Option<impl std::fmt::Display>) {
        self.0.extend(value.map(|value| format!("{name}={value}")));
    }

    fn nonzero(&mut self, name: &str, value: impl Into<i64>) {
        self.value(name, Some(value.into()).filter(|&value| value != 0));
    }

    fn after(self, line: String) -> String {
        if self.0.is_empty() { line } else { format!("{line} {{{}}}", self.0.join(" ")) }
    }
}

impl Code {
    pub fn print(&self, isa: Isa) -> String {
        let mut out = self.print_header(isa) + "\n";
        let mut is_named = vec![false; self.vregs.len()];
        for vreg in self.instrs.iter().flat_map(|instr| instr.reads().chain(instr.writes())) {
            is_named[vreg.index()] = true;
        }
        for (vreg, data) in self.vregs.iter() {
            let attributes = self.vreg_attributes(data);
            if data.tuple.len > 1 && data.tuple.vreg(0) == vreg {
                _ = writeln!(out, "tuple {}", self.print_temp(data.tuple));
            }
            if !attributes.0.is_empty() || (data.tuple.len == 1 && !is_named[vreg.index()]) {
                _ = writeln!(out, "vreg {}", attributes.after(self.print_temp(vreg.into())));
            }
        }
        for (statement, operands) in &self.asm {
            let operands: Vec<_> = operands.iter().map(|&temp| self.print_temp(temp)).collect();
            _ = writeln!(out, "statement({statement}) {}", operands.join(", "));
        }
        for (index, block) in self.blocks.iter().enumerate() {
            let mut attributes = Attributes::default();
            for edge in &block.predecessors {
                attributes.value(if edge.waits { "waits" } else { "from" }, Some(edge.block));
            }
            attributes.nonzero("depth", block.loop_depth);
            _ = writeln!(out, "{}", attributes.after(format!("block({index})")));
            self.instrs[self.span(index)]
                .iter()
                .for_each(|instr| _ = writeln!(out, "  {}", self.print_instr(isa, instr)));
        }
        out
    }

    fn print_header(&self, isa: Isa) -> String {
        let mut attributes = Attributes::default();
        attributes.nonzero("labels", self.label_count);
        attributes.value("frame_base", self.frame_base.map(|base| operand_name(isa, base)));
        attributes.flag("dynamic_alloca", self.has_dynamic_alloca);
        attributes.flag("moves_stack", self.moves_stack);
        let Clobbers([scalars, vectors, accumulators]) = self.clobbers;
        let known = self.clobbers != Clobbers::default();
        attributes.value("clobbers", known.then(|| format!("{scalars}:{vectors}:{accumulators}")));
        attributes.flag("lines", self.has_lines);
        for (name, registers) in [("lanes", &self.lane_registers), ("saves", &self.saved_registers)] {
            registers.iter().for_each(|&register| attributes.value(name, Some(operand_name(isa, register))));
        }
        attributes.after("function".to_owned())
    }

    fn vreg_attributes(&self, data: &VRegData) -> Attributes {
        let mut attributes = Attributes::default();
        attributes.value("fixed", data.fixed);
        attributes.flag("pinned", data.pinned);
        attributes.flag("mask", data.is_mask);
        attributes.value("replaces", data.replaces.expand().map(VReg::as_u32));
        attributes.flag("unread", data.is_unread);
        attributes
    }

    pub fn print_temp(&self, temp: Temp) -> String {
        if !temp.is_present() {
            return "off".to_owned();
        }
        let Some(data) = self.vregs.get(temp.vreg(0)) else { return format!("%?{}", { temp.first }) };
        let len = if temp.len > 1 { format!(":{}", temp.len) } else { String::new() };
        let assigned = data.assigned.map_or_else(String::new, |index| format!("@{index}"));
        format!("%{}{}{len}{assigned}", BANKS[data.bank as usize].0, { temp.first })
    }

    pub fn print_instr(&self, isa: Isa, instr: &Instr) -> String {
        let list = |temps: &[Temp], operands: &[Operand]| {
            let name = |(&temp, &operand): (&Temp, &Operand)| match operand {
                _ if temp.is_present() => self.print_temp(temp),
                Operand::LITERAL => format!("{:#x}", instr.inst.literal),
                _ => operand_name(isa, operand),
            };
            temps.iter().zip(operands).map(name).collect::<Vec<_>>().join(", ").trim_end_matches(", off").to_owned()
        };
        let op = instr.inst.op.name();
        let mut line = match instr.kind {
            Kind::Machine => op.to_owned(),
            Kind::Branch(label) => format!("{op}({label})"),
            Kind::Label(label) => format!("label({label})"),
            Kind::Address(global) => format!("address({})", global.index()),
            Kind::Asm(index) => format!("asm({index})"),
            Kind::Lane(lane) => format!("lane({lane})"),
            Kind::Barrier(classes) => format!("barrier({})", classes.bits()),
            Kind::Async(Async::Load) => "async_load".into(),
            Kind::Async(Async::Apart) => "async_apart".into(),
            Kind::Async(Async::Mark) => "async_mark".into(),
            Kind::Async(Async::Wait(marks)) => format!("async_wait({marks})"),
            Kind::Group { classes, .. } => format!("group({})", classes.bits()),
            Kind::Copy => "copy".to_owned(),
            Kind::Marker => "marker".to_owned(),
            Kind::Call => "call".to_owned(),
            Kind::Return => "return".to_owned(),
        };
        let (dst, src) = (list(&instr.dst, &instr.inst.dst), list(&instr.src, &instr.inst.src));
        if dst != "off" {
            line = format!("{dst} = {line}");
        }
        if src != "off" {
            line = format!("{line} {src}");
        }
        instr_attributes(instr).after(line)
    }
}

fn instr_attributes(instr: &Instr) -> Attributes {
    let (mut attributes, inst) = (Attributes::default(), &instr.inst);
    let is_implied = matches!(instr.kind, Kind::Machine | Kind::Branch(_))
        || inst.op == usual_op(instr.kind, instr.dst[0].is_present());
    attributes.value("op", (!is_implied).then(|| inst.op.name()));
    attributes.nonzero("imm", inst.imm);
    attributes.nonzero("literal", if inst.has_literal() { 0 } else { inst.literal });
    inst.flags.iter_names().for_each(|(name, _)| attributes.flag(name, true));
    let modifiers = [
        ("neg", inst.neg),
        ("abs", inst.abs),
        ("neg_hi", inst.neg_hi),
        ("sext", inst.sext),
        ("op_sel", inst.op_sel),
        ("op_sel_hi", inst.op_sel_hi),
        ("omod", inst.omod),
    ];
    modifiers.into_iter().for_each(|(name, bits)| attributes.nonzero(name, bits));
    attributes.0.extend(match inst.extension {
        Extension::None => None,
        Extension::Sdwa { dst, unused, src: [a, b] } => {
            Some(format!("sdwa={}:{}:{}:{}", dst as u8, unused as u8, a as u8, b as u8))
        }
        Extension::Dpp { control, row_mask, bank_mask } => Some(format!("dpp={control}:{row_mask}:{bank_mask}")),
        Extension::Dpp8([a, b, c]) => Some(format!("dpp8={a}:{b}:{c}")),
        Extension::Scaled { cbsz, blgp, .. } => Some(format!("formats={cbsz}:{blgp}")),
        Extension::Broadcast { cbsz, abid, blgp } => Some(format!("broadcast={cbsz}:{abid}:{blgp}")),
        Extension::Typed(format) => Some(format!("typed={format}")),
        Extension::Image(Image { dmask, dimension, address, modes }) => {
            Some(format!("image={dmask}:{}:{address}:{}", dimension as u8, modes.bits()))
        }
    });
    attributes.flag("wide", inst.wide);
    attributes.flag("tied", instr.tied);
    attributes.flag("early", instr.writes_early);
    attributes.flag("late", instr.writes_late);
    attributes.flag("spill", instr.is_spill);
    attributes.flag("whole", instr.is_whole_wave);
    match instr.order {
        Order::Fixed => {}
        Order::Free => attributes.flag("free", true),
        Order::Load(spaces) => attributes.value("load", Some(spaces.bits())),
        Order::Store(spaces) => attributes.value("store", Some(spaces.bits())),
    }
    let Alias { own, apart } = instr.alias;
    attributes.value("alias", (own | apart != 0).then(|| format!("{own}:{apart}")));
    if let Kind::Group { size, pipeline, .. } = instr.kind {
        attributes.value("members", Some(format!("{size}:{pipeline}")));
    }
    attributes.flag("joined", instr.is_joined);
    attributes.value("node", instr.node.expand().map(EntityRef::index));
    attributes
}
