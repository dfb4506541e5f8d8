//! `cargo xtask rustc`: builds `examples/rust` with `warplow-linker`, and checks its kernels on the simulator.
//!
//! Nearly all the time goes into building `core`. So by default that is done once for each vendor, and only the
//! kernel crate is built again, unoptimised and for other processors.

use crate::tools;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use wait4::Wait4;
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

#[derive(clap::Args)]
pub struct Args {
    /// Build core too for each processor, and in both of Cargo's profiles
    #[arg(long)]
    all: bool,
    /// Instead, time rustc on the kernel crate, with Warplow and with its own LLVM
    #[arg(long, conflicts_with = "all")]
    time: bool,
    /// The warplow to use, with warplow-linker beside it [default: a new build]
    #[arg(long, value_name = "PATH")]
    warplow: Option<PathBuf>,
}

/// The first is the one that the example is set up for.
const AMD_PROCESSORS: [&str; 5] = ["gfx942", "gfx90a", "gfx1030", "gfx1100", "gfx1201"];
const NVPTX: &str = "nvptx64-nvidia-cuda";
const AMDGPU: &str = "amdgcn-amd-amdhsa";
const UNOPTIMISED: &[&str] = &["-Copt-level=0", "-Cdebuginfo=2", "-Cdebug-assertions", "-Cstrip=none"];
const TIMED_RUNS: usize = 15;

struct Example {
    /// With `warplow-linker` first.
    path: std::ffi::OsString,
    /// The source of `core`, if the toolchain lacks it.
    library: Option<PathBuf>,
}

impl Example {
    fn folder() -> PathBuf {
        tools::workspace_root().join("examples/rust")
    }

    /// Each triple has its own, so that they can be built at once.
    fn target_dir(triple: &str) -> Result<PathBuf> {
        Ok(std::path::absolute(tools::target_dir().join("rust-example").join(triple))?)
    }

    fn command(&self, mut command: Command) -> Command {
        command.current_dir(Self::folder()).env("PATH", &self.path).env("RUSTC_BOOTSTRAP", "1");
        command.envs(self.library.iter().map(|library| ("__CARGO_TESTS_ONLY_SRC_ROOT", library)));
        command
    }

    /// `cargo_flags` hold for `core` too, and `crate_flags` are rustc's for the kernel crate alone.
    fn build(&self, triple: &str, profile: &str, cargo_flags: &[&str], crate_flags: &[&str]) -> Result<Vec<u8>> {
        let cargo = |subcommand: &[&str]| -> Result<Command> {
            let mut cargo = self.command(tools::cargo());
            cargo.args(subcommand).args(["--locked", "--target", triple, "--profile", profile]).args(cargo_flags);
            cargo.env("CARGO_TARGET_DIR", Self::target_dir(triple)?);
            Ok(cargo)
        };
        // Cargo does not notice a new linker.
        tools::run(&mut cargo(&["clean", "--package", "kernels"])?)?;
        tools::run(cargo(&["rustc"])?.arg("--").args(crate_flags))?;
        let folder = Self::target_dir(triple)?.join(triple).join(if profile == "dev" { "debug" } else { profile });
        Ok(std::fs::read(folder.join(if triple == NVPTX { "kernels.ptx" } else { "kernels.elf" }))?)
    }

    fn check(&self, triple: &str, all: bool) -> Result<()> {
        let processors: &[&str] = if triple == NVPTX { &["sm_80"] } else { &AMD_PROCESSORS };
        for (&cpu, is_debug) in processors.iter().flat_map(|cpu| [(cpu, false), (cpu, true)]) {
            let for_all_crates = format!("target.{AMDGPU}.rustflags = ['-Ctarget-cpu={cpu}']");
            let for_linker = format!("-Clink-arg=-mcpu={cpu}");
            let (mut profile, mut cargo_flags, mut crate_flags) = ("release", Vec::new(), Vec::new());
            match (is_debug, all) {
                (true, true) => profile = "dev",
                (true, false) => crate_flags.extend(UNOPTIMISED),
                (false, _) => {}
            }
            match all {
                _ if cpu == processors[0] => {}
                true => cargo_flags.extend(["--config", &for_all_crates]),
                false => crate_flags.push(for_linker.as_str()),
            }
            let name = format!("{cpu}, {}", if is_debug { "unoptimised" } else { "optimised" });
            let module = self.build(triple, profile, &cargo_flags, &crate_flags);
            module.and_then(|module| check_module(&module, cpu)).context(name.clone())?;
            println!("{name}: the kernels give the right answers, and a panic traps");
        }
        Ok(())
    }

    /// Runs rustc without Cargo, which takes the same time either way.
    fn time(&self, triple: &str, cpu: &str) -> Result<()> {
        self.build(triple, "release", &[], &[])?;
        let (scratch, shared) = (tempfile::tempdir()?, Self::folder().join("src/shared.ll"));
        let shared_bitcode = scratch.path().join("shared.bc");
        let mut opt = Command::new(tools::llvm("opt")?);
        tools::run(opt.arg(format!("-mtriple={triple}")).arg(&shared).arg("-o").arg(&shared_bitcode))?;
        let link_arg = |path: &Path| format!("-Clink-arg={}", path.display());
        let (text, bitcode) = (link_arg(&shared), link_arg(&shared_bitcode));
        let (ours, theirs): (&[&str], &[&str]) = match triple {
            NVPTX => (&["-Clinker=warplow-linker", &text], &["-Clto=fat", "--emit=asm"]),
            _ => (
                &["-Clinker=warplow-linker", &text, "-Clinker-plugin-lto"],
                &[&bitcode, "-Clinker-plugin-lto", "-Clink-arg=--undefined-version"],
            ),
        };
        let libraries = Self::target_dir(triple)?.join(triple).join("release/deps");
        let newest = |name: &str| -> Result<String> {
            let is_it = |file: &str| file.starts_with(&format!("lib{name}-")) && file.ends_with(".rlib");
            let files =
                std::fs::read_dir(&libraries)?.flatten().filter(|file| is_it(&file.file_name().to_string_lossy()));
            let file = files.max_by_key(|file| file.metadata().and_then(|metadata| metadata.modified()).ok());
            Ok(format!("--extern=noprelude:{name}={}", file.context("a library is missing")?.path().display()))
        };
        let externs = [newest("core")?, newest("compiler_builtins")?];
        let mut least = [Duration::MAX; 2];
        for (side, flags) in [ours, theirs].into_iter().enumerate().cycle().take(2 * TIMED_RUNS) {
            let mut rustc = self.command(Command::new("rustc"));
            rustc.args(["src/lib.rs", "--edition=2024", "--crate-type=cdylib", "-Copt-level=3", "-Zunstable-options"]);
            rustc.args(["--target", triple, &format!("-Ctarget-cpu={cpu}")]).args(&externs).args(flags);
            let ended = rustc.arg("-L").arg(&libraries).arg("--out-dir").arg(scratch.path()).spawn()?.wait4()?;
            ensure!(ended.status.success(), "rustc failed");
            least[side] = least[side].min(ended.rusage.utime + ended.rusage.stime);
        }
        println!("{cpu}: {:.0?} with Warplow, {:.0?} without (CPU time, least of {TIMED_RUNS})", least[0], least[1]);
        Ok(())
    }
}

fn check_module(module: &[u8], cpu: &str) -> Result<()> {
    if cpu.starts_with("sm_") {
        tools::assemble_ptx(module, cpu)?;
    } else {
        ensure!(module.windows(cpu.len()).any(|window| window == cpu.as_bytes()), "the output is not for {cpu}");
    }
    for launch in launches() {
        let outcome = warplow_sim::run(module, &launch, Default::default()).context(launch.kernel.clone())?;
        if let Some(mismatch) = launch.check(&outcome.buffers).first() {
            anyhow::bail!("{}: {mismatch}", launch.kernel);
        }
    }
    let too_short = warplow_sim::run(module, &describe(u64::MAX, "short"), Default::default());
    let error = too_short.err().context("a kernel that should panic did not")?.to_string();
    ensure!(error.contains("trap"), "a panic did not end in a trap: {error}");
    Ok(())
}

fn buffer(initial: Array, expect: Option<Array>) -> Arg {
    Arg::Buffer(Buffer { name: String::new(), initial, expect, tolerance: None })
}

fn count(count: usize) -> Arg {
    Arg::Value((count as u64).to_le_bytes().into())
}

fn launch(kernel: &str, grid: [u32; 3], block: [u32; 3], args: Vec<Arg>) -> Launch {
    Launch { kernel: kernel.into(), grid, block, shared_bytes: 0, args }
}

fn describe(x: u64, text: &str) -> Launch {
    let bytes = |bytes| Array::new(Element::Unsigned(1), bytes);
    let out = buffer(bytes(vec![0; text.len()]), Some(bytes(text.into())));
    launch("describe", [1; 3], [256, 1, 1], vec![Arg::Value(x.to_le_bytes().into()), out, count(text.len())])
}

/// The numbers are small integers, so no sum is rounded.
fn launches() -> [Launch; 5] {
    const SIDE: usize = 19;
    const COUNT: usize = SIDE * SIDE;
    let mut random = fastrand::Rng::with_seed(1);
    let [x, y] = [(); 2].map(|()| Vec::from_iter((0..COUNT).map(|_| f32::from(random.i8(..)))));
    let floats = |values: &[f32]| Array::new(Element::Float(4), values.iter().flat_map(|x| x.to_le_bytes()).collect());
    let input = |values| buffer(floats(values), None);
    let output = |values: Vec<f32>| buffer(floats(&vec![-1.0; values.len()]), Some(floats(&values)));

    let scaled: Vec<f32> = x.iter().zip(&y).map(|(x, y)| 3.0 * x + y).collect();
    let saxpy = vec![Arg::Value(3f32.to_le_bytes().into()), input(&x), buffer(floats(&y), Some(floats(&scaled)))];
    let sum = vec![input(&x), output(x.chunks(256).map(|share| share.iter().sum()).collect()), count(COUNT)];
    let product = (0..COUNT).map(|at| (0..SIDE).map(|k| x[at / SIDE * SIDE + k] * y[k * SIDE + at % SIDE]).sum());
    let text = |text: &str| buffer(Array::new(Element::Unsigned(1), text.into()), None);
    let number = 0xfedc_ba98_7654_3210u64;
    [
        launch("saxpy", [2, 1, 1], [256, 1, 1], [saxpy, vec![count(COUNT)]].concat()),
        launch("sum", [2, 1, 1], [256, 1, 1], sum),
        launch("matmul", [2, 2, 1], [16, 16, 1], vec![input(&x), input(&y), output(product.collect()), count(SIDE)]),
        launch("compare", [1; 3], [256, 1, 1], vec![text("warplow"), text("warping"), output(vec![1.0]), count(7)]),
        describe(number, &format!("{number:#x} squared is {}", u128::from(number).pow(2))),
    ]
}

/// The source of `core`, from conda-forge, unless the toolchain has its own.
fn library_source() -> Result<Option<PathBuf>> {
    const LIBRARY: &str = "lib/rustlib/src/rust/library";
    let ask = |flag| anyhow::Ok(String::from_utf8(tools::run(Command::new("rustc").arg(flag))?.stdout)?);
    if Path::new(ask("--print=sysroot")?.trim()).join(LIBRARY).is_dir() {
        return Ok(None);
    }
    let package = format!("rust-src={}", ask("--version")?.split(' ').nth(1).context("rustc has no version")?);
    let folder = tools::target_dir().join("tools").join(package.replace('=', "-"));
    if !folder.join(LIBRARY).is_dir() {
        eprintln!("installing {package}");
        let create = ["create", "--yes", "--channel", "conda-forge", "--no-deps", &package, "--prefix"];
        tools::run(Command::new("micromamba").args(create).arg(&folder))
            .context("the source of `core` is missing; `rustup component add rust-src` installs it")?;
    }
    Ok(Some(folder.join(LIBRARY).canonicalize()?))
}

pub fn run(args: &Args) -> Result<()> {
    let build = || tools::warplow(if args.time { "release" } else { "checked" });
    let programs = args.warplow.clone().map_or_else(build, Ok)?.canonicalize()?.with_file_name("");
    let path = std::env::var_os("PATH").unwrap_or_default();
    let path = std::env::join_paths([programs].into_iter().chain(std::env::split_paths(&path)))?;
    let example = Example { path, library: library_source()? };
    if args.time {
        return example.time(NVPTX, "sm_80").and_then(|()| example.time(AMDGPU, "gfx942"));
    }
    [NVPTX, AMDGPU].par_iter().try_for_each(|triple| example.check(triple, args.all))
}
