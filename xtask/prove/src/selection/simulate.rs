//! Runs each instruction that the patterns emit on a simulator, and compares it with what the proofs take it to do.
//! The two were written apart, so each tests the other.

use super::{State, Vendor, amd, instances, integer_rules, ptx};
use crate::logic::sample::edge_value;
use crate::logic::term::{self, Term, number, variable, word};
use crate::logic::value::Program;
use anyhow::{Context, Result, ensure};
use ethnum::U256;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::fmt::Write;
use warplow_compiler::{FileType, Options};
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

/// Each is a block of one thread, so that its operands are uniform.
const ROWS: usize = 64;
/// Of one instruction, with other immediates.
const MOST_FORMS: usize = 8;
/// A row holds the operands, then the carry, the result and the new carry, each in 16 bytes.
const COLUMNS: usize = 9;
const CARRY: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operand {
    Register(u32),
    Immediate(u64),
}

#[derive(Debug)]
struct Form {
    vendor: Vendor,
    processor: &'static str,
    name: String,
    operands: Vec<Operand>,
}

/// Says whether all agree.
pub fn simulate() -> Result<bool> {
    let (mut found, mut random) = (BTreeMap::new(), fastrand::Rng::with_seed(0));
    for (vendor, rule) in integer_rules()? {
        term::reset();
        let needs = |features: &[&str]| rule.features.iter().any(|feature| features.contains(&&**feature));
        let processor = match vendor {
            Vendor::Nvidia => "sm_90",
            _ if needs(&["sdwa"]) => "gfx1030",
            _ if needs(&["lshl_add_u64", "cdna4_additions"]) => "gfx950",
            _ if needs(&["rdna4_additions"]) => "gfx1200",
            _ => "gfx1100",
        };
        for (name, operands) in instances(vendor, &rule)?.into_iter().flat_map(|instance| instance.1) {
            if vendor == Vendor::Nvidia || amd::pseudo(&name, &operands, &State::new(None, word(0))).is_none() {
                let kind = |it: &Term| {
                    it.constant().map_or(Operand::Register(it.width()), |it| Operand::Immediate(it.as_u64()))
                };
                let forms =
                    &mut found.entry((vendor, name)).or_insert((processor, std::collections::BTreeSet::new())).1;
                forms.insert(Vec::from_iter(operands.iter().map(kind)));
            }
        }
    }
    let mut forms = Vec::new();
    for ((vendor, name), (processor, all)) in &found {
        let form =
            |operands: &Vec<_>| Form { vendor: *vendor, processor, name: name.clone(), operands: operands.clone() };
        forms.extend(random.choose_multiple(all, MOST_FORMS).into_iter().map(form));
    }
    let faults: Vec<_> = forms.par_iter().filter_map(|form| Some((form, form.check().err()?))).collect();
    for (form, error) in &faults {
        println!("DIFFERS: {} {:?} on {}: {error:#}", form.name, form.operands, form.processor);
    }
    let (names, count, agreeing) = (found.len(), forms.len(), forms.len() - faults.len());
    println!(
        "instructions: {names}, in {count} forms, of which {agreeing} agree with the simulators on {ROWS} rows each"
    );
    Ok(faults.is_empty())
}

impl Form {
    fn check(&self) -> Result<()> {
        term::reset();
        let operand = |(index, operand): (usize, &Operand)| match *operand {
            Operand::Register(width) => variable(&index.to_string(), width),
            Operand::Immediate(value) => word(value),
        };
        let operands: Vec<_> = self.operands.iter().enumerate().map(operand).collect();
        let mut state = State::new(Some(variable(&CARRY.to_string(), 1)), word(0));
        let result = self.vendor.execute(&self.name, &operands, &mut state)?;
        let program = Program::new(&[result, state.carry.unwrap_or(number(1, 0u8))]);

        let (mut random, mut rows) = (fastrand::Rng::with_seed(1), vec![[0u128; COLUMNS]; ROWS]);
        for row in &mut rows {
            for (index, operand) in operands.iter().enumerate() {
                row[index] = edge_value(&mut random, operand.width()).as_u128();
            }
            row[CARRY] = random.bool().into();
            // The manuals leave the other cases open.
            row[1] = match &self.name[..3] {
                "div" | "rem" => (row[1] | 1) & !2,
                _ if self.name == "v_lshl_add_u64" => row[1] % 5,
                _ if random.u8(..8) == 0 => {
                    row[0] & !(u128::MAX << operands[operands.len().min(2) - 1].width().min(127))
                }
                _ => row[1],
            };
        }
        let after = self.run(&rows, result.width())?;
        for (row, after) in rows.iter().zip(after.chunks(COLUMNS)) {
            let input = |name: &str, _| name.parse().map_or(U256::ZERO, |index: usize| row[index].into());
            let wanted = program.run(input).context("it cannot be computed")?;
            let given = [after[CARRY + 1], after[CARRY + 2] & 1];
            let agrees = wanted[0] == given[0] && (state.carry.is_none() || wanted[1] == given[1]);
            ensure!(agrees, "from {:x?} the simulator gives {given:x?}, and the prover {wanted:x?}", &row[..=CARRY]);
        }
        Ok(())
    }

    fn run(&self, rows: &[[u128; COLUMNS]], width: u32) -> Result<Vec<u128>> {
        let mut options = Options::for_processor(self.processor);
        (options.file_type, options.features) =
            (FileType::Loadable, if self.vendor == Vendor::Amd { "" } else { "+ptx83" }.into());
        let code = warplow_compiler::compile(self.kernel(width)?.as_bytes(), &options)?.bytes;
        let initial =
            Array::new(Element::Unsigned(1), rows.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect());
        let args = vec![Arg::Buffer(Buffer { name: "rows".into(), initial, expect: None, tolerance: None })];
        let launch = Launch { kernel: "k".into(), grid: [ROWS as u32, 1, 1], block: [1; 3], shared_bytes: 0, args };
        let bytes = warplow_sim::run(&code, &launch, Default::default())?.buffers.remove(0).context("no buffer")?;
        Ok(bytes.as_chunks().0.iter().map(|&bytes| u128::from_le_bytes(bytes)).collect())
    }

    /// It has the instruction as inline assembly. `$0` is the result, `$1` the new carry, and `$2` the old.
    fn kernel(&self, width: u32) -> Result<String> {
        let is_amd = self.vendor == Vendor::Amd;
        let (convention, block) =
            if is_amd { ("amdgpu", "amdgcn.workgroup.id") } else { ("ptx", "nvvm.read.ptx.sreg.ctaid") };
        let mut text =
            format!("define {convention}_kernel void @k(ptr addrspace(1) %p) {{\n%row = call i32 @llvm.{block}.x()\n");
        for column in 0..COLUMNS {
            _ = writeln!(
                text,
                "%p{column} = getelementptr [{COLUMNS} x i128], ptr addrspace(1) %p, i32 %row, i32 {column}"
            );
        }
        // A wave has 32 lanes, and SCC is set from a word and read into one.
        let is_mask = |index: usize| {
            self.operands[index] == Operand::Register(64) && self.name.ends_with("_b32") && !self.name.contains("i32")
        };
        let is_comparison = self.name.starts_with("v_cmp");
        let held = |width: u32, is_mask: bool| if is_amd && (is_mask || width == 1) { 32 } else { width };
        let constraint = |width: u32, is_scalar: bool| match width {
            _ if is_amd && (is_scalar || self.name.starts_with("s_")) => "s",
            _ if is_amd => "v",
            1 => "b",
            16 => "h",
            32 => "r",
            64 => "l",
            _ => "q",
        };
        let width = held(width, is_comparison);
        let mut constraints = format!("=&{},=&{1},{1}", constraint(width, is_comparison), constraint(32, true));
        let (mut spelled, mut arguments) = (Vec::new(), vec!["i32 %carry".to_owned()]);
        _ = writeln!(text, "%carry = load i32, ptr addrspace(1) %p{CARRY}");
        for (index, operand) in self.operands.iter().enumerate() {
            spelled.push(match *operand {
                Operand::Immediate(value) => (value as i64).to_string(),
                Operand::Register(width) => {
                    let width = held(width, is_mask(index));
                    _ = writeln!(text, "%a{index} = load i{width}, ptr addrspace(1) %p{index}");
                    _ = write!(constraints, ",{}", constraint(width, is_mask(index)));
                    arguments.push(format!("i{width} %a{index}"));
                    format!("${}", arguments.len() + 1)
                }
            });
        }
        let (assembly, clobbers) =
            if is_amd { (self.for_amd(spelled), ",~{vcc},~{scc}") } else { (self.for_nvidia(&spelled)?, "") };
        let (pair, arguments) = (format!("{{i{width}, i32}}"), arguments.join(", "));
        _ = writeln!(
            text,
            "%both = call {pair} asm sideeffect \"{assembly}\", \"{constraints}{clobbers}\"({arguments})"
        );
        for (index, width) in [width, 32].into_iter().enumerate() {
            _ = writeln!(text, "%r{index} = extractvalue {pair} %both, {index}");
            _ = writeln!(text, "store i{width} %r{index}, ptr addrspace(1) %p{}", CARRY + 1 + index);
        }
        Ok(text + "ret void\n}")
    }

    fn for_amd(&self, mut operands: Vec<String>) -> String {
        let (name, suffix) = self.name.split_once('.').unwrap_or((&self.name, ""));
        let mut take = |from: usize| Vec::from_iter(operands.drain(from..).map(|it| it.parse::<usize>().unwrap_or(0)));
        let modifiers = match suffix {
            "select" => {
                let (parts, names) = (take(2), ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"]);
                (0..2)
                    .filter(|&side| parts[side] & 8 != 0)
                    .for_each(|side| operands[side] = format!("sext({})", operands[side]));
                format!(" src0_sel:{} src1_sel:{}", names[parts[0] & 7], names[parts[1] & 7])
            }
            "halves" => {
                let count = if name.contains("mad") { 3 } else { 2 };
                let orders = take(count);
                let bits =
                    |bit: usize| Vec::from_iter(orders[..count].iter().map(|it| (it >> bit & 1).to_string())).join(",");
                format!(" op_sel:[{}] op_sel_hi:[{}]", bits(0), bits(1))
            }
            _ if name.contains("bitop3") => format!(" bitop3:{}", take(3)[0]),
            _ => String::new(),
        };
        let name = if suffix == "select" { format!("{name}_sdwa") } else { name.into() };
        if name.starts_with("s_") {
            let flag = if name.starts_with("s_cselect") { operands.remove(2) } else { "$2".into() };
            let (result, read) = if name.starts_with("s_cmp") { ("", "$0") } else { ("$0, ", "$1") };
            return format!(
                "s_cmp_lg_u32 {flag}, 0\n{name} {result}{}\ns_cselect_b32 {read}, 1, 0",
                operands.join(", ")
            );
        }
        let carry_out = if name.contains("_co_") {
            "vcc_lo, "
        } else if name.contains("64_") {
            "null, "
        } else {
            ""
        };
        let carry_in = if name.contains("_ci_") { ", vcc_lo" } else { "" };
        let instruction = format!("{name} $0, {carry_out}{}{carry_in}{modifiers}", operands.join(", "));
        format!("s_mov_b32 vcc_lo, $2\n{instruction}\ns_mov_b32 $1, vcc_lo")
    }

    fn for_nvidia(&self, operands: &[String]) -> Result<String> {
        let instruction = match self.name.split_once(' ') {
            None => format!("{} $0, {}", self.name, operands.join(", ")),
            Some((name, listed)) => {
                let immediate = |it: &Operand| if let &Operand::Immediate(value) = it { word(value) } else { word(0) };
                let selector = listed
                    .contains("$bytes")
                    .then(|| ptx::byte_selector(&Vec::from_iter(self.operands.iter().map(immediate))));
                let listed = listed
                    .replace("$0..1", "$0")
                    .replace("$0..2", "$0, $1")
                    .replace("$1", "#1")
                    .replace("$0", &operands[0]);
                let listed = listed.replace("#1", &operands[operands.len().min(2) - 1]).replace("$d", "$0");
                format!("{name} {}", listed.replace("$bytes", &selector.flatten().unwrap_or(0).to_string()))
            }
        };
        Ok(match self.name.starts_with("sub") {
            true => format!("sub.cc.u32 $1, 0, $2; {instruction}; subc.u32 $1, 0, 0;"),
            false => format!("add.cc.u32 $1, $2, -1; {instruction}; addc.u32 $1, 0, 0;"),
        })
    }
}
