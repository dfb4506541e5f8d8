//! A function as one run of entries, cut into regions at the labels that branches go to.
//!
//! A region is entered at its top and may be left anywhere. Inline assembly is laid out like other code, with its
//! branches turned into labels, so every pass sees through it.

use super::dual::shares_parity;
use super::encode::{prelude, read_program_counter};
use super::entry::{Entry, Role, Span};
use crate::code::{Async, instruction, is_long_shift};
use crate::counters::Wait;
use crate::linkage::is_defined;
use crate::processor::{Config, Errata};
use crate::program::{Item, Program};
use std::fmt::Write;
use std::ops::Range;
use warplow_amdgpu_isa::{Bundle, Error, Extension, Immediate, Inst, Isa, Op, Operand, Row, Select, Unused};
use warplow_ir::{GlobalId, Module, Pos};

#[derive(Clone, Copy, PartialEq)]
enum LabelState {
    Unused,
    Wanted,
    Region(u32),
}

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<Entry>,
    /// The second halves of VOPD pairs.
    pub partners: Vec<Inst>,
    /// The entries at which the place in the source changes.
    pub lines: Vec<(u32, Pos)>,
    /// If the program is recorded, the first entry of each item.
    pub item_starts: Vec<u32>,
    pub has_assembly: bool,
    /// The first entry of each region.
    starts: Vec<u32>,
    labels: Vec<LabelState>,
    /// The waits met since the last entry.
    asked: Option<Wait>,
    /// The next load into LDS is asynchronous.
    expects_async_load: bool,
    /// The next entry need not wait for any.
    next_is_apart: bool,
}

#[inline(always)]
pub fn row(isa: Isa, op: Op) -> Result<&'static Row, String> {
    isa.row(op).ok_or_else(|| missing(op))
}

#[cold]
fn missing(op: Op) -> String {
    Error::NotOnProcessor(op).to_string()
}

impl Listing {
    pub fn region_count(&self) -> usize {
        self.starts.len()
    }

    pub fn region(&self, index: usize) -> Range<usize> {
        self.starts[index] as usize..self.starts.get(index + 1).map_or(self.entries.len(), |&end| end as usize)
    }

    pub fn lay_out(&mut self, config: &Config, module: &Module, program: &Program) -> Result<(), String> {
        let isa = config.isa();
        self.entries.clear();
        self.entries.reserve(program.items.len());
        self.partners.clear();
        self.lines.clear();
        self.item_starts.clear();
        self.starts.clear();
        self.starts.push(0);
        self.labels.clear();
        self.labels.resize(program.label_count as usize, LabelState::Unused);
        (self.asked, self.has_assembly, self.expects_async_load) = (None, false, false);

        let items = &program.items;
        let goes_to_next = |index: usize, target: u32| {
            let mut labels = items[index + 1..].iter().take_while(|item| matches!(item, Item::Label(_)));
            labels.any(|item| matches!(item, Item::Label(label) if *label == target))
        };
        for (index, item) in items.iter().enumerate() {
            if let Item::Branch(_, label) = *item
                && !goes_to_next(index, label)
            {
                *self.labels.get_mut(label as usize).ok_or("a branch goes to an unknown label")? = LabelState::Wanted;
            }
        }
        // The first region is never a branch's target, so what a function does on entry is not repeated.
        self.asked = Some(Wait::NONE);
        let (mut positions, mut lines) = (&program.positions[..], module.lines.cursor());
        for (index, item) in items.iter().enumerate() {
            while let [(first, pos), ref rest @ ..] = *positions
                && first as usize <= index
            {
                self.lines.extend(lines.change_at(pos).map(|_| (self.entries.len() as u32, pos)));
                positions = rest;
            }
            if !program.recorded.is_empty() {
                self.item_starts.push(self.entries.len() as u32);
            }
            match *item {
                Item::Label(label) => self.place(isa, label)?,
                Item::Inst(inst) => match Wait::of(isa, &inst) {
                    Some(wait) => self.asked = Some(self.asked.map_or(wait, |asked| asked.and(wait))),
                    None if is_long_shift(inst.op) => {
                        let inst = self.reliable_form(config, inst)?;
                        self.push(isa, inst, Role::Plain)?
                    }
                    None if inst.op == Op::SGetpcB64 => self.program_counter(config, inst.dst[0])?,
                    None => self.push(isa, inst, Role::Plain)?,
                },
                Item::Pair(ref pair) => self.bundle(isa, pair, Role::Plain)?,
                Item::Branch(_, label) if goes_to_next(index, label) => {}
                Item::Branch(op, label) => self.push(isa, row(isa, op)?.inst(&[], &[]), Role::Branch(label))?,
                Item::Address(pairs, global) => {
                    self.address(config, pairs, global, is_defined(&module.globals[global]))?
                }
                Item::Asm(ref bundles) => self.assembly(config, bundles)?,
                Item::Async(step) => self.asynchronous(isa, step)?,
            }
        }
        for entry in &mut self.entries {
            if let Role::Branch(target) = &mut entry.role {
                let LabelState::Region(region) = self.labels[*target as usize] else {
                    return Err("a branch goes to a label that is not placed".into());
                };
                *target = region;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn push(&mut self, isa: Isa, inst: Inst, role: Role) -> Result<(), String> {
        let row = row(isa, inst.op)?;
        let asked = self.asked.take().unwrap_or(Wait::NONE);
        self.entries.push(Entry { asked, ..Entry::new(inst, row, role) });
        if std::mem::take(&mut self.next_is_apart)
            && let Some(read) = self.entries.last_mut().filter(|entry| entry.reads[Entry::UNNAMED] == Span::LDS)
        {
            read.reads[Entry::UNNAMED] = Span::NONE;
        }
        if self.expects_async_load
            && let Some(load) = self.entries.last_mut().filter(|entry| entry.loads_into_lds())
        {
            (load.writes[0], self.expects_async_load) = (Span::UNMARKED, false);
        }
        Ok(())
    }

    fn asynchronous(&mut self, isa: Isa, step: Async) -> Result<(), String> {
        let nop = row(isa, Op::SNop)?;
        let mut entry = Entry::new(nop.inst(&[], &[]), nop, Role::Empty);
        match step {
            Async::Load => self.expects_async_load = true,
            Async::Apart => self.next_is_apart = true,
            Async::Mark => entry.writes[0] = Span::ASYNC,
            Async::Wait(marks) => {
                let start = Span::UNMARKED.end.saturating_add(marks).min(Span::ASYNC.end - 1);
                entry.reads[Entry::UNNAMED] = Span { start, ..Span::ASYNC };
                (entry.touched, entry.asked) = (u64::MAX, self.asked.take().unwrap_or(Wait::NONE));
            }
        }
        self.entries.extend(matches!(step, Async::Mark | Async::Wait(_)).then_some(entry));
        Ok(())
    }

    fn bundle(&mut self, isa: Isa, bundle: &Bundle, role: Role) -> Result<(), String> {
        let Some(second) = bundle.second else { return self.push(isa, bundle.first, role) };
        self.push(isa, bundle.first, Role::Pair(self.partners.len() as u32))?;
        self.partners.push(second);
        let second = Entry::new(second, row(isa, second.op)?, Role::Plain);
        self.entries.last_mut().into_iter().for_each(|first| first.absorb(&second));
        Ok(())
    }

    /// An instruction in a form that the processor gets right, after any entry that this needs.
    fn reliable_form(&mut self, config: &Config, mut inst: Inst) -> Result<Inst, String> {
        let ([result, _], [first, second, ..]) = (inst.dst, inst.src);
        match inst.op {
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8
                if config.has(Errata::FP8_CONVERSION) && inst.extension == Extension::None =>
            {
                let src = [Select::Byte0, Select::Dword];
                let extension = Extension::Sdwa { dst: Select::Dword, unused: Unused::Pad, src };
                let selecting = Inst { extension, wide: false, ..inst };
                inst = if config.isa().encode(&selecting).is_ok() { selecting } else { inst };
            }
            // A wave is given its registers eight at a time. An amount in what may be its last goes through the
            // result's first, which lowering has kept apart from the value.
            op if is_long_shift(op)
                && config.has(Errata::SHIFT_AMOUNT_IN_LAST_REGISTER)
                && first.is_vgpr()
                && first.index() % 8 == 7
                && result != second =>
            {
                self.push(config.isa(), instruction(Op::VMovB32, &[result], &[first]), Role::Plain)?;
                inst.src[0] = result;
            }
            _ => {}
        }
        Ok(inst)
    }

    fn place(&mut self, isa: Isa, label: u32) -> Result<(), String> {
        if self.labels.get(label as usize) != Some(&LabelState::Wanted) {
            return Ok(());
        }
        if self.asked.is_some() {
            self.push(isa, row(isa, Op::SNop)?.inst(&[], &[]), Role::Empty)?;
        }
        if self.starts.last() != Some(&(self.entries.len() as u32)) {
            self.starts.push(self.entries.len() as u32);
        }
        self.labels[label as usize] = LabelState::Region(self.starts.len() as u32 - 1);
        Ok(())
    }

    fn program_counter(&mut self, config: &Config, pair: Operand) -> Result<(), String> {
        read_program_counter(config, pair).try_for_each(|inst| self.push(config.isa(), inst, Role::Plain))
    }

    fn address(
        &mut self,
        config: &Config,
        [result, spare]: [Operand; 2],
        global: GlobalId,
        is_defined: bool,
    ) -> Result<(), String> {
        let pair = if is_defined || spare == Operand::NONE { result } else { spare };
        let isa = config.isa();
        self.program_counter(config, pair)?;
        for (op, half, high) in [(Op::SAddU32, pair, false), (Op::SAddcU32, pair.plus(1), true)] {
            self.push(isa, row(isa, op)?.inst(&[half], &[half, Operand::LITERAL]), Role::Reference { global, high })?;
        }
        if !is_defined {
            let load = row(isa, Op::SLoadB64)?.inst(&[result], &[Operand::NONE, Operand::NONE, pair]);
            self.push(isa, load, Role::Plain)?;
        }
        Ok(())
    }

    fn assembly(&mut self, config: &Config, bundles: &[Bundle]) -> Result<(), String> {
        let isa = config.isa();
        self.has_assembly = true;
        // Each instruction, and the end, gets a label and its offset in words.
        let first_label = self.labels.len() as u32;
        self.labels.resize(self.labels.len() + bundles.len() + 1, LabelState::Unused);
        let mut offsets = vec![0];
        for (index, bundle) in bundles.iter().enumerate() {
            let encoded = isa.encode_bundle(bundle).map_err(|error| error.to_string())?;
            offsets.push(offsets[index] + encoded.words().len() as i64);
        }
        let mut roles = Vec::with_capacity(bundles.len());
        for (bundle, next) in bundles.iter().zip(&offsets[1..]) {
            roles.push(if row(isa, bundle.first.op)?.imm == Immediate::Branch {
                let target = offsets.binary_search(&(next + i64::from(bundle.first.imm as i16)));
                let label = first_label + target.or(Err("inline assembly branches out of itself"))? as u32;
                self.labels[label as usize] = LabelState::Wanted;
                Role::Branch(label)
            } else {
                Role::Verbatim
            });
        }
        let mut knows_its_address = false;
        for ((label, bundle), role) in (first_label..).zip(bundles).zip(roles) {
            self.place(isa, label)?;
            let first = if knows_its_address { bundle.first } else { self.reliable_form(config, bundle.first)? };
            self.bundle(isa, &Bundle { first, ..*bundle }, role)?;
            let Some(entry) = self.entries.last_mut() else { continue };
            entry.lacks_interlock = config.has(Errata::DUAL_ISSUE_PARITY)
                && bundle.second.is_some_and(|second| shares_parity(&first, &second));
            entry.glued = knows_its_address;
            knows_its_address |= bundle.first.op == Op::SGetpcB64;
        }
        self.place(isa, first_label + bundles.len() as u32)
    }

    pub fn dump(&self, isa: Isa) -> String {
        let mut text = String::new();
        for region in 0..self.region_count() {
            _ = writeln!(text, "region{region}:");
            for entry in &self.entries[self.region(region)] {
                _ = prelude(isa, entry, |inst| {
                    _ = writeln!(text, "  + {}", isa.print(&inst.into()));
                    Ok(())
                });
                let second =
                    if let Role::Pair(index) = entry.role { Some(self.partners[index as usize]) } else { None };
                let first = if entry.role == Role::Plain { isa.shortest(entry.inst) } else { entry.inst };
                _ = match entry.role {
                    Role::Empty => Ok(()),
                    Role::Branch(target) => writeln!(text, "    {} region{target}", first.op.name()),
                    _ => writeln!(text, "    {}", isa.print(&Bundle { first, second })),
                };
            }
        }
        text
    }
}
