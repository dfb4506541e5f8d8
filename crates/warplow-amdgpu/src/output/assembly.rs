//! Assembly text, which `llvm-mc` turns into the same code, descriptors and metadata as the object holds.
//!
//! Instructions are printed by decoding the finished words, so the two forms cannot drift apart.

use super::symbols::{Binding, Definition, Section, Symbols};
use super::{Contents, target_id};
use crate::finish::{FunctionCode, disassemble};
use crate::processor::Padding;
use cranelift_entity::EntityRef;
use std::io::Write;
use warplow_amdgpu_isa::{Immediate, Isa};
use warplow_codegen::Initializer;
use warplow_ir::{Error, GlobalId, Lines, Location, Result};

/// Writing to a vector cannot fail.
macro_rules! put {
    ($printer:expr, $($format:tt)*) => { _ = write!($printer.out, $($format)*) };
}

struct Printer<'a> {
    isa: Isa,
    padding: Padding,
    symbols: &'a Symbols<'a>,
    lines: &'a Lines,
    out: Vec<u8>,
}

pub(super) fn print(contents: &Contents) -> Result<Vec<u8>> {
    let symbols = &contents.symbols;
    let (isa, padding) = (contents.config.isa(), contents.config.processor.padding);
    let mut printer = Printer { isa, padding, symbols, lines: contents.lines, out: Vec::new() };
    put!(printer, "\t.amdgcn_target \"{}\"\n", target_id(contents.config));
    put!(printer, "\t.amdhsa_code_object_version {}\n\t.text\n", contents.version);
    for (id, file) in contents.lines.files() {
        put!(printer, "\t.file {} \"{}\"\n", id.index() + 1, file.escaped_path());
    }
    for (id, symbol) in symbols.all.iter().filter(|(_, symbol)| !matches!(symbol.definition, Definition::Absent)) {
        if symbol.name.contains(&b'\n') {
            let name = symbol.display_name();
            return Err(Error::at(symbol.pos, format!("assembly cannot spell the name `{}`", name.escape_debug())));
        }
        if symbols.is_undefined(id) {
            printer.declare(id);
        }
    }
    for &id in &symbols.in_order {
        if let Definition::Code(code) = symbols.all[id].definition {
            printer.function(id, code).map_err(|error| Error::at(symbols.all[id].pos, error.to_string()))?;
        }
    }
    if symbols.all.values().all(|symbol| symbol.text_section.is_none()) {
        printer.pad();
    }

    for descriptor in &contents.descriptors {
        put!(printer, "\n\t.section .rodata\n\t.p2align 6\n");
        printer.line("\t.amdhsa_kernel ", descriptor.kernel, "");
        descriptor.directives.iter().for_each(|(name, value)| put!(printer, "\t\t.amdhsa_{name} {value}\n"));
        put!(printer, "\t.end_amdhsa_kernel\n");
    }
    for (id, symbol) in &symbols.all {
        match symbol.definition {
            Definition::Data(section, ref data) => printer.variable(id, section, data),
            Definition::Common => {
                printer.declare(id);
                printer.line("\t.comm ", id, &format!(", {}, {}", symbol.size, symbol.align));
            }
            Definition::Alias(target, offset) => {
                printer.declare(id);
                put!(printer, "\t.set ");
                printer.name(id);
                printer.line(", ", target, &format!("{offset:+}"));
            }
            _ => {}
        }
    }
    let mut yaml = String::new();
    contents.metadata.write_yaml(0, &mut yaml);
    put!(printer, "\n\t.amdgpu_metadata\n---{yaml}\n...\n\t.end_amdgpu_metadata\n");
    Ok(printer.out)
}

impl Printer<'_> {
    /// Only a name that starts with an underscore is sure not to be a register or a keyword of the assembler.
    fn name(&mut self, id: GlobalId) {
        let name = &self.symbols.all[id].name;
        if name.starts_with(b"_") && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte)) {
            return self.out.extend(name.iter());
        }
        self.quoted(name);
    }

    fn quoted(&mut self, name: &[u8]) {
        self.out.push(b'"');
        for &byte in name {
            self.out.extend(matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
        }
        self.out.push(b'"');
    }

    fn pad(&mut self) {
        let Padding { word, line_bytes, words } = self.padding;
        put!(self, "\n\t.p2alignl {}, {word:#x}\n\t.fill {words}, 4, {word:#x}\n", line_bytes.ilog2());
    }

    fn line(&mut self, before: &str, id: GlobalId, after: &str) {
        put!(self, "{before}");
        self.name(id);
        put!(self, "{after}\n");
    }

    fn declare(&mut self, id: GlobalId) {
        let (symbol, is_defined) = (&self.symbols.all[id], !self.symbols.is_undefined(id));
        if symbol.binding != Binding::Local {
            self.line(if symbol.binding == Binding::Weak { "\t.weak " } else { "\t.globl " }, id, "");
            if symbol.is_hidden || is_defined {
                self.line(if symbol.is_hidden { "\t.hidden " } else { "\t.protected " }, id, "");
            }
        }
        if is_defined {
            self.line("\t.type ", id, if self.symbols.is_function(id) { ",@function" } else { ",@object" });
        }
    }

    fn function(&mut self, id: GlobalId, code: &FunctionCode) -> std::result::Result<(), warplow_amdgpu_isa::Error> {
        let (isa, number, section) = (self.isa, id.index(), &self.symbols.all[id].text_section);
        if let Some(name) = section {
            put!(self, "\n\t.section ");
            self.quoted(name);
            put!(self, ", \"ax\"");
        }
        put!(self, "\n\t.p2alignl {}, {:#x}\n", self.symbols.all[id].align.ilog2(), Padding::S_NOP);
        self.declare(id);
        self.line("", id, ":");
        let instructions = disassemble(isa, &code.words)?;
        let branch_target = |end: u32, inst: &warplow_amdgpu_isa::Inst| {
            let is_branch = isa.row(inst.op).is_some_and(|row| row.imm == Immediate::Branch);
            is_branch.then(|| end.wrapping_add_signed((inst.imm as i16).into()))
        };
        let mut labels: Vec<_> =
            instructions.iter().filter_map(|(words, bundle)| branch_target(words.end, &bundle.first)).collect();
        labels.sort_unstable();
        labels.dedup();
        let (mut placed, mut references) = ((0..).zip(&labels).peekable(), code.references.iter().peekable());
        let (mut lines, mut cursor) = (code.lines.iter().peekable(), self.lines.cursor());
        for (words, bundle) in &instructions {
            if let Some((label, _)) = placed.next_if(|(_, word)| **word == words.start) {
                put!(self, ".LBB{number}_{label}:\n");
            }
            if let Some(frames) = lines.next_if(|line| line.0 <= words.start).and_then(|line| cursor.change_at(line.1))
            {
                let Location { file, line, column, .. } = frames.own;
                put!(self, "\t.loc {} {line} {column}\n", file.index() + 1);
            }
            put!(self, "\t{}", isa.print(bundle));
            if let Some(target) = branch_target(words.end, &bundle.first) {
                self.drop_last_operand();
                put!(self, ".LBB{number}_{}", labels.partition_point(|word| *word < target));
            } else if let Some(reference) = references.next_if(|reference| words.contains(&reference.word)) {
                self.drop_last_operand();
                self.name(reference.global);
                let kind = if self.symbols.is_undefined(reference.global) { "gotpcrel32" } else { "rel32" };
                put!(self, "@{kind}@{}+{}", if reference.high { "hi" } else { "lo" }, reference.addend);
            }
            self.out.push(b'\n');
        }
        placed.for_each(|(label, _)| put!(self, ".LBB{number}_{label}:\n"));
        put!(self, ".Lend{number}:\n\t.size ");
        self.name(id);
        self.line(&format!(", .Lend{number}-"), id, "");
        if section.is_some() {
            self.pad();
        }
        Ok(())
    }

    fn drop_last_operand(&mut self) {
        self.out.truncate(self.out.iter().rposition(|&byte| byte == b' ').map_or(0, |space| space + 1));
    }

    fn variable(&mut self, id: GlobalId, section: Section, data: &Initializer) {
        let symbol = &self.symbols.all[id];
        let flags = if section == Section::Rodata { "a" } else { "aw" };
        match symbol.section_name.map(String::from_utf8_lossy) {
            Some(name) => put!(self, "\n\t.section \"{name}\", \"{flags}\"\n"),
            None => put!(self, "\n\t.section {}\n", section.name()),
        }
        put!(self, "\t.p2align {}\n", symbol.align.ilog2());
        self.declare(id);
        self.line("", id, ":");
        let mut done = 0;
        for address in &data.relocations {
            self.bytes(&data.bytes, done, address.offset);
            self.line("\t.quad ", address.global, &format!("{:+}", address.addend));
            done = address.offset + 8;
        }
        self.bytes(&data.bytes, done, symbol.size.max(1).next_multiple_of(4));
        self.line("\t.size ", id, &format!(", {}", symbol.size));
    }

    /// A part of a variable, whose bytes past the end of `bytes` are zero.
    fn bytes(&mut self, bytes: &[u8], start: u64, end: u64) {
        let stored = &bytes[bytes.len().min(start as usize)..bytes.len().min(end as usize)];
        for line in stored.chunks(16) {
            line.iter()
                .enumerate()
                .for_each(|(at, byte)| put!(self, "{}{byte}", if at == 0 { "\t.byte " } else { ", " }));
            self.out.push(b'\n');
        }
        if end - start > stored.len() as u64 {
            put!(self, "\t.zero {}\n", end - start - stored.len() as u64);
        }
    }
}
