//! `cargo xtask csmith`: Csmith's C programs, as clang leaves them for an optimiser, against the host.

use crate::toolchain::{self, Selection, Toolchain};
use crate::tools;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Options};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The first program's seed
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// How many programs to try. About one in eight does not end, and is not counted as run
    #[arg(long, default_value_t = 100)]
    count: u32,
}

/// The second has lifetimes and access types, and lets functions be inlined.
const FORMS: [&[&str]; 2] = [&["-O0", "-Xclang", "-disable-O0-optnone"], &["-O2", "-Xclang", "-disable-llvm-passes"]];

fn clang(folder: &Path) -> Result<Command> {
    let mut clang = Command::new(tools::llvm("clang")?);
    clang.current_dir(folder).args(["-w", "-ffreestanding", "-I.", "-idirafter", "/usr/include", "program.c"]);
    Ok(clang)
}

/// The checksum, if the program ends soon.
fn run_on_host(folder: &Path) -> Result<Option<u32>> {
    let counting = ["-Xclang", "-fsanitize-coverage-type=3", "-Xclang", "-fsanitize-coverage-trace-pc"];
    tools::run(clang(folder)?.args(counting).args(["-o", "program"]))?;
    let printed = String::from_utf8(tools::output(&mut Command::new(folder.join("program")), b"")?)?;
    Ok((!printed.is_empty()).then(|| printed.parse()).transpose()?)
}

fn launch(checksum: u32) -> Launch {
    let word = |word: u32| Array::new(Element::Unsigned(4), word.to_le_bytes().into());
    let out = Buffer { name: "out".into(), initial: word(!checksum), expect: Some(word(checksum)), tolerance: None };
    Launch { kernel: "run".into(), grid: [1; 3], block: [1; 3], shared_bytes: 0, args: vec![Arg::Buffer(out)] }
}

/// Says whether the program was run. One that fails is saved as a case.
fn check(csmith: &Path, seed: u32, toolchains: &[Toolchain]) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let (folder, mut csmith) = (scratch.path(), Command::new(csmith));
    std::fs::write(folder.join("csmith.h"), include_str!("csmith.h"))?;
    // It would take the addresses of packed members, and access them as if they were aligned.
    csmith.args(["--seed", &seed.to_string(), "--no-argc", "--no-packed-struct", "-o", "program.c"]);
    tools::run(csmith.current_dir(folder))?;
    let Some(launch) = run_on_host(folder)?.map(launch) else { return Ok(false) };
    for toolchain in toolchains {
        let target: &[&str] = match toolchain.cpu.is_amd() {
            true => &["--target=amdgcn-amd-amdhsa", &format!("-mcpu={}", toolchain.cpu)],
            false => &["--target=nvptx64-nvidia-cuda", &format!("-march={}", toolchain.cpu), "--cuda-feature=+ptx87"],
        };
        for form in FORMS {
            let ir =
                tools::run(clang(folder)?.args(target).args(form).args(["-nogpulib", "-S", "-emit-llvm", "-o", "-"]))?
                    .stdout;
            let Err(error) =
                toolchain.compile(&ir).and_then(|code| toolchain::check(&code, &launch, Options::default()))
            else {
                continue;
            };
            let saved = tools::target_dir().join(format!("fuzz/csmith-{seed}"));
            std::fs::create_dir_all(&saved)?;
            std::fs::write(saved.join(format!("{}.ll", toolchain.cpu)), ir)?;
            launch.write(&saved)?;
            return Err(error)
                .with_context(|| format!("from clang {} with {toolchain}; saved in {}", form[0], saved.display()));
        }
    }
    Ok(true)
}

pub fn run(args: &Args) -> Result<()> {
    let toolchains = args.selection.toolchains()?;
    // Installed now, before threads ask for them.
    tools::llvm("clang")?;
    let csmith = tools::csmith()?;
    let bar = tools::progress(args.count as usize);
    let judge = |seed| {
        let outcome = check(&csmith, seed, &toolchains)
            .inspect_err(|error| bar.suspend(|| println!("seed {seed}: FAILED {error:#}")));
        bar.inc(1);
        outcome.ok()
    };
    let outcomes: Vec<_> = (args.seed..args.seed.saturating_add(args.count)).into_par_iter().map(judge).collect();
    bar.finish_and_clear();
    let [agreed, endless, failed] =
        [Some(true), Some(false), None].map(|kind| outcomes.iter().filter(|&&it| it == kind).count());
    println!("{agreed} programs agree with the host, {failed} fail, and {endless} run too long to be tried");
    ensure!(failed == 0, "{failed} programs failed");
    ensure!(agreed > endless, "too few programs were tried");
    Ok(())
}
