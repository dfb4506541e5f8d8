//! `cargo xtask hazards`: LLVM's own passes judge the waits and nops of Warplow's AMD objects.
//!
//! Each object becomes machine IR, and `llc` runs its passes for waits and hazards on it. Whatever they
//! add, Warplow has left out. The IR of a module that fails is left under `target/hazards`.
//!
//! LLVM waits for a count of zero while any operation that keeps no order is outstanding, even for the result of one
//! that does. That is not needed, so a wait counts only if LLVM also adds it with one of the two kinds hidden.

mod controls;
mod masks;
mod mir;

use crate::corpus::{Compiler, Input, Selection, Vendor, amd::Amd, progress};
use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use mir::{Function, Target, View};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;
use warplow_amdgpu_isa::{Isa, Op, Waitcnt};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: Compiler,
    /// Judge only every Nth module
    #[arg(long, value_name = "N", default_value = "1")]
    sample: NonZeroUsize,
}

/// What stands between an instruction and the one before it.
#[derive(Clone, Debug, Default, PartialEq)]
struct Gap {
    /// The least count that is waited for on each counter.
    counts: BTreeMap<&'static str, u8>,
    /// The counters of `s_waitcnt_depctr` that are waited down to zero.
    drained: BTreeSet<&'static str>,
    wait_states: u32,
    /// Any other instruction, by its opcode.
    others: Vec<String>,
}

impl Gap {
    fn add(&mut self, cpu: Isa, line: &str) -> Option<()> {
        let mut words = line.rsplit(" = ").next()?.split([' ', ',']).filter(|word| !word.is_empty());
        let (opcode, number) = (words.next()?, words.find_map(|word| word.parse::<i32>().ok()));
        let mut wait = |counter, count: u8, most: u8| {
            if count < most {
                self.counts.entry(counter).and_modify(|least| *least = count.min(*least)).or_insert(count);
            }
        };
        match opcode.trim_end_matches("_soft") {
            "S_WAITCNT" => {
                let (counts, most) = (Waitcnt::from_imm(cpu, number?), Waitcnt::none(cpu));
                wait("vmcnt", counts.vm, most.vm);
                wait("lgkmcnt", counts.lgkm, most.lgkm);
            }
            "S_WAITCNT_VSCNT" | "S_WAIT_STORECNT" => wait("vscnt", number? as u8, 63),
            "S_WAIT_LOADCNT" => wait("vmcnt", number? as u8, 63),
            "S_WAIT_DSCNT" => wait("lgkmcnt", number? as u8, 63),
            "S_WAIT_KMCNT" => wait("kmcnt", number? as u8, 31),
            joint @ ("S_WAIT_LOADCNT_DSCNT" | "S_WAIT_STORECNT_DSCNT") => {
                wait(if joint.contains("LOAD") { "vmcnt" } else { "vscnt" }, (number? >> 8) as u8, 63);
                wait("lgkmcnt", number? as u8, 63);
            }
            "S_WAIT_SAMPLECNT" => wait("samplecnt", number? as u8, 63),
            "S_WAIT_BVHCNT" => wait("bvhcnt", number? as u8, 7),
            "S_WAIT_EXPCNT" => wait("expcnt", number? as u8, 7),
            "S_WAITCNT_DEPCTR" => {
                for (counter, field) in masks::COUNTERS.into_iter().chain([("va_vdst", 15 << 12), ("vm_vsrc", 7 << 2)])
                {
                    self.drained.extend((number? & field == 0).then_some(counter));
                }
            }
            "S_NOP" => self.wait_states += 1 + number? as u32,
            _ => self.others.push(opcode.into()),
        }
        Some(())
    }

    /// What this has and `ours` lacks.
    fn beyond(mut self, ours: &Gap) -> Gap {
        self.counts.retain(|counter, count| ours.counts.get(counter).is_none_or(|own| own > count));
        self.drained = &self.drained - &ours.drained;
        self.wait_states = self.wait_states.saturating_sub(ours.wait_states);
        self.others.drain(..ours.others.len().min(self.others.len()));
        self
    }

    fn describe(&self) -> String {
        let counts = self.counts.iter().map(|(counter, count)| format!("{counter}({count})"));
        let nops = self.wait_states.checked_sub(1).map(|operand| format!("s_nop {operand}"));
        let drained = self.drained.iter().map(|counter| format!("{counter}(0)"));
        counts.chain(drained).chain(nops).chain(self.others.iter().cloned()).collect::<Vec<_>>().join(" and ")
    }
}

/// The gap before each numbered instruction of a file of machine IR.
fn gaps(cpu: Isa, text: &str) -> Result<BTreeMap<usize, Gap>> {
    let (mut gaps, mut gap) = (BTreeMap::new(), Gap::default());
    for body in text.split("\nbody:").skip(1) {
        let lines = body.lines().skip(1).take_while(|line| *line != "...").map(str::trim);
        for line in lines.filter(|line| !line.is_empty() && !line.starts_with("successors:")) {
            // At the end of a block LLVM waits only to take a wait out of the loop that follows.
            if ["bb.", "S_BRANCH", "S_CBRANCH"].iter().any(|start| line.starts_with(start)) {
                gap.counts.remove("vmcnt");
            }
            match line.split_once(mir::NUMBER) {
                None if line.starts_with("bb.") => {}
                Some((_, number)) => {
                    _ = gaps.insert(
                        number.split_once(" ::").map_or(number, |parts| parts.0).parse()?,
                        std::mem::take(&mut gap),
                    )
                }
                None => gap.add(cpu, line).with_context(|| format!("`{line}` is not understood"))?,
            }
        }
        gap = Gap::default();
    }
    Ok(gaps)
}

/// What LLVM adds before each instruction, with some memory instructions hidden.
fn additions(target: Target, functions: &[Function], view: View) -> Result<BTreeMap<usize, Gap>> {
    let (mut llc, module) = (target.command("llc")?, mir::translate(target, functions, view)?);
    llc.args(["-x=mir", "-mtriple=amdgcn-amd-amdhsa", "-o=-"]);
    llc.arg("-run-pass=si-insert-waitcnts,post-RA-hazard-rec,amdgpu-wait-sgpr-hazards");
    let output = String::from_utf8(tools::output(&mut llc, module.as_bytes())?)?;
    let (ours, theirs) = (gaps(target.isa, &module)?, gaps(target.isa, &output)?);
    ensure!(ours.keys().eq(theirs.keys()), "llc's output has other instructions");
    Ok(theirs.into_iter().map(|(number, gap)| (number, gap.beyond(&ours[&number]))).collect())
}

/// What some functions lack.
fn judge(target: Target, functions: &[Function]) -> Result<Vec<String>> {
    let mut added = additions(target, functions, View::All)?;
    if added.values().any(|gap| !gap.counts.is_empty()) {
        added.values_mut().for_each(|gap| gap.counts.clear());
        for view in [View::Ordered, View::Unordered] {
            for (number, gap) in additions(target, functions, view)? {
                added.entry(number).or_default().counts.extend(gap.counts);
            }
        }
    }
    let places: Vec<_> = functions.iter().flat_map(|it| (0..it.code.len()).map(move |index| (it, index))).collect();
    let (mut missing, mut previous) = (Vec::new(), 0);
    for (number, mut gap) in added {
        let ((function, index), (writer, write)) = (places[number - 1], places[previous]);
        previous = number - 1;
        if target.has_mask_writes() {
            let is_mask_wait = |counter: &&str| masks::COUNTERS.iter().any(|entry| entry.0 == *counter);
            let needed = gap.drained.iter().any(is_mask_wait).then(|| masks::unguarded(writer, write)).flatten();
            gap.drained.retain(|counter| !is_mask_wait(counter) || Some(*counter) == needed);
        }
        let mir::Instruction { offset, bundle, .. } = &function.code[index];
        // A wave that ends needs nothing. LLVM frees its registers early there.
        if gap != Gap::default() && bundle.first.op != Op::SEndpgm {
            let (name, text) = (&function.name, target.isa.print(bundle));
            missing.push(format!("{} before {name}+{offset:#x}: `{text}`", gap.describe()));
        }
    }
    Ok(missing)
}

pub fn run(args: &Args) -> Result<()> {
    let (warplow, folder) = (args.compiler.path()?, tools::target_dir().join("hazards"));
    std::fs::create_dir_all(&folder)?;
    let of_amd = args.selection.by_vendor()?.into_iter().find(|(vendor, _)| vendor.name() == Amd.name());
    let inputs = of_amd.context("no module is for AMD")?.1;
    let inputs: Vec<_> = inputs.into_iter().step_by(args.sample.get()).collect();
    let bar = progress(&Amd, inputs.len())?;
    let targets = Mutex::new(Vec::new());
    let check = |input: &Input| -> Result<usize> {
        let input = if args.selection.optimize { input.with_optimize() } else { input.clone() };
        let object = tools::run(&mut input.command(&warplow, Path::new("-")))?.stdout;
        let target = Target::of(&object)?;
        targets.lock().expect("no thread has panicked").push(target);
        let functions = mir::functions(target.isa, &object)?;
        let verdict = judge(target, &functions).and_then(|missing| match &missing[..] {
            [] => Ok(functions.iter().map(|function| function.code.len()).sum()),
            all => bail!("LLVM adds {} waits or nops:\n    {}", all.len(), all[..all.len().min(5)].join("\n    ")),
        });
        if verdict.is_err() {
            let path = folder.join(format!("{}.mir", input.label.replace('/', "-")));
            std::fs::write(path, mir::translate(target, &functions, View::All)?)?;
        }
        verdict
    };
    let judged = inputs.par_iter().with_max_len(1).inspect(|_| bar.inc(1)).filter_map(|input| {
        check(input).inspect_err(|error| bar.suspend(|| println!("FAIL {}: {error:#}", input.label))).ok()
    });
    let sizes: Vec<usize> = judged.collect();
    bar.finish_and_clear();
    let mut targets = targets.into_inner().expect("no thread has panicked");
    targets.sort_by_key(Target::to_string);
    targets.dedup();
    targets.into_par_iter().try_for_each(controls::check_the_judge)?;
    println!(
        "LLVM adds nothing to {} of {} modules, with {} instructions",
        sizes.len(),
        inputs.len(),
        sizes.iter().sum::<usize>()
    );
    ensure!(sizes.len() == inputs.len(), "{} modules failed", inputs.len() - sizes.len());
    Ok(())
}
