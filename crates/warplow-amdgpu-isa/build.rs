//! Compiles `tables/*.txt` to static data: the `Op` enum, the distinct rows, and each table's indices into them.
//!
//! The output holds no pointers (names are ranges of one string), so loading it needs no relocations.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::{env, fs, path::Path};

/// Each table, with the sizes that its waves can have.
const TABLES: [(&str, &[u32]); 8] = [
    ("gfx90a", &[64]),
    ("gfx942", &[64]),
    ("gfx950", &[64]),
    ("gfx9-4-generic", &[64]),
    ("gfx1030", &[32, 64]),
    ("gfx1100", &[32, 64]),
    ("gfx1150", &[32, 64]),
    ("gfx1200", &[32, 64]),
];
const FORMATS: [&str; 18] = [
    "sop1", "sop2", "sopk", "sopc", "sopp", "smem", "vop1", "vop2", "vopc", "vop3", "vop3p", "mai", "ds", "flat",
    "scratch", "global", "mubuf", "mimg",
];

/// One line of a table: a mnemonic, then words and `key=value` pairs.
struct Line<'a> {
    mnemonic: &'a str,
    items: BTreeMap<&'a str, &'a str>,
}

impl<'a> Line<'a> {
    fn parse(text: &'a str) -> Self {
        let mut words = text.split_whitespace();
        let mnemonic = words.next().expect("a mnemonic");
        Line { mnemonic, items: words.map(|word| word.split_once('=').unwrap_or((word, ""))).collect() }
    }

    fn op(&self) -> &'a str {
        self.items.get("op").unwrap_or(&self.mnemonic)
    }

    fn number(&self, key: &str) -> Option<u16> {
        self.items.get(key).map(|value| value.parse().expect("a number"))
    }

    fn encoding(&self) -> (&'static str, u16) {
        FORMATS.iter().find_map(|format| Some((*format, self.number(format)?))).expect("a format")
    }

    fn slots(&self, keys: &[&str], wave: u32) -> String {
        let slot = |key| {
            let Some(text) = self.items.get(key) else { return "Slot::ABSENT".to_string() };
            let text = if *text == "mask" { format!("mask:b{wave}:{}", wave / 32) } else { text.to_string() };
            let [class, ty, dwords] = text.split(':').collect::<Vec<_>>()[..] else { panic!("bad operand {text}") };
            let dwords = in_waves_of(dwords, wave);
            format!("Slot {{ class: Class::{}, ty: Type::{}, dwords: {dwords} }}", camel(class), camel(ty))
        };
        keys.iter().map(slot).collect::<Vec<_>>().join(", ")
    }

    fn pipeline(&self) -> String {
        let by_format = match self.encoding().0 {
            "smem" => "scalar_memory",
            "ds" => "lds",
            "flat" => "flat",
            "scratch" | "global" | "mubuf" | "mimg" => "vector_memory",
            format if format.starts_with("sop") => "scalar",
            _ => "vector",
        };
        let name = camel(self.items.get("pipeline").unwrap_or(&by_format));
        match self.number("passes") {
            Some(passes) => format!("Matrix {{ unit: MatrixUnit::{name}, passes: {passes} }}"),
            None => name,
        }
    }

    fn implicit(&self, key: &str) -> String {
        let registers = self.items.get(key).into_iter().flat_map(|list| list.split(','));
        registers
            .fold("Implicit::empty()".into(), |set, name| format!("{set}.union(Implicit::{})", name.to_uppercase()))
    }

    fn row(&self, name: &str, wave: u32) -> String {
        let (format, code) = self.encoding();
        let traits: String = (self.items.iter().filter(|(_, value)| value.is_empty()))
            .map(|(word, _)| format!(".union(Traits::{})", word.to_uppercase()))
            .collect();
        let bits = |text| u8::from_str_radix(in_waves_of(text, wave), 2).expect("a bit mask");
        let mask = |key| self.items.get(key).map_or(0, |text| bits(text));
        format!(
            "Row {{ op: Op::{}, name: {name}, format: Format::{}, code: {code}, vop3_code: {:?}, dual_code: {:?}, \
             dst: [{}], src: [{}], imm: Immediate::{}, traits: Traits::empty(){traits}, \
             pipeline: Pipeline::{}, reads: {}, writes: {}, \
             neg: {}, sext: {}, op_sel: {} }}",
            camel(self.op()),
            camel(format),
            self.number("e64"),
            // Only waves of 32 issue two instructions at once.
            self.number("dual").filter(|_| wave == 32),
            self.slots(&["d0", "d1"], wave),
            self.slots(&["s0", "s1", "s2", "s3"], wave),
            camel(self.items.get("imm").unwrap_or(&"none")),
            self.pipeline(),
            self.implicit("reads"),
            self.implicit("writes"),
            mask("neg"),
            mask("sext"),
            mask("op_sel"),
        )
    }
}

/// `8/4` is 8 in waves of 32, and 4 in waves of 64.
fn in_waves_of(text: &str, wave: u32) -> &str {
    text.split_once('/').map_or(text, |both| if wave == 32 { both.0 } else { both.1 })
}

fn camel(name: &str) -> String {
    name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn array(out: &mut String, name: &str, ty: &str, items: impl IntoIterator<Item = String>) {
    let items: Vec<_> = items.into_iter().collect();
    writeln!(out, "pub(crate) static {name}: [{ty}; {}] = [\n{}\n];", items.len(), items.join(",\n")).unwrap();
}

/// A table may start `from` another, and be `without` some of its lines.
fn read_table<'a>(texts: &'a [String], text: &'a str) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        match line.split_once(' ') {
            Some(("from", base)) => {
                lines = read_table(texts, &texts[TABLES.iter().position(|table| table.0 == base).expect("a table")])
            }
            Some(("without", mnemonic)) => lines.retain(|line| line.mnemonic != mnemonic),
            _ => lines.push(Line::parse(line)),
        }
    }
    lines
}

fn main() {
    println!("cargo::rerun-if-changed=tables");
    let texts = TABLES.map(|(cpu, _)| fs::read_to_string(format!("tables/{cpu}.txt")).expect("an opcode table"));
    let tables: Vec<Vec<Line>> = texts.iter().map(|text| read_table(&texts, text)).collect();

    let ops: BTreeSet<&str> = tables.iter().flatten().map(Line::op).collect();
    let spellings: BTreeMap<&str, &str> =
        tables.iter().flatten().flat_map(|line| [(line.mnemonic, line.op()), (line.op(), line.op())]).collect();
    let mut text = String::new();
    let mut names = BTreeMap::new();
    for spelling in spellings.keys() {
        names.insert(*spelling, format!("Name({}, {})", text.len(), spelling.len()));
        text += spelling;
    }

    let mut out = format!("static NAME_TEXT: &str = {text:?};\n");
    out +=
        "/// An operation, the same on every processor that has it. It goes by its mnemonic on gfx11, if it has one.\n";
    out += "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]\n#[repr(u16)]\npub enum Op {\n";
    out.extend(ops.iter().map(|op| format!("#[doc = \"`{op}`\"] {},\n", camel(op))));
    out += "}\n";
    array(&mut out, "OP_NAMES", "Name", ops.iter().map(|op| names[op].clone()));
    let spellings = spellings.iter().map(|(spelling, op)| format!("({}, Op::{})", names[spelling], camel(op)));
    array(&mut out, "SPELLINGS", "(Name, Op)", spellings);

    // Tables and sizes of wave have most of their rows in common.
    let (mut rows, mut places) = (Vec::new(), BTreeMap::new());
    for ((cpu, waves), lines) in TABLES.iter().zip(&tables) {
        let cpu = cpu.to_uppercase().replace('-', "_");
        for &wave in *waves {
            let place = |line: &Line<'_>| {
                *places.entry(line.row(&names[line.mnemonic], wave)).or_insert_with_key(|row: &String| {
                    rows.push(row.clone());
                    rows.len() - 1
                })
            };
            let by_op: BTreeMap<&str, usize> = lines.iter().map(Line::op).zip(lines.iter().map(place)).collect();
            assert_eq!(by_op.len(), lines.len(), "{cpu} lists an operation twice");
            let indices = ops.iter().map(|op| by_op.get(op).map_or("u16::MAX".into(), usize::to_string));
            array(&mut out, &format!("{cpu}_WAVE{wave}"), "u16", indices);
        }

        let mut by_code = BTreeMap::new();
        for line in lines {
            for (format, code) in line.number("e64").map(|code| ("vop3", code)).into_iter().chain([line.encoding()]) {
                let key = (FORMATS.iter().position(|known| *known == format), code);
                by_code.insert(key, format!("(Format::{}, {code}, Op::{})", camel(format), camel(line.op())));
            }
        }
        array(&mut out, &format!("{cpu}_BY_CODE"), "(Format, u16, Op)", by_code.into_values());
    }
    array(&mut out, "ROWS", "Row", rows);
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("tables.rs"), out).unwrap();
}
