//! Finds the reference tools, installing those that are missing, and builds the compiler.

use anyhow::{Context, Result, bail, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::Mutex;
use std::time::Duration;
use wait_timeout::ChildExt;

const NVCC_WHEEL: &str = "nvidia-cuda-nvcc-cu12==12.9.86";
/// Only CUDA 13 knows PTX 9, and only CUDA 12 knows sm_70 and sm_101.
const NVCC_13_WHEEL: &str = "nvidia-cuda-nvcc==13.5.37";
const TIME_LIMIT: Duration = Duration::from_secs(120);

pub fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub fn target_dir() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace_root().join("target"), PathBuf::from)
}

/// Runs a command to its end. Failure is an error that holds what it printed.
pub fn run(command: &mut Command) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output)
}

/// Runs a program on `input`, within a time limit. Returns its output, or fails with what it said.
pub fn output(command: &mut Command, input: &[u8]) -> Result<Vec<u8>> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    // Files, unlike pipes, need no threads to keep them flowing.
    let [mut stdin, mut stdout, mut stderr] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
    stdin.write_all(input)?;
    stdin.rewind()?;
    command.stdin(Stdio::from(stdin)).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // Symbolising a crash takes LLVM seconds.
    command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "0");
    let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
    let Some(status) = child.wait_timeout(TIME_LIMIT)? else {
        child.kill()?;
        child.wait()?;
        bail!("{name} did not finish in {TIME_LIMIT:?}");
    };
    let file = if status.success() { &mut stdout } else { &mut stderr };
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    let said = || String::from_utf8_lossy(&bytes).trim().lines().take(8).collect::<Vec<_>>().join("\n");
    ensure!(status.success(), "{name} failed ({status}): {}", said());
    Ok(bytes)
}

/// A progress bar over `count` items, shown on a terminal only.
pub fn progress(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{elapsed} {bar:40} {pos}/{len} {msg}").expect("the template is valid");
    ProgressBar::new(count as u64).with_style(style)
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace_root());
    cargo
}

/// Builds the `warplow` command with a Cargo profile.
pub fn warplow(profile: &str) -> Result<PathBuf> {
    let mut cargo = cargo();
    cargo.args(["build", "--package", "warplow", "--profile", profile]);
    ensure!(cargo.status()?.success(), "cannot build warplow");
    Ok(target_dir().join(profile).join("warplow"))
}

fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// A tool of LLVM 22, such as `llc`, `clang` or `ld.lld`.
pub fn llvm(tool: &str) -> Result<PathBuf> {
    let package = match tool {
        "clang" => "clang-22",
        "ld.lld" => "lld-22",
        _ => "llvm-22",
    };
    from_debian(&format!("{tool}-22"), package)
}

/// A program on the path, or else from a Debian package.
pub fn from_debian(name: &str, package: &str) -> Result<PathBuf> {
    if on_path(name).is_none() {
        install(package)?;
    }
    on_path(name).with_context(|| format!("{package} did not provide {name}"))
}

fn install(package: &str) -> Result<Output> {
    eprintln!("installing {package}");
    run(Command::new("apt-get").arg("update"))
        .and_then(|_| run(Command::new("apt-get").args(["install", "--yes", "--no-install-recommends", package])))
        .with_context(|| format!("install the package {package}"))
}

/// The folder of Debian's `ocml.bc` and `ockl.bc`.
pub fn rocm_libraries() -> Result<PathBuf> {
    Ok(file_of("rocm-device-libs", "ocml.bc")?.with_file_name(""))
}

/// Csmith, with the headers that its programs include.
pub fn csmith() -> Result<PathBuf> {
    file_of("libcsmith-dev", "safe_math.h")?;
    from_debian("csmith", "csmith")
}

/// LLVM 22 as a shared library.
pub fn llvm_library() -> Result<PathBuf> {
    file_of("libllvm22", "libLLVM-22.so")
}

/// The source of one of LLVM's manuals, such as `LangRef`.
pub fn llvm_manual(name: &str) -> Result<PathBuf> {
    file_of("llvm-22-doc", &format!("{name}.rst.txt"))
}

fn file_of(package: &str, name: &str) -> Result<PathBuf> {
    let list = || run(Command::new("dpkg").args(["--listfiles", package]));
    let files = String::from_utf8(list().or_else(|_| install(package).and_then(|_| list()))?.stdout)?;
    files
        .lines()
        .map(PathBuf::from)
        .find(|file| file.ends_with(name))
        .with_context(|| format!("{package} has no {name}"))
}

/// AMD assembly as a relocatable object. Of the compiler's `flags`, those that set features are passed on.
pub fn assemble(assembly: &[u8], cpu: &str, flags: &[impl AsRef<str>]) -> Result<Vec<u8>> {
    let mut mc = Command::new(llvm("llvm-mc")?);
    mc.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", &format!("-mcpu={cpu}")]);
    // The text names the halves of registers, however the compiler was told to hold 16-bit values.
    let features =
        flags.iter().filter_map(|flag| flag.as_ref().strip_prefix("-mattr=")).flat_map(|list| list.split(','));
    let mut features: Vec<_> = features.filter(|feature| !feature.ends_with("real-true16")).collect();
    // The module's own functions may have set these, and `llvm-mc` wants to be told the same.
    let target = String::from_utf8_lossy(
        assembly.split(|&byte| byte == b'\n').find(|line| line.starts_with(b"\t.amdgcn_target")).unwrap_or_default(),
    );
    let settings = [(":xnack+", "+xnack"), (":xnack-", "-xnack"), (":sramecc+", "+sramecc"), (":sramecc-", "-sramecc")];
    features.extend(settings.into_iter().filter(|setting| target.contains(setting.0)).map(|setting| setting.1));
    output(mc.arg(format!("-mattr={}", features.join(","))), assembly)
}

/// Relocatable AMD objects as one shared object.
pub fn link(objects: &[Vec<u8>]) -> Result<Vec<u8>> {
    let (folder, mut lld) = (tempfile::tempdir()?, Command::new(llvm("ld.lld")?));
    for (index, object) in objects.iter().enumerate() {
        let path = folder.path().join(format!("{index}.o"));
        std::fs::write(&path, object)?;
        lld.arg(path);
    }
    output(lld.args(["-shared", "--threads=1", "-o", "-"]), b"")
}

pub fn ptxas() -> Result<PathBuf> {
    from_wheel(NVCC_WHEEL, "nvidia/cuda_nvcc/bin/ptxas")
}

/// The `ptxas` that knows this module's version of PTX.
pub fn ptxas_for(ptx: &[u8]) -> Result<PathBuf> {
    let version = ptx.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b".version "));
    match version {
        Some([b'9', ..]) => unpacked(NVCC_13_WHEEL, "ptxas-13", "nvidia/cu13/bin/ptxas"),
        _ => ptxas(),
    }
}

/// Fails unless `ptxas` accepts the PTX. It does not optimise, which would take most of the time.
pub fn assemble_ptx(ptx: &[u8], cpu: &str) -> Result<()> {
    let (source, object) = (tempfile::NamedTempFile::new()?, tempfile::NamedTempFile::new()?);
    std::fs::write(&source, ptx)?;
    let mut ptxas = Command::new(ptxas_for(ptx)?);
    output(ptxas.args(["-c", "-O0", "-arch", cpu, "-o"]).args([object.path(), source.path()]), b"").map(drop)
}

pub fn nvdisasm() -> Result<PathBuf> {
    from_wheel("nvidia-cuda-nvdisasm", "nvidia/cu13/bin/nvdisasm")
}

/// The bitcode of NVIDIA's mathematical library.
pub fn libdevice() -> Result<PathBuf> {
    let beside_ptxas = ptxas()?.canonicalize()?.with_file_name("../nvvm/libdevice/libdevice.10.bc");
    if beside_ptxas.is_file() {
        return Ok(beside_ptxas);
    }
    from_wheel(NVCC_WHEEL, "nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc")
}

/// NVIDIA's own libNVVM.
pub fn nvidias_nvvm() -> Result<PathBuf> {
    unpacked(NVCC_WHEEL, "ptxas", "nvidia/cuda_nvcc/nvvm/lib64/libnvvm.so")
}

/// Python 3, able to import NumPy.
pub fn python() -> Result<Command> {
    let mut python = Command::new("python3");
    if run(Command::new("python3").args(["-c", "import numpy"])).is_err() {
        let module = from_wheel("numpy", "numpy/__init__.py")?;
        python.env("PYTHONPATH", module.with_file_name(".."));
    }
    Ok(python)
}

/// A program on the path, or else from a Python wheel unpacked under `target/tools`.
fn from_wheel(requirement: &str, file: &str) -> Result<PathBuf> {
    let name = file.rsplit('/').next().unwrap_or(file);
    on_path(name).map_or_else(|| unpacked(requirement, name, file), Ok)
}

/// A file of a Python wheel, which is unpacked in the folder `name` of `target/tools`.
fn unpacked(requirement: &str, name: &str, file: &str) -> Result<PathBuf> {
    static INSTALLING: Mutex<()> = Mutex::new(());
    let _alone = INSTALLING.lock();
    let folder = target_dir().join("tools").join(name);
    if !folder.join(file).is_file() {
        eprintln!("installing {requirement}");
        let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", requirement, "--target"];
        run(Command::new("python3").args(pip).arg(&folder)).with_context(|| format!("{name} is missing"))?;
    }
    if !folder.join(file).is_file() {
        bail!("{requirement} did not provide {name}");
    }
    Ok(folder.join(file))
}
