//! The launcher on single commands. Their sources need no headers, so each takes a moment.

use super::projects::{code_object, floats, is_warplows, simulate};
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

const HEADER: &str = r#"#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"#;
const SOURCES: [(&str, &str); 5] = [
    ("k.cu", "KERNEL k(float *x) { x[0] = x[0] * x[1] + x[2]; x[1] /= x[2]; }"),
    ("caller.cu", "DEVICE float scaled(float);\nKERNEL k(float *x) { x[0] = scaled(x[1]); }"),
    ("callee.cu", "DEVICE float factor = 3;\nDEVICE float scaled(float x) { return factor * x; }"),
    ("wrong.cu", "KERNEL k() { undeclared(); }"),
    ("refused.cu", "DEVICE __attribute__((naked)) void f() { asm(\"s_endpgm\"); }\nKERNEL k() { f(); }"),
];
const ATOMICS: &str = "__global__ void k(int *x) { atomicCAS(x, 1, 2); RMW; }";
const HIP: &str = "clang-22 -x hip -nogpuinc -nogpulib -O2 --offload-arch=gfx942";

/// A folder with the sources, in which lines of shell are run.
struct Folder<'a> {
    folder: tempfile::TempDir,
    launcher: &'a Path,
    cuda: &'a Path,
}

impl<'a> Folder<'a> {
    fn new(launcher: &'a Path, cuda: &'a Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("tmp"))?;
        fs::write(folder.path().join("gpu.h"), HEADER)?;
        fs::write(folder.path().join("atomics.cu"), ATOMICS)?;
        for (name, text) in SOURCES {
            fs::write(folder.path().join(name), format!("#include \"gpu.h\"\n{text}\n"))?;
        }
        Ok(Self { folder, launcher, cuda })
    }

    fn shell(&self, line: &str) -> Command {
        let cuda =
            format!("clang-22 --cuda-path={} -Wno-unknown-cuda-version -O2 --offload-arch=sm_80", self.cuda.display());
        let mut shell = Command::new("sh");
        shell.args(["-ec", line]).current_dir(&self.folder).env("TMPDIR", self.folder.path().join("tmp"));
        shell.env("LAUNCH", self.launcher).env("HIP", HIP).env("CUDA", cuda).env_remove("WARPLOW_FALLBACK");
        shell.env("CCACHE_DIR", self.folder.path().join("cache"));
        shell
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        let entries = fs::read_dir(self.folder.path().join(folder))?;
        entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
    }

    /// Gives all that the line printed.
    fn run(&self, line: &str, expected: i32) -> Result<String> {
        let Output { status, stdout, stderr } = self.shell(line).output()?;
        let printed = String::from_utf8_lossy(&[stdout, stderr].concat()).into_owned();
        ensure!(status.code() == Some(expected), "`{line}` ended with {status}:\n{printed}");
        ensure!(self.names("tmp")?.is_empty(), "`{line}` left temporary files");
        Ok(printed)
    }

    fn prints(&self, line: &str, status: i32, part: &str) -> Result<()> {
        let printed = self.run(line, status)?;
        ensure!(printed.contains(part), "`{line}` printed no `{part}`:\n{printed}");
        Ok(())
    }

    /// The line writes `out`, of which this gives the code for gfx942.
    fn code(&self, line: &str) -> Result<Vec<u8>> {
        self.run(&format!("rm -f out; {line} -o out"), 0)?;
        code_object(&fs::read(self.folder.path().join("out"))?, "gfx942").context(line.to_owned())
    }

    fn runs_right(&self, line: &str, expected: [f32; 3]) -> Result<()> {
        let code = self.code(line)?;
        ensure!(is_warplows(&code)?, "the code of `{line}` is LLVM's");
        simulate(&code, "k", [1, 1], vec![floats(&[2.0, 3.0, 4.0], Some(&expected))]).context(line.to_owned())
    }
}

pub fn check(launcher: &Path, cuda: &Path) -> Result<()> {
    tools::from_debian("ccache", "ccache")?;
    for check in [outputs, relocatable_code, floating_point, failures, ccache, interruption] {
        check(&Folder::new(launcher, cuda)?)?;
    }
    println!("single commands behave as clang's do");
    Ok(())
}

fn outputs(folder: &Folder) -> Result<()> {
    folder.run(r#"printf '%s\n' -c '-DTEXT="a $b\\\\"' k.cu > 'some flags'"#, 0)?;
    for flags in [
        "-c k.cu -O0 -g",
        "-c k.cu --offload-arch=gfx1100 --offload-arch=gfx90a:xnack+ --offload-compress",
        "-c k.cu --offload-new-driver",
        "-c k.cu -foffload-lto",
        "-c k.cu -save-temps -g",
        "-c k.cu -mllvm -amdgpu-early-inline-all=true -mllvm -enable-post-misched=0 -mcode-object-version=5",
        "-c k.cu '-DTEXT=one\n two'",
        "'@some flags'",
        "-c - --cuda-host-only <k.cu -o host.o; $LAUNCH $HIP -c k.cu",
    ] {
        folder.runs_right(&format!("$LAUNCH $HIP {flags}"), [10.0, 0.75, 4.0])?;
    }
    folder.prints("cat k-hip-*gfx942.s", 0, ".Lend")?;
    folder.run("$HIP -c k.cu -MD -MF llvm.d; $LAUNCH $HIP -c k.cu -MD; grep gpu.h k.d; cmp k.d llvm.d", 0)?;
    // These make no device code.
    for flags in ["-E k.cu", "-c k.cu --cuda-host-only", "-c -emit-llvm k.cu", "-S -emit-llvm --cuda-device-only k.cu"]
    {
        folder.run(&format!("$HIP -cuid=1 {flags} -o llvm; $LAUNCH $HIP -cuid=1 {flags} -o ours; cmp llvm ours"), 0)?;
    }
    folder.prints("echo 'int x;' | $LAUNCH cc -x c -S - -o -", 0, "x:")?;
    folder.prints("$LAUNCH $HIP -c k.cu -Rpass-analysis=kernel-resource-usage", 0, "waves per SIMD")
}

fn relocatable_code(folder: &Folder) -> Result<()> {
    for driver in ["--no-offload-new-driver", "--offload-new-driver"] {
        let link = format!("-fgpu-rdc {driver} -shared -no-hip-rt");
        folder.run(&format!("$LAUNCH $HIP -fPIC -fgpu-rdc {driver} -c caller.cu callee.cu"), 0)?;
        // The link is clang's own.
        folder.runs_right(
            &format!("clang-22 --hip-link -nogpulib --offload-arch=gfx942 {link} caller.o callee.o"),
            [9.0, 3.0, 4.0],
        )?;
        folder.runs_right(&format!("$LAUNCH $HIP -fPIC {link} caller.cu callee.cu"), [9.0, 3.0, 4.0])?;
    }
    let cuda = "$CUDA -nogpuinc -fPIC -fgpu-rdc";
    folder
        .run(&format!("$LAUNCH {cuda} -c caller.cu callee.cu; PATH=$PATH:{}/bin {cuda} --offload-link -shared caller.o callee.o", folder.cuda.display()), 0)
        .map(drop)
}

fn floating_point(folder: &Folder) -> Result<()> {
    let (cuda, hip) = ("$CUDA -nogpuinc k.cu", "$HIP k.cu");
    for (compiler, flags, part) in [
        (cuda, "", "fma.rn.f32"),
        (cuda, "", "div.rn.f32"),
        (cuda, "-ffp-contract=off", "mul.rn.f32"),
        (cuda, "-ffast-math -fgpu-flush-denormals-to-zero", "div.approx.ftz.f32"),
        (cuda, "-mllvm -nvptx-prec-divf32=1", "div.full.f32"),
        (hip, "", "v_div_fixup_f32"),
        (hip, "-ffp-contract=off", "v_add_f32"),
        (hip, "-fno-hip-fp32-correctly-rounded-divide-sqrt", "v_frexp_mant_f32"),
        (hip, "-fgpu-flush-denormals-to-zero", "float_denorm_mode_32 0"),
    ] {
        // What LLVM does is the measure.
        for launch in ["", "$LAUNCH"] {
            folder.prints(&format!("{launch} {compiler} {flags} --cuda-device-only -S -o -"), 0, part)?;
        }
    }
    let atomics = |rmw| folder.run(&format!("$LAUNCH $CUDA atomics.cu '-DRMW={rmw}' --cuda-device-only -S -o -"), 0);
    ensure!(!atomics("atomicAdd(x, 1)")?.contains("fence"), "CUDA's atomics have a fence");
    ensure!(atomics("__atomic_fetch_add(x, 1, __ATOMIC_SEQ_CST)")?.contains("fence"), "a program's own order is lost");
    Ok(())
}

fn failures(folder: &Folder) -> Result<()> {
    for (flags, status) in [("wrong.cu", 1), ("missing.cu", 1), ("k.cu -no-such-flag", 1), ("k.cu -lunused", 0)] {
        let [theirs, ours] =
            ["", "$LAUNCH"].map(|launch| folder.run(&format!("{launch} $HIP -c {flags} -o same.o"), status));
        let (theirs, ours) = (theirs?, ours?);
        ensure!(!ours.is_empty() && ours == theirs, "for `{flags}`, clang says\n{theirs}and the launcher\n{ours}");
    }
    folder.prints("$LAUNCH $CUDA -nogpuinc -c k.cu -Xcuda-ptxas --no-such-flag", 255, "ptxas")?;
    for (flags, cause) in [
        ("refused.cu", "naked"),
        ("k.cu --offload-arch=gfx908", "unknown processor `gfx908`"),
        ("k.cu -mllvm -amdgpu-waitcnt-forcezero", "amdgpu-waitcnt-forcezero"),
    ] {
        folder.prints(&format!("rm -f out; $LAUNCH $HIP -c {flags} -o out"), 1, cause)?;
        ensure!(!folder.names("")?.contains(&"out".into()), "`{flags}` left an object");
        folder.prints(
            &format!("WARPLOW_FALLBACK=1 $LAUNCH $HIP -c {flags} -o out; test -s out"),
            0,
            "falling back to LLVM",
        )?;
    }
    folder.prints("$LAUNCH nvcc -c k.cu", 1, "use clang")?;
    folder.prints("$LAUNCH no-such-compiler -c k.cu", 1, "cannot run `no-such-compiler`")
}

fn ccache(folder: &Folder) -> Result<()> {
    for round in 0..2 {
        ensure!(!is_warplows(&folder.code("ccache $HIP -c k.cu")?)?, "LLVM's build got Warplow's object");
        folder.runs_right("$LAUNCH ccache $HIP -c k.cu", [10.0, 0.75, 4.0])?;
        folder.prints("ccache --print-stats", 0, &format!("direct_cache_hit\t{}\n", 2 * round))?;
    }
    folder.prints("WARPLOW_FALLBACK=1 $LAUNCH ccache $HIP -c refused.cu", 0, "falling back")?;
    folder.prints("$LAUNCH ccache $HIP -c refused.cu", 1, "naked")?;
    // A project may put ccache first by itself.
    let clang = tools::llvm("clang")?.display().to_string();
    folder.runs_right(&format!("ccache $LAUNCH {} -c k.cu", HIP.replace("clang-22", &clang)), [10.0, 0.75, 4.0])
}

/// The host's compilation waits for ever on a pipe, with its object begun and the device's files made.
fn interruption(folder: &Folder) -> Result<()> {
    folder.run(r"mkfifo pipe; printf '#ifndef __HIP_DEVICE_COMPILE__\n#include <pipe>\n#endif\n' >> k.cu", 0)?;
    let before = folder.names("")?.len();
    for (name, number) in [("INT", 2), ("TERM", 15)] {
        let mut launcher = folder.shell("exec $LAUNCH $HIP -I. -c k.cu").spawn()?;
        let start = Instant::now();
        while folder.names("")?.len() == before && start.elapsed() < Duration::from_secs(60) {
            std::thread::sleep(Duration::from_millis(10));
        }
        let has_begun = folder.names("")?.len() > before && !folder.names("tmp")?.is_empty();
        tools::run(&mut folder.shell(&format!("kill -{name} {}", launcher.id())))?;
        ensure!(launcher.wait()?.signal() == Some(number) && has_begun, "SIG{name} did not end the launcher at work");
        ensure!(folder.names("")?.len() == before && folder.names("tmp")?.is_empty(), "SIG{name} left files");
    }
    Ok(())
}
