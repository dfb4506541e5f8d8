//! Judges AMD objects with LLVM's binary tools and with the static check of waits, hazards and errata.

use super::{Input, Inspection, Vendor};
use crate::{toolchain, tools};
use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolFlags};
use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

pub struct Amd;

impl Vendor for Amd {
    fn name(&self) -> &'static str {
        "AMD"
    }

    fn triple(&self) -> &'static str {
        "amdgcn-amd-amdhsa"
    }

    fn has_processor(&self, cpu: &str) -> bool {
        cpu.starts_with("gfx")
    }

    fn flags(&self, producer: &str, cpu: &str) -> Vec<&'static str> {
        let mut flags = vec!["-filetype=obj"];
        if producer.starts_with("triton") {
            flags.extend(["-O3", "-fp-contract=fast"]);
            flags.extend(cpu.starts_with("gfx11").then_some("-mattr=-real-true16"));
        }
        flags.extend((producer == "tinygrad").then_some("-mattr=+cumode"));
        flags
    }

    fn tool_versions(&self) -> Result<String> {
        Ok(String::from_utf8(tools::run(Command::new(tools::llvm("llvm-objdump")?).arg("--version"))?.stdout)?)
    }

    fn inspect(&self, object: &Path, _cpu: &str) -> Result<Inspection> {
        let notes = read("llvm-readelf", "--notes", object)?;
        ensure!(notes.contains("amdhsa.version") && !notes.contains("Invalid"), "llvm-readelf rejects the metadata");
        Ok(Inspection {
            kernels: kernels(&notes)?,
            instructions: count_instructions(&read("llvm-objdump", "-d", object)?)?,
            registers: values(&notes, ".vgpr_count").sum(),
            scratch: values(&notes, ".private_segment_fixed_size").sum(),
            debug: false,
        })
    }

    fn check_code(&self, object: &Path) -> Result<()> {
        let object = std::fs::read(object)?;
        if let Err(error) = warplow_sim::check_paths(&object) {
            toolchain::allowing_llc_errata(&object, error)?;
        }
        Ok(())
    }

    fn check_other_forms(&self, input: &Input, warplow: &Path, object: &Path) -> Result<()> {
        let compile = |filetype| {
            let flags = input.flags.iter().map(|&flag| if flag == "-filetype=obj" { filetype } else { flag });
            let mut command = Command::new(warplow);
            command.arg(&input.path).arg(format!("-mcpu={}", input.cpu)).args(flags).args(["-o", "-"]);
            tools::run(&mut command).map(|output| output.stdout)
        };
        let object = std::fs::read(object)?;
        let assembled = tools::assemble(&compile("-filetype=asm")?, &input.cpu, &input.flags)?;
        let (ours, theirs) = (contents(&object)?, contents(&assembled)?);
        if let Some(name) = ours.keys().chain(theirs.keys()).find(|name| ours.get(*name) != theirs.get(*name)) {
            bail!("the object and what llvm-mc makes of the assembly differ in {name}");
        }
        let file = object::File::parse(&*object)?;
        let missing: Vec<_> = file.symbols().filter(|symbol| symbol.is_undefined() && !symbol.is_weak()).collect();
        let is_hidden = |flags| matches!(flags, SymbolFlags::Elf { st_other, .. } if st_other & 3 != 0);
        if missing.iter().any(|symbol| is_hidden(symbol.flags())) {
            // Only a link with another object could define it.
            return Ok(());
        }
        let linked = tools::link(std::slice::from_ref(&object))?;
        if missing.is_empty() {
            let (hsaco, file) = (compile("-filetype=hsaco")?, tempfile::NamedTempFile::new()?);
            ensure!(exports(&hsaco)? == exports(&linked)?, "the hsaco does not export what the linked object does");
            std::fs::write(&file, hsaco)?;
            read("llvm-readelf", "--all", file.path())?;
        }
        Ok(())
    }
}

/// What one of LLVM's tools says of a file. A warning is an error.
fn read(tool: &str, flag: &str, file: &Path) -> Result<String> {
    let output = tools::run(Command::new(tools::llvm(tool)?).arg(flag).arg(file))?;
    ensure!(output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The names and sizes of the dynamic symbols that a shared object defines.
fn exports(shared: &[u8]) -> Result<BTreeMap<&[u8], u64>> {
    let file = object::File::parse(shared)?;
    let defined = file.dynamic_symbols().filter(|symbol| !symbol.is_undefined());
    defined.map(|symbol| Ok((symbol.name_bytes()?, symbol.size()))).collect()
}

/// A section's bytes, and its relocations with their targets spelled out.
type Content = (Vec<u8>, Vec<String>);

fn contents(object: &[u8]) -> Result<BTreeMap<String, Content>> {
    let file = object::File::parse(object)?;
    let mut contents = BTreeMap::new();
    for section in [".note", ".text", ".rodata", ".data"].iter().filter_map(|name| file.section_by_name(name)) {
        let mut relocations = Vec::new();
        for (offset, relocation) in section.relocations() {
            let (RelocationTarget::Symbol(index), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                bail!("a relocation has no symbol");
            };
            let symbol = file.symbol_by_index(index)?;
            let base = symbol.section_index().map_or(symbol.name(), |index| file.section_by_index(index)?.name())?;
            relocations.push(format!("{offset} {r_type} {base}+{}", symbol.address() as i64 + relocation.addend()));
        }
        if section.size() > 0 {
            contents.insert(section.name()?.to_owned(), (section.data()?.to_vec(), relocations));
        }
    }
    Ok(contents)
}

/// Leaves out what only fills time or space. Fails on what does not decode.
fn count_instructions(listing: &str) -> Result<u64> {
    let mut count = 0;
    for line in listing.lines().filter(|line| line.starts_with('\t') && line.contains("//")) {
        let mnemonic = line.split_whitespace().next().unwrap_or_default();
        ensure!(!mnemonic.starts_with(['.', '<']) && !line.contains("/*"), "llvm-objdump cannot decode {line}");
        count += u64::from(!["s_nop", "s_delay_alu", "s_code_end"].contains(&mnemonic));
    }
    Ok(count)
}

fn values<'a>(yaml: &'a str, key: &'a str) -> impl Iterator<Item = u64> + 'a {
    let value = move |line: &'a str| line.trim_start_matches([' ', '-']).strip_prefix(key)?.strip_prefix(':');
    yaml.lines().filter_map(move |line| value(line)?.trim().parse().ok())
}

/// Each kernel's arguments, the hidden ones too, and then the size and alignment of their segment.
fn kernels(notes: &str) -> Result<BTreeMap<String, Vec<(u64, u64)>>> {
    let kernel = |text: &str| {
        let name =
            text.lines().find_map(|line| line.trim().strip_prefix(".symbol:")).context("a kernel has no symbol")?;
        ensure!(name.trim() != ".kd", "a kernel has no name");
        let segment = values(text, ".kernarg_segment_size").zip(values(text, ".kernarg_segment_align"));
        Ok((name.trim().to_owned(), values(text, ".offset").zip(values(text, ".size")).chain(segment).collect()))
    };
    notes.split("\n  - .").skip(1).map(kernel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_tool_output() {
        let notes = "amdhsa.kernels:\n  - .args:\n      - .offset: 8\n        .size: 4\n    .kernarg_segment_align: 4\n    \
                     .kernarg_segment_size: 12\n    .symbol: k.kd\namdhsa.version:\n  - 1\n";
        assert_eq!(kernels(notes).unwrap(), BTreeMap::from([("k.kd".to_owned(), vec![(8, 4), (12, 4)])]));
        assert_eq!(count_instructions("<k>:\n\ts_nop 0 // 0\n\ts_endpgm // 4\n\t\t...\n").unwrap(), 1);
        assert!(count_instructions("\t.long 0xffffffff // 0\n").is_err());
    }
}
