//! `cargo xtask install`: checks that Warplow works outside its checkout.
//!
//! Installing builds everything twice more. So by default the packages are only checked to hold each file that the
//! build reads, and the programs that are tried are copies of those already built.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use walkdir::WalkDir;

#[derive(clap::Args)]
pub struct Args {
    /// Really install: the last commit with `cargo install --git`, and the packaged crates
    #[arg(long)]
    full: bool,
}

const PROGRAMS: [&str; 3] = ["warplow", "warplow-linker", "warplow-launcher"];
const MOST_BYTES: u64 = 10_000_000;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Packages the crates and unpacks them in `folder`. Gives their names.
fn unpack_crates(folder: &Path) -> Result<Vec<String>> {
    let target = tempfile::tempdir()?;
    let package = [
        "package",
        "--workspace",
        "--exclude=xtask",
        "--exclude=warplow-prove",
        "--exclude=warplow-python",
        "--no-verify",
        "--allow-dirty",
        "--target-dir",
    ];
    tools::run(tools::cargo().args(package).arg(target.path()))?;
    let mut names = Vec::new();
    for entry in fs::read_dir(target.path().join("package"))? {
        let entry = entry?;
        let file = entry.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(&format!("-{VERSION}.crate")) else { continue };
        fs::create_dir(folder.join(name))?;
        tools::run(
            Command::new("tar")
                .arg("-xzf")
                .arg(entry.path())
                .arg("--strip-components=1")
                .current_dir(folder.join(name)),
        )?;
        names.push(name.to_owned());
    }
    Ok(names)
}

/// `built` has Cargo's list of what it was built from beside it.
fn check_contents(folder: &Path, names: &[String], built: &Path) -> Result<()> {
    for file in names.iter().flat_map(|name| ["LICENSE-APACHE", "LICENSE-MIT", "README.md"].map(|file| (name, file))) {
        let size = fs::metadata(folder.join(file.0).join(file.1)).map_or(0, |metadata| metadata.len());
        ensure!(size > 100, "the package {} lacks {}", file.0, file.1);
    }
    let (crates, rule) =
        (tools::workspace_root().join("crates").canonicalize()?, fs::read_to_string(built.with_extension("d"))?);
    let sources = rule.split_once(": ").context("Cargo's list of sources is malformed")?.1.trim().replace("\\ ", "\0");
    let generated = tools::target_dir().canonicalize()?;
    for source in sources.split(' ').flat_map(|source| WalkDir::new(source.replace('\0', " "))) {
        let source = source?.path().canonicalize()?;
        let is_packaged = source.strip_prefix(&crates).is_ok_and(|within| folder.join(within).exists());
        ensure!(is_packaged || source.starts_with(&generated), "{} is in no package", source.display());
    }
    Ok(())
}

/// Uses the programs of `bin` in an empty folder, with nothing else on the path.
fn try_programs(bin: &Path) -> Result<()> {
    let (folder, examples) = (tempfile::tempdir()?, tools::workspace_root().join("examples"));
    for entry in fs::read_dir(examples.join("saxpy"))? {
        let entry = entry?;
        fs::copy(entry.path(), folder.path().join(entry.file_name()))?;
    }
    let run = |line: &str| {
        let mut words = line.split(' ');
        let mut command = Command::new(bin.join(words.next().unwrap_or_default()));
        tools::run(command.args(words).env_clear().env("PATH", bin).current_dir(&folder))
    };
    for (cpu, file_type) in [("sm_80", "asm"), ("gfx942", "hsaco")] {
        fs::copy(examples.join(format!("saxpy.{cpu}.ll")), folder.path().join("saxpy.ll"))?;
        for program in &PROGRAMS[..2] {
            run(&format!("{program} saxpy.ll -mcpu={cpu} -filetype={file_type} -o {program}.out"))?;
            let said = run(&format!("warplow run {program}.out --launch launch.json"))?.stderr;
            ensure!(said.ends_with(b"all buffers are as expected\n"), "the result for {cpu} was not checked");
        }
    }
    fs::write(folder.path().join("k.hip"), "__attribute__((global)) void k() {}")?;
    let hip =
        "-nogpuinc -nogpulib --offload-arch=gfx942 --cuda-device-only -S k.hip -Rpass-analysis=kernel-resource-usage";
    let said = run(&format!("warplow-launcher {} {hip}", tools::llvm("clang")?.display()))?.stderr;
    ensure!(said.ends_with(b"waves per SIMD\n"), "the launcher did not use Warplow");
    fs::write(folder.path().join("complete.sh"), run("warplow completions bash")?.stdout)?;
    try_completions(folder.path())
}

fn try_completions(folder: &Path) -> Result<()> {
    const COMPLETE: &str = r#"source ./complete.sh
        COMP_WORDS=(warplow "$@") COMP_CWORD=$#
        read -r _ _ _ _ _ _ function _ < <(complete -p warplow)
        $function warplow "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo -n "${COMPREPLY[*]}""#;
    for (words, expected) in [
        ("ru", "run"),
        ("c", "completions complete.sh"),
        ("-mcp", "-mcpu"),
        ("k.ll --optim", "--optimize"),
        ("k.ll -mcpu = sm_9", "sm_90 sm_90a"),
        ("k.ll --print-after sele", "select"),
        ("k.ll ru", ""),
        ("run k.ptx --device ", "sim cuda"),
        ("completions z", "zsh"),
    ] {
        let mut bash = Command::new("bash");
        let offered =
            tools::run(bash.args(["-c", COMPLETE, "bash"]).args(words.split(' ')).current_dir(folder))?.stdout;
        ensure!(offered == expected.as_bytes(), "for `{words}`, bash offers `{}`", String::from_utf8_lossy(&offered));
    }
    Ok(())
}

/// Runs `cargo install` from outside the checkout, and gives the folder of the programs.
fn install(root: &Path, args: &[String]) -> Result<PathBuf> {
    fs::create_dir(root)?;
    let mut cargo = tools::cargo();
    cargo.arg("install").args(args).arg("--root").arg(root).current_dir(root);
    cargo.env("CARGO_TARGET_DIR", std::path::absolute(tools::target_dir().join("install"))?);
    ensure!(cargo.status()?.success(), "cannot install");
    try_programs(&root.join("bin"))?;
    Ok(root.join("bin"))
}

pub fn run(args: &Args) -> Result<()> {
    let (built, scratch) = (tools::warplow("checked")?, tempfile::tempdir()?);
    let folder = scratch.path();
    let names = unpack_crates(folder)?;
    check_contents(folder, &names, &built)?;
    for program in PROGRAMS {
        fs::copy(built.with_file_name(program), folder.join("warplow").join(program))?;
    }
    try_programs(&folder.join("warplow"))?;
    println!("{} packages hold all that the build reads, and the programs work alone", names.len());
    if !args.full {
        return Ok(());
    }

    let url = format!("file://{}", tools::workspace_root().canonicalize()?.display());
    let bin = install(&folder.join("from-git"), &["--locked", "--git", &url, "warplow"].map(String::from))?;
    for program in PROGRAMS {
        tools::run(Command::new("strip").arg(bin.join(program)))?;
        let size = fs::metadata(bin.join(program))?.len();
        println!("from git, {program} works, and has {size} bytes when stripped");
        ensure!(size < MOST_BYTES, "that is over the limit of {MOST_BYTES}");
    }

    let place = |name: &str| folder.join(name).display().to_string();
    let patches = names.iter().map(|name| format!("--config=patch.crates-io.{name}.path='{}'", place(name)));
    install(
        &folder.join("from-crates"),
        &Vec::from_iter(patches.chain(["--debug".into(), "--path".into(), place("warplow")])),
    )?;
    println!("from the packaged crates, the programs work");
    Ok(())
}
