//! Makes a processor's opcode table by asking `llvm-mc` to disassemble every opcode of every format.
//!
//! Each operand field gets its own register number, so the text shows which fields an instruction uses and how wide
//! they are. A modifier is supported if setting its bit changes the text. This file knows the encodings on its own,
//! so that it can run before there is a table.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{facts, mc, names};

/// An operand field: its slot, its first bit, and what the probe puts there.
type Field = (&'static str, u32, u128);

/// The register numbers that the probes use, by slot.
const SLOTS: [(&str, u32); 6] = [("d0", 64), ("d1", 8), ("s0", 16), ("s1", 24), ("s2", 32), ("s3", 40)];
const VGPR: u128 = 256;
/// Follows each probe, as its literal if it needs one, and otherwise as `s_nop 1`.
const FILLER: u32 = 0xbf80_0001;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Generation {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}
use Generation::*;

impl Generation {
    pub fn of(cpu: &str) -> Self {
        let all = [("gfx10", Gfx10), ("gfx11", Gfx11), ("gfx12", Gfx12)];
        all.into_iter().find(|entry| cpu.starts_with(entry.0)).map_or(Gfx9, |entry| entry.1)
    }
}

struct Space {
    format: &'static str,
    words: u32,
    base: u128,
    code_at: u32,
    codes: u128,
    fields: Vec<Field>,
}

fn space(format: &'static str, words: u32, base: u128, code_at: u32, codes: u128, fields: &[Field]) -> Space {
    Space { format, words, base, code_at, codes, fields: fields.to_vec() }
}

fn spaces(cpu: &str) -> Vec<Space> {
    let gfx9 = Generation::of(cpu) == Gfx9;
    let by_encoding = |old: u128, new: u128| if gfx9 { old } else { new };
    let wide = [("d0", 0, 64), ("s0", 32, VGPR + 16), ("s1", 41, VGPR + 24), ("s2", 50, VGPR + 32)];
    let narrow = [("s0", 0, VGPR + 16), ("d0", 17, 64), ("s1", 9, 24)];
    let ds = [("d0", 56, 64), ("s0", 32, 16), ("s1", 40, 24), ("s2", 48, 32), ("imm", 0, 0x123)];
    let [smem, flat, scratch, global, mubuf] = memory_spaces(cpu);
    vec![
        space("sop1", 1, 0xbe80_0000, 8, 256, &[("d0", 16, 64), ("s0", 0, 16)]),
        space("sop2", 1, 0x8000_0000, 23, 96, &[("d0", 16, 64), ("s0", 0, 16), ("s1", 8, 24)]),
        space("sopk", 1, 0xb000_0001, 23, 29, &[("d0", 16, 64)]),
        space("sopc", 1, 0xbf00_0000, 16, 128, &[("s0", 0, 16), ("s1", 8, 24)]),
        space("sopp", 1, 0xbf80_0000, 16, 128, &[("imm", 0, 1)]),
        smem,
        space("vop1", 1, 0x7e00_0000, 9, 256, &narrow[..2]),
        space("vop2", 1, 0, 25, 62, &narrow),
        space("vopc", 1, 0x7c00_0000, 17, 256, &[narrow[0], narrow[2]]),
        space(
            "vop3",
            2,
            by_encoding(0xd000_0000, 0xd400_0000),
            16,
            by_encoding(896, 1024),
            &[&wide[..], &[("d1", 8, 8)]].concat(),
        ),
        space("vop3p", 2, by_encoding(0xd380_0000, 0xcc00_0000) | 1 << 14 | 3 << 59, 16, 128, &wide),
        space("ds", 2, 0xd800_0000, if gfx9 { 17 } else { 18 }, 256, &ds),
        flat,
        scratch,
        global,
        mubuf,
    ]
}

/// Scalar, flat, scratch, global and buffer access. The probes ask for an atomic's old value.
fn memory_spaces(cpu: &str) -> [Space; 5] {
    let generation = Generation::of(cpu);
    if generation == Gfx12 {
        let data = [("d0", 32, 64), ("s0", 64, 16), ("s1", 55, 24)];
        let segment = |format, bits: u128| space(format, 3, 0xec00_0000 | 1 << 52 | bits, 14, 256, &data);
        let mut global = segment("global", 2 << 24 | 124);
        global.fields.push(("s2", 0, 124 ^ 32));
        return [
            space("smem", 2, 0xf400_0000 | 124 << 57, 13, 64, &[("d0", 6, 64), ("s2", 0, 16), ("imm", 32, 1)]),
            segment("flat", 124),
            segment("scratch", 1 << 24 | 32 | 1 << 49),
            global,
            space("mubuf", 3, 0xc400_0000 | 1 << 55, 14, 128, &[("d0", 32, 64), ("s2", 41, 32), ("s3", 0, 40)]),
        ];
    }
    let (null, [number_at, glc_at]) = match generation {
        Gfx9 => (0, [14, 16]),
        Gfx10 => (125, [14, 16]),
        _ => (124, [16, 14]),
    };
    let segment = |format, number: u128, extra: u128| {
        let base = 0xdc00_0000 | number << number_at | 1 << glc_at | extra;
        space(format, 2, base, 18, 128, &[("d0", 56, 64), ("s0", 32, 16), ("s1", 40, 24)])
    };
    // The older processors have one address or the other, and are asked for the vector one.
    let scratch_addresses = match generation {
        Gfx9 if cpu == "gfx90a" => 127 << 48,
        Gfx9 => 32 << 48 | 1 << 13,
        Gfx10 => null << 48,
        _ => 32 << 48 | 1 << 55,
    };
    let (smem, offset_at) = if generation == Gfx9 { (0xc000_0000, 17) } else { (0xf400_0000 | null << 57, 32) };
    let buffer_codes = if generation == Gfx9 { 128 } else { 256 };
    [
        space("smem", 2, smem, 18, 256, &[("d0", 6, 64), ("s2", 0, 16), ("imm", offset_at, 1)]),
        segment("flat", 0, null << 48),
        segment("scratch", 1, scratch_addresses),
        segment("global", 2, 32 << 48),
        space("mubuf", 2, 0xe000_0000, 18, buffer_codes, &[("d0", 40, 64), ("s2", 48, 8), ("s3", 56, 40)]),
    ]
}

/// An opcode, with the probe that showed the most of its operands.
struct Found {
    format: &'static str,
    code: u128,
    bits: u128,
    words: u32,
    text: String,
    /// Registers covered and whether it was written with `.l`, by slot.
    operands: BTreeMap<&'static str, (u32, bool)>,
}

impl Found {
    fn mnemonic(&self) -> &str {
        let word = self.text.split(' ').next().unwrap_or("");
        word.trim_end_matches("_e32").trim_end_matches("_e64")
    }
}

fn bytes(bits: u128, words: u32) -> Vec<u8> {
    [&bits.to_le_bytes()[..4 * words as usize], &FILLER.to_le_bytes()].concat()
}

fn operands(text: &str) -> BTreeMap<&'static str, (u32, bool)> {
    let operand = |word: &str| {
        let range = word.trim_start_matches('|').strip_prefix(['s', 'v', 'a'])?;
        let mut numbers = range.split(|c: char| !c.is_ascii_digit()).filter_map(|digits| digits.parse::<u32>().ok());
        let first = numbers.next().filter(|_| range.starts_with(|c: char| c == '[' || c.is_ascii_digit()))?;
        let last = if range.starts_with('[') { numbers.next()? } else { first };
        Some((SLOTS.iter().find(|slot| slot.1 == first)?.0, (last - first + 1, word.contains(".l"))))
    };
    text.split(' ').skip(1).filter_map(operand).collect()
}

/// Tries each opcode with every subset of the fields, since the disassembler rejects a field that is not used.
fn enumerate(target: mc::Target, space: &Space) -> Result<Vec<Found>> {
    let subsets = 1 << space.fields.len();
    let probe = |code: u128, subset: usize| {
        let fields = space.fields.iter().enumerate().filter(|(index, _)| subset >> index & 1 == 1);
        fields.fold(space.base | code << space.code_at, |bits, (_, field)| bits ^ field.2 << field.1)
    };
    let mut probes: Vec<_> =
        (0..space.codes).flat_map(|code| (0..subsets).map(move |subset| (code, probe(code, subset)))).collect();
    if space.format == "vop3" {
        // A compare that writes only EXEC has it in the destination field.
        probes.extend((0..256).map(|code| (code, probe(code, 0b110) | 126)));
    }
    if space.format == "vop3p" {
        // What is `op_sel_hi` to the others is `abid` to a product, and not all of those have one.
        probes.extend((0..space.codes).map(|code| (code, probe(code, subsets - 1) ^ 1 << 14)));
    }
    if space.format == "global" {
        // A cache instruction has no temporal hint.
        probes.extend((0..space.codes).map(|code| (code, probe(code, 0) & !(1 << 52))).filter(|_| space.words == 3));
    }
    let answers = mc::disassemble(target, &probes.iter().map(|probe| bytes(probe.1, space.words)).collect::<Vec<_>>())?;
    let mut best = BTreeMap::<u128, Found>::new();
    for ((code, bits), answer) in probes.into_iter().zip(answers) {
        let Some(mc::Answer { text, .. }) = answer else { continue };
        let found = Found { format: space.format, code, bits, words: space.words, operands: operands(&text), text };
        let score = |found: &Found| (found.operands.len(), found.text.contains("offset"));
        if best.get(&code).is_none_or(|known| score(&found) > score(known)) {
            best.insert(code, found);
        }
    }
    Ok(best.into_values().filter(|found| !names::is_left_out(found.mnemonic())).collect())
}

/// The variations on a probe that show its modifiers and extensions: a name, the bits and the length.
fn variations(found: &Found, generation: Generation) -> Vec<(String, u128, u32)> {
    let mut all = Vec::new();
    let mut flip =
        |name: &str, bits: u128, words: u32| all.push((name.to_string(), found.bits ^ bits, found.words + words));
    // Replaces the first source with a marker, and adds the word that the marker announces.
    let extend = |marker: u128, word: u128| {
        (((VGPR + 16) ^ marker) << (32 * (found.words - 1))) | (word | 16) << (32 * found.words)
    };
    let dpp = extend(250, 0xff01_5100);
    match found.format {
        "vop1" | "vop2" | "vopc" => {
            let result = if found.format == "vopc" { 0 } else { 6 << 8 };
            let sdwa = extend(249, result | 6 << 16 | if found.format == "vop1" { 0 } else { 6 << 24 });
            flip("dpp", dpp, 1);
            if generation <= Gfx10 {
                flip("sdwa", sdwa, 1);
                flip("sext0", sdwa | 1 << 51, 1);
                flip("sext1", sdwa | 1 << 59, 1);
            }
        }
        "vop3" | "vop3p" => {
            flip("clamp", 1 << 15, 0);
            if generation >= Gfx11 {
                flip("wide_dpp", dpp, 1);
            }
            if found.format == "vop3" {
                flip("omod", 1 << 59, 0);
            }
            (0..3).for_each(|bit| flip(&format!("neg{bit}"), 1 << (61 + bit), 0));
            (0..4).for_each(|bit| flip(&format!("op_sel{bit}"), 1 << (11 + bit), 0));
        }
        "mubuf" if generation <= Gfx10 => flip("to_lds", 1 << 16 | 64 << 40, 0),
        "global" if generation <= Gfx10 => flip("to_lds", 1 << 13 | 64 << 56, 0),
        _ => {}
    }
    all
}

/// One line of the table.
#[derive(Clone, Default)]
struct Line {
    mnemonic: String,
    op: String,
    encodings: Vec<(&'static str, u128)>,
    operands: BTreeMap<&'static str, (u32, bool)>,
    /// Those that differ in waves of 64.
    halved: BTreeMap<&'static str, u32>,
    text: String,
    supports: Vec<String>,
}

/// The table that another is written as changes to.
fn base_of(cpu: &str) -> Option<&'static str> {
    [("gfx9", "gfx942"), ("gfx11", "gfx1100")]
        .into_iter()
        .find_map(|(family, base)| (cpu.starts_with(family) && cpu != base).then_some(base))
}

pub fn table(cpu: &str) -> Result<String> {
    let mut text = format!(
        "# Opcodes of {cpu}. Made by `cargo xtask amdgpu-isa generate`; see docs/internals/amdgpu-processors.md.\n"
    );
    let mut own = lines(cpu)?;
    if let Some(base) = base_of(cpu) {
        let inherited = lines(base)?;
        text += &format!("from {base}\n");
        for line in inherited.iter().filter(|line| !own.contains(line)) {
            text += &format!("without {}\n", line.split(' ').next().unwrap_or_default());
        }
        own.retain(|line| !inherited.contains(line));
    }
    Ok(own.iter().fold(text, |text, line| text + line + "\n"))
}

fn lines(cpu: &str) -> Result<Vec<String>> {
    let (generation, target) = (Generation::of(cpu), mc::Target { cpu, wave_size: None });
    let mut lines = Vec::<Line>::new();
    for space in spaces(cpu) {
        let found = enumerate(target, &space)?;
        let probes: Vec<_> = found.iter().map(|found| variations(found, generation)).collect();
        let inputs: Vec<_> = probes.iter().flatten().map(|(_, bits, words)| bytes(*bits, *words)).collect();
        let mut answers = mc::disassemble(target, &inputs)?.into_iter();
        let in_wide_waves = match generation {
            Gfx9 => Vec::new(),
            _ => {
                let inputs: Vec<_> = found.iter().map(|found| bytes(found.bits, found.words)).collect();
                mc::disassemble(mc::Target { cpu, wave_size: Some(64) }, &inputs)?
            }
        };
        for (place, (found, probes)) in found.iter().zip(probes).enumerate() {
            let mnemonic = found.mnemonic();
            let index = lines.iter().position(|line| line.mnemonic == mnemonic).unwrap_or_else(|| {
                let op = match generation {
                    Gfx9 | Gfx10 => names::from_older(cpu, mnemonic),
                    Gfx11 => mnemonic.to_string(),
                    Gfx12 => names::from_newer(mnemonic),
                };
                lines.push(Line { mnemonic: mnemonic.into(), op, ..Line::default() });
                lines.len() - 1
            });
            let line = &mut lines[index];
            for ((name, ..), answer) in probes.into_iter().zip(&mut answers) {
                let shows = |text: &str| match name.trim_end_matches(char::is_numeric) {
                    "neg" => text.contains('-') || text.contains("neg_lo"),
                    "omod" => text.contains("mul:2"),
                    "op_sel" => {
                        names::has(text, &["op_sel:", "byte_sel:", "index_key:"]) && !found.operands.contains_key("d1")
                    }
                    "to_lds" => text.ends_with(" lds"),
                    word => text.contains(word.trim_start_matches("wide_")),
                };
                if answer.is_some_and(|answer| answer.text.starts_with(mnemonic) && shows(&answer.text)) {
                    line.supports.push(name);
                }
            }
            if line.encodings.is_empty() || !found.operands.is_empty() {
                line.encodings.push((if line.encodings.is_empty() { found.format } else { "e64" }, found.code));
                (line.operands, line.text) = (found.operands.clone(), found.text.clone());
                if let Some(Some(answer)) = in_wide_waves.get(place) {
                    line.halved = operands(&answer.text).into_iter().map(|(slot, width)| (slot, width.0)).collect();
                    line.halved.retain(|slot, dwords| line.operands.get(slot).is_some_and(|own| own.0 > *dwords));
                }
            }
        }
    }
    if generation >= Gfx11 {
        add_dual_codes(target, &mut lines)?;
    }
    let scaled: Vec<_> = lines.iter().filter(|line| line.op.ends_with("f8f6f4")).map(Line::with_scales).collect();
    Ok(lines.iter().chain(&scaled).map(|line| line.render(cpu)).chain(super::uniform::lines(cpu)?).collect())
}

fn add_dual_codes(target: mc::Target, lines: &mut [Line]) -> Result<()> {
    // `v_dual_mov_b32 v0, v0`, paired with each second opcode.
    let probe = |code: u128| bytes(0xc800_0000 | 8 << 22 | code << 17 | 256 | 257 << 32, 2);
    for (code, answer) in mc::disassemble(target, &(0..32).map(probe).collect::<Vec<_>>())?.into_iter().enumerate() {
        let name =
            answer.and_then(|answer| Some(format!("v_{}", answer.text.split(":: v_dual_").nth(1)?.split(' ').next()?)));
        if let Some(line) = lines.iter_mut().find(|line| Some(&line.mnemonic) == name.as_ref()) {
            line.encodings.push(("dual", code as u128));
        }
    }
    Ok(())
}

impl Line {
    /// The product that follows two words with its scales. The table adds 128 to its opcode.
    fn with_scales(&self) -> Self {
        let mut line = self.clone();
        line.op = line.op.replace("mfma", "mfma_scale");
        line.mnemonic = line.op.clone();
        line.encodings[0].1 += 128;
        line
    }

    fn render(&self, cpu: &str) -> String {
        let mut items = vec![self.mnemonic.clone()];
        if self.op != self.mnemonic {
            items.push(format!("op={}", self.op));
        }
        let is_matrix = self.op.contains("mfma");
        items
            .extend(self.encodings.iter().map(|(key, code)| format!("{}={code}", if is_matrix { "mai" } else { key })));
        let mut slots = BTreeMap::new();
        let traits = match self.encodings[0].0 {
            format if format.starts_with("sop") => self.scalar_alu(format, &mut slots),
            format if format.starts_with("vop") => self.vector_alu(Generation::of(cpu), &mut slots),
            format => self.memory(Generation::of(cpu), format, &mut slots),
        };
        items.extend(slots.iter().map(|(&slot, &(class, ty, dwords))| match class {
            "mask" => format!("{slot}=mask"),
            // The lanes of a wave share out a matrix.
            _ if let Some(fewer) = self.halved.get(slot) => format!("{slot}={class}:{ty}:{dwords}/{fewer}"),
            _ => format!("{slot}={class}:{ty}:{dwords}"),
        }));
        items.extend(traits);
        items.extend(names::is_tied(&self.op).then(|| "tied".into()));
        items.extend(facts::items(cpu, &self.op));
        items.join(" ")
    }

    /// `fmamk` has its literal between its two other sources.
    fn around_literal(&self, slot: &'static str) -> &'static str {
        if slot == "s1" && self.op.contains("mk_") { "s2" } else { slot }
    }

    fn add_literal(&self, slots: &mut Slots) {
        if names::has(&self.op, &["mk_", "ak_"]) {
            slots.insert(if self.op.contains("mk_") { "s1" } else { "s2" }, ("literal", slots["s0"].1, 1));
        }
    }

    fn scalar_alu(&self, format: &str, slots: &mut Slots) -> Vec<String> {
        let name = self.op.as_str();
        for (&slot, &(dwords, _)) in &self.operands {
            let only_read = ["s_cmpk", "s_setreg", "s_waitcnt"].iter().any(|prefix| name.starts_with(prefix));
            let register =
                slot == "d0" || ["s_setpc", "s_rfe_b64", "s_movrels"].iter().any(|prefix| name.starts_with(prefix));
            let slot = if only_read { "s0" } else { self.around_literal(slot) };
            slots.insert(
                slot,
                (if register { "sgpr" } else { "scalar" }, names::operand_type(name, slot, dwords), dwords),
            );
        }
        if name == "s_setreg_imm32_b32" {
            slots.insert("s0", ("literal", "b32", 1));
        }
        self.add_literal(slots);
        let written = self.text.split_once(' ').map_or(0, |(_, rest)| rest.split(", ").count());
        let has_immediate = written > self.operands.len() && !name.starts_with("s_fma") || name == "s_endpgm";
        has_immediate.then(|| format!("imm={}", names::scalar_immediate(name, format))).into_iter().collect()
    }

    fn vector_alu(&self, generation: Generation, slots: &mut Slots) -> Vec<String> {
        let (name, gfx9) = (self.op.as_str(), generation == Gfx9);
        let mut halves = 0;
        // gfx12's text does not show these with `.l`.
        let is_half = |slot| name.contains("cvt_pk_f32") && slot == "s0" || name.contains("v_align") && slot == "s2";
        for (&slot, &(dwords, half)) in &self.operands {
            let class = names::vector_class(name, slot, dwords).unwrap_or("any");
            let ty = match names::operand_type(name, slot, dwords) {
                "b32" if half || generation == Gfx12 && is_half(slot) => "b16",
                ty => ty,
            };
            let slot = self.around_literal(slot);
            halves |= u8::from(half) << ["s0", "s1", "s2", "d0"].iter().position(|known| *known == slot).unwrap_or(7);
            slots.insert(slot, (class, ty, dwords));
        }
        self.add_literal(slots);
        if name.contains("mfma_scale") {
            slots.extend(["s2", "s3"].map(|slot| (slot, ("vgpr", "b32", 1))));
            return vec!["op_sel=11".into()];
        }
        let supports = |word: &str| self.supports.iter().any(|known| known == word);
        let words = ["sdwa", "dpp", "wide_dpp", "clamp", "omod"].into_iter().filter(|word| supports(word));
        let mut traits: Vec<_> = words.chain(name.contains("fma_mix").then_some("mix")).map(String::from).collect();
        for key in ["neg", "sext", "op_sel"] {
            let mut mask = (0..4).fold(0, |mask, bit| mask | u8::from(supports(&format!("{key}{bit}"))) << bit);
            if key == "op_sel" && !gfx9 && halves != 0 {
                mask = halves;
            }
            // The disassembler shows these bits, but the manual and the assembler rule them out.
            if key == "op_sel" && gfx9 && name.starts_with("v_dot") {
                mask = 0;
            }
            if key == "op_sel" && generation == Gfx12 && name.contains("v_align") {
                mask = 0;
            }
            // By the manual, its addend ignores the modifiers.
            if key == "neg" && gfx9 && name == "v_dot2_f32_bf16" {
                mask &= 3;
            }
            // Waves of 64 have twice the indices in a register.
            if key == "op_sel" && name.contains("swmmac") {
                traits.push(format!(
                    "op_sel={}",
                    if name.contains("x64_") {
                        "0/1"
                    } else if name.contains("iu4") {
                        "1"
                    } else {
                        "1/11"
                    }
                ));
                continue;
            }
            traits.extend((mask != 0).then(|| format!("{key}={mask:b}")));
        }
        traits.extend(name.contains("bitop3").then(|| "imm=truth_table".into()));
        traits
    }

    fn memory(&self, generation: Generation, format: &str, slots: &mut Slots) -> Vec<String> {
        let name = self.op.as_str();
        let stores = name.contains("_store_");
        let atomic = name.contains("atomic")
            || format == "ds" && !stores && self.operands.contains_key("s1") && !name.contains("permute");
        let data = if format == "smem" { "sgpr" } else { "vector" };
        for (&slot, &(dwords, _)) in &self.operands {
            let (class, dwords) = match (slot, format) {
                ("s0", "global") => ("vgpr", 2),
                ("s0", _) => ("vgpr", dwords),
                ("s2", _) if format != "ds" => ("sgpr", dwords),
                ("s3", _) if generation == Gfx12 => ("sgpr", dwords),
                ("s3", _) => ("scalar", dwords),
                _ => (data, dwords),
            };
            slots.insert(slot, (class, "b32", dwords));
        }
        if format == "scratch" {
            slots.insert("s2", ("sgpr", "b32", 1));
        }
        if matches!(format, "smem" | "mubuf") {
            // One field holds both what goes to memory and what comes back.
            if let Some((class, ty, dwords)) = slots.get("d0").copied().filter(|_| stores || atomic) {
                slots.insert("s1", (class, ty, dwords));
                slots.remove("d0");
                slots.extend(
                    atomic.then_some(("d0", (class, ty, if name.contains("cmpswap") { dwords / 2 } else { dwords }))),
                );
            }
            if slots.contains_key("s2") {
                let (slot, class) = if format == "smem" { ("s3", "sgpr") } else { ("s0", "vgpr") };
                slots.insert(slot, (class, "b32", 1));
            }
        }
        let immediate = match name {
            _ if slots.is_empty() || name.contains("s_mem") => None,
            "ds_swizzle_b32" => Some("imm=swizzle"),
            _ if name.contains("2addr") => Some("imm=offset_pair"),
            _ => Some("imm=offset"),
        };
        let to_lds = self.supports.iter().any(|word| word == "to_lds");
        let traits = [(name.contains("_load_"), "load"), (stores, "store"), (atomic, "atomic"), (to_lds, "to_lds")];
        immediate
            .into_iter()
            .chain(traits.iter().filter(|entry| entry.0).map(|entry| entry.1))
            .map(String::from)
            .collect()
    }
}

/// Class, type and width, by slot.
type Slots = BTreeMap<&'static str, (&'static str, &'static str, u32)>;
