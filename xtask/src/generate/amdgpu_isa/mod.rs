//! The AMDGPU opcode tables: making them from `llvm-mc`, and checking them against it.

mod check;
mod facts;
mod generate;
mod mc;
mod names;
mod uniform;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warplow_amdgpu_isa::{Error, Isa};

use crate::tools;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Rewrite the opcode tables.
    Generate {
        /// The processors to make tables for. By default, those that have one.
        cpus: Vec<String>,
    },
    /// Check that the tables are current and that every opcode round-trips in every form.
    Check {
        /// Random variants of each form of each opcode.
        #[arg(long, default_value_t = 12)]
        variants: usize,
        /// The tables to check. By default, all.
        tables: Vec<String>,
    },
    /// Round-trip every instruction that llc emits for the `*.<cpu>.ll` and `<cpu>.ll` files under some folders.
    Corpus {
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
}

fn table_path(cpu: &str) -> PathBuf {
    tools::workspace_root().join(format!("crates/warplow-amdgpu-isa/tables/{cpu}.txt"))
}

pub fn run(task: Task) -> Result<()> {
    let mut differences = check::Differences::default();
    match task {
        Task::Generate { cpus } => {
            for cpu in if cpus.is_empty() { Isa::ALL.map(|cpu| cpu.table_name().to_string()).into() } else { cpus } {
                fs::write(table_path(&cpu), generate::table(&cpu)?)?;
            }
        }
        Task::Check { variants, tables } => {
            let find = |name: &String| Isa::from_table_name(name).with_context(|| format!("{name} has no table"));
            let chosen = tables.iter().map(find).collect::<Result<Vec<_>>>()?;
            for cpu in if chosen.is_empty() { Isa::ALL.into() } else { chosen } {
                let name = cpu.table_name();
                ensure!(fs::read_to_string(table_path(name))? == generate::table(name)?, "the {name} table is stale");
                for isa in [32, 64].into_iter().filter_map(|lanes| cpu.in_waves_of(lanes)) {
                    let compared = check::check_rows(isa, variants, &mut differences)?;
                    println!("{isa:?}: {compared} variants of {} opcodes compared", isa.rows().count());
                }
            }
        }
        Task::Corpus { folders } => {
            for cpu in Isa::ALL {
                check_corpus(cpu, &folders, &mut differences)?;
            }
        }
    }
    ensure!(differences.count == 0, "{} instructions differ from LLVM's", differences.count);
    Ok(())
}

fn check_corpus(cpu: Isa, folders: &[PathBuf], differences: &mut check::Differences) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let object = scratch.path().join("module.o");
    let (mut modules, mut total) = (0, 0);
    let mut distinct = BTreeSet::new();
    for entry in folders.iter().flat_map(walkdir::WalkDir::new) {
        let path = entry?.into_path();
        if path.to_string_lossy().ends_with(&format!("{}.ll", cpu.table_name())) {
            let flags = ["-filetype=obj", "-mcpu", cpu.table_name(), "-o"];
            if tools::output(Command::new(tools::llvm("llc")?).args(flags).args([&object, &path]), b"").is_err() {
                println!("left out, since llc cannot compile it: {}", path.display());
                continue;
            }
            let listing = tools::run(Command::new(tools::llvm("llvm-objdump")?).arg("-d").arg(&object))?.stdout;
            distinct.extend(String::from_utf8(listing)?.lines().filter_map(instruction).inspect(|_| total += 1));
            modules += 1;
        }
    }
    ensure!(total > 0, "found no {} modules", cpu.table_name());
    let (graphics, listing): (Vec<_>, Vec<_>) =
        distinct.into_iter().partition(|(_, bytes)| matches!(cpu.decode(bytes), Err(Error::UnsupportedFormat(_))));
    check::check_listing(cpu, &listing, differences)?;
    let (name, distinct, graphics) = (cpu.table_name(), listing.len(), graphics.len());
    println!(
        "{name}: {total} instructions of {modules} modules compared ({distinct} distinct; {graphics} graphics left out)"
    );
    Ok(())
}

/// The text and bytes of a line such as `\ts_endpgm // 000000000004: BF810000`.
fn instruction(line: &str) -> Option<(String, Vec<u8>)> {
    let (text, comment) = line.strip_prefix('\t')?.split_once("//")?;
    let words = comment.split_whitespace().skip(1).map_while(|word| u32::from_str_radix(word, 16).ok());
    Some((text.trim().into(), words.flat_map(u32::to_le_bytes).collect()))
}
