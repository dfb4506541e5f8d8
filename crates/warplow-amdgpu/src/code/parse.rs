//! Reads the text form of machine code.

use super::print::{BANKS, operand_name, usual_op};
use super::{Async, Bank, Block, Classes, Code, Instr, Kind, Order, Predecessor, Spaces, Temp, VReg, VRegData};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use warplow_amdgpu_isa::{Dimension, Extension, Flags, Image, ImageModes, Isa, Op, Operand, Select, Unused};
use warplow_codegen::Node;
use warplow_ir::GlobalId;

/// A function that has more is a slip of the pen.
const MOST_VREGS: u32 = 1 << 24;

type Result<T> = std::result::Result<T, String>;

/// `results = name(argument) operands {attributes}`, of which only the name must be there.
struct Statement<'a> {
    results: &'a str,
    name: &'a str,
    argument: Option<u32>,
    operands: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    fn split(line: &'a str) -> Result<Self> {
        let (line, attributes) = line.split_once('{').unwrap_or((line, "}"));
        let attributes = attributes.strip_suffix('}').ok_or("`}` is missing")?.split_whitespace();
        let (results, line) = line.split_once('=').unwrap_or(("", line));
        let (name, operands) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        let (name, argument) = match name.strip_suffix(')').and_then(|name| name.split_once('(')) {
            Some((name, argument)) => (name, Some(number(argument)?)),
            None => (name, None),
        };
        let attributes = attributes.map(|text| text.split_once('=').unwrap_or((text, ""))).collect();
        Ok(Self { results, name, argument, operands, attributes })
    }
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T> {
    text.parse().map_err(|_| format!("`{text}` is not a number that fits here"))
}

fn numbers<T: std::str::FromStr, const N: usize>(text: &str) -> Result<[T; N]> {
    let all = text.split(':').map(number).collect::<Result<Vec<T>>>()?;
    all.try_into().map_err(|_| format!("`{text}` is not {N} numbers"))
}

fn list(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn unknown<T>(what: &str, name: &str) -> Result<T> {
    Err(format!("`{name}` is no {what}"))
}

fn operation(name: &str) -> Result<Op> {
    Op::from_name(name).map_or_else(|| unknown("instruction", name), Ok)
}

struct Parser {
    code: Code,
    operands: FxHashMap<String, Operand>,
}

impl Code {
    /// A comment starts with `;`.
    pub fn parse(isa: Isa, text: &str) -> Result<Self> {
        let every = (0..3 * 256).map(|code| Operand::sgpr(0).plus(code)).chain([Operand::NONE]);
        let operands = every.map(|operand| (operand_name(isa, operand), operand)).collect();
        let mut parser = Parser { code: Self::default(), operands };
        for (number, line) in (1..).zip(text.lines()) {
            let line = line.split_once(';').map_or(line, |parts| parts.0).trim();
            if !line.is_empty() {
                parser.line(line).map_err(|cause| format!("line {number}: {cause}"))?;
            }
        }
        Ok(parser.code)
    }

    /// Checks that the text loses nothing. This crate's tests do so after every stage.
    pub fn assert_reads_back(&self, isa: Isa) {
        let text = self.print(isa);
        let read = Self::parse(isa, &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        read.instrs.iter().zip(&self.instrs).for_each(|(read, own)| assert_eq!(read, own));
        read.vregs.values().zip(self.vregs.values()).for_each(|(read, own)| assert_eq!(read, own));
        assert_eq!(format!("{read:?}"), format!("{:?}", Self { holders: None, ..self.clone() }));
    }
}

impl Parser {
    fn line(&mut self, line: &str) -> Result<()> {
        let statement = Statement::split(line)?;
        match (statement.name, statement.argument) {
            ("function", None) => self.header(&statement),
            ("tuple", None) => {
                let tuple = self.temp(statement.operands)?;
                tuple.vregs().for_each(|vreg| self.code.vregs[vreg].tuple = tuple);
                Ok(())
            }
            ("vreg", None) => self.vreg(&statement),
            ("statement", Some(index)) => {
                let temp = |text| if text == "off" { Ok(Temp::default()) } else { self.temp(text) };
                let operands = list(statement.operands).map(temp).collect::<Result<_>>()?;
                self.code.asm.push((index as usize, operands));
                Ok(())
            }
            ("block", Some(index)) if index as usize == self.code.blocks.len() => self.block(&statement),
            ("block", _) => Err("blocks are numbered in order".into()),
            _ if self.code.blocks.is_empty() => Err("an instruction must be in a block".into()),
            _ => self.instr(&statement),
        }
    }

    fn header(&mut self, statement: &Statement) -> Result<()> {
        for &(name, value) in &statement.attributes {
            let register = self.operand(value);
            match name {
                "labels" => self.code.label_count = number(value)?,
                "frame_base" => self.code.frame_base = Some(register?),
                "dynamic_alloca" => self.code.has_dynamic_alloca = true,
                "moves_stack" => self.code.moves_stack = true,
                "clobbers" => self.code.clobbers.0 = numbers(value)?,
                "lines" => self.code.has_lines = true,
                "lanes" => self.code.lane_registers.push(register?),
                "saves" => self.code.saved_registers.push(register?),
                _ => return unknown("attribute of a function", name),
            }
        }
        Ok(())
    }

    fn vreg(&mut self, statement: &Statement) -> Result<()> {
        let vreg = self.temp(statement.operands)?.vreg(0);
        let data = &mut self.code.vregs[vreg];
        for &(name, value) in &statement.attributes {
            match name {
                "fixed" => data.fixed = Some(number(value)?),
                "pinned" => data.pinned = true,
                "mask" => data.is_mask = true,
                "replaces" => data.replaces = VReg(number(value)?).into(),
                "unread" => data.is_unread = true,
                _ => return unknown("attribute of a virtual register", name),
            }
        }
        Ok(())
    }

    fn block(&mut self, statement: &Statement) -> Result<()> {
        let mut block = Block { start: self.code.instrs.len() as u32, ..Block::default() };
        for &(name, value) in &statement.attributes {
            match name {
                "from" | "waits" => {
                    block.predecessors.push(Predecessor { block: number(value)?, waits: name == "waits" })
                }
                "depth" => block.loop_depth = number(value)?,
                _ => return unknown("attribute of a block", name),
            }
        }
        self.code.blocks.push(block);
        Ok(())
    }

    fn operand(&self, text: &str) -> Result<Operand> {
        self.operands.get(text).map_or_else(|| unknown("operand", text), |&operand| Ok(operand))
    }

    /// Naming a virtual register makes it, and gives it its bank and perhaps its register.
    fn temp(&mut self, text: &str) -> Result<Temp> {
        let after_bank = |&(letter, bank): &(char, Bank)| Some((bank, text.strip_prefix('%')?.strip_prefix(letter)?));
        let Some((bank, rest)) = BANKS.iter().find_map(after_bank) else { return unknown("virtual register", text) };
        let (rest, assigned) = rest.split_once('@').map_or((rest, None), |(rest, index)| (rest, Some(index)));
        let (first, len) = rest.split_once(':').unwrap_or((rest, "1"));
        let (temp, assigned) =
            (Temp { first: number(first)?, len: number(len)? }, assigned.map(number::<u8>).transpose()?);
        if temp.first > MOST_VREGS || !temp.is_present() {
            return unknown("virtual register", text);
        }
        while self.code.vregs.len() < temp.first as usize + usize::from(temp.len) {
            self.code.vregs.push(VRegData::new(bank, self.code.vregs.next_key().into()));
        }
        for (vreg, offset) in temp.vregs().zip(0..) {
            let data = &mut self.code.vregs[vreg];
            (data.bank, data.assigned) = (bank, assigned.map(|first| first.wrapping_add(offset)).or(data.assigned));
        }
        Ok(temp)
    }

    fn instr(&mut self, statement: &Statement) -> Result<()> {
        let kind = match (statement.name, statement.argument) {
            ("label", Some(label)) => Kind::Label(label),
            ("address", Some(global)) => Kind::Address(GlobalId::new(global as usize)),
            ("asm", Some(index)) => Kind::Asm(index),
            ("lane", Some(lane)) => Kind::Lane(lane),
            ("barrier", Some(mask)) => Kind::Barrier(Classes::of_mask(mask)),
            ("async_load", None) => Kind::Async(Async::Load),
            ("async_mark", None) => Kind::Async(Async::Mark),
            ("async_wait", Some(marks)) => Kind::Async(Async::Wait(marks as u16)),
            ("group", Some(mask)) => Kind::Group { classes: Classes::of_mask(mask), size: 0, pipeline: 0 },
            (_, Some(label)) => Kind::Branch(label),
            ("copy", None) => Kind::Copy,
            ("marker", None) => Kind::Marker,
            ("call", None) => Kind::Call,
            ("return", None) => Kind::Return,
            (_, None) => Kind::Machine,
        };
        let op = match kind {
            Kind::Machine | Kind::Branch(_) => operation(statement.name)?,
            _ => usual_op(kind, !statement.results.is_empty()),
        };
        let mut instr = Instr::new(kind, op);
        let Instr { dst, src, inst, .. } = &mut instr;
        let sides = [
            (statement.results, &mut dst[..], &mut inst.dst[..]),
            (statement.operands, &mut src[..], &mut inst.src[..]),
        ];
        for (text, temps, operands) in sides {
            for (index, item) in list(text).enumerate() {
                match item.strip_prefix("0x") {
                    _ if index >= temps.len() => return Err("there are too many operands".into()),
                    _ if item.starts_with('%') => temps[index] = self.temp(item)?,
                    Some(digits) => {
                        inst.literal = u32::from_str_radix(digits, 16).or_else(|_| unknown("literal", item))?;
                        operands[index] = Operand::LITERAL;
                    }
                    None => operands[index] = self.operand(item)?,
                }
            }
        }
        statement.attributes.iter().try_for_each(|&(name, value)| set_attribute(&mut instr, name, value))?;
        self.code.instrs.push(instr);
        Ok(())
    }
}

fn set_attribute(instr: &mut Instr, name: &str, value: &str) -> Result<()> {
    let inst = &mut instr.inst;
    match name {
        "op" => inst.op = operation(value)?,
        "imm" => inst.imm = number(value)?,
        "literal" => inst.literal = number(value)?,
        "neg" => inst.neg = number(value)?,
        "abs" => inst.abs = number(value)?,
        "neg_hi" => inst.neg_hi = number(value)?,
        "sext" => inst.sext = number(value)?,
        "op_sel" => inst.op_sel = number(value)?,
        "op_sel_hi" => inst.op_sel_hi = number(value)?,
        "omod" => inst.omod = number(value)?,
        "sdwa" => {
            let [dst, unused, a, b]: [usize; 4] = numbers(value)?;
            let select = |index: usize| Select::ALL.get(index).copied().ok_or("there is no such selection");
            let unused = *Unused::ALL.get(unused).ok_or("there is no such filling")?;
            inst.extension = Extension::Sdwa { dst: select(dst)?, unused, src: [select(a)?, select(b)?] };
        }
        "dpp" => {
            let [control, rows, banks]: [u16; 3] = numbers(value)?;
            inst.extension = Extension::Dpp { control, row_mask: rows as u8, bank_mask: banks as u8 };
        }
        "dpp8" => inst.extension = Extension::Dpp8(numbers(value)?),
        "broadcast" => {
            let [cbsz, abid, blgp] = numbers(value)?;
            inst.extension = Extension::Broadcast { cbsz, abid, blgp };
        }
        "typed" => inst.extension = numbers(value).map(|[format]| Extension::Typed(format))?,
        "image" => {
            let [dmask, dimension, address, modes]: [u8; 4] = numbers(value)?;
            let (dimension, modes) =
                (Dimension::ALL[usize::from(dimension & 7)], ImageModes::from_bits_truncate(modes));
            inst.extension = Extension::Image(Image { dmask, dimension, address, modes });
        }
        "wide" => inst.wide = true,
        "tied" => instr.tied = true,
        "early" => instr.writes_early = true,
        "formats" => {
            let [cbsz, blgp] = numbers(value)?;
            inst.extension = Extension::Scaled { cbsz, blgp, accumulator: Operand::ZERO };
        }
        "late" => instr.writes_late = true,
        "spill" => instr.is_spill = true,
        "whole" => instr.is_whole_wave = true,
        "free" => instr.order = Order::Free,
        "load" => instr.order = Order::Load(Spaces::from_bits_retain(number(value)?)),
        "store" => instr.order = Order::Store(Spaces::from_bits_retain(number(value)?)),
        "alias" => [instr.alias.own, instr.alias.apart] = numbers(value)?,
        "members" if let Kind::Group { size, pipeline, .. } = &mut instr.kind => [*size, *pipeline] = numbers(value)?,
        "joined" => instr.is_joined = true,
        "node" => instr.node = Node::new(number::<u32>(value)? as usize).into(),
        _ => inst.flags |= Flags::from_name(name).map_or_else(|| unknown("attribute of an instruction", name), Ok)?,
    }
    Ok(())
}
