//! `cargo xtask reports`: modules that show what other compilers get wrong must do what their opening comments say.
//!
//! Each is written for one vendor. Its spelling is changed for the other, so that it runs on every simulator.

use crate::toolchain::{self, Selection, Toolchain};
use crate::tools;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Options, Tolerance};

#[derive(clap::Args)]
pub struct Args {
    /// The folder of the modules, `<name>.<cpu>.ll`
    dir: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Also pass the wide dot product through ptxas, which takes it over a minute
    #[arg(long)]
    slow: bool,
}

const WIDE_DOT_PRODUCT: &str = "wide-ordered-dot-product";
const SPELLINGS: [(&str, &str); 3] = [
    ("nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"),
    ("ptx_kernel", "amdgpu_kernel"),
    ("nvvm.read.ptx.sreg.tid.x", "amdgcn.workitem.id.x"),
];

macro_rules! bytes {
    ($values:expr) => {
        $values.into_iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>()
    };
}

macro_rules! value {
    ($number:expr) => {
        Arg::Value($number.to_le_bytes().into())
    };
}

fn changes(before: Vec<u8>, after: Vec<u8>) -> Arg {
    let [initial, expect] = [before, after].map(|bytes| Array::new(Element::Unsigned(1), bytes));
    Arg::Buffer(Buffer { name: "buffer".into(), initial, expect: Some(expect), tolerance: None })
}

fn input(bytes: Vec<u8>) -> Arg {
    changes(bytes.clone(), bytes)
}

fn output(bytes: Vec<u8>) -> Arg {
    changes(vec![0xcd; bytes.len()], bytes)
}

fn launches(name: &str) -> Result<Vec<Launch>> {
    let launch = |kernel: &str, threads, args| Launch {
        kernel: kernel.into(),
        grid: [1; 3],
        block: [threads, 1, 1],
        shared_bytes: 0,
        args,
    };
    let run = |args| launch("run", 1, args);
    Ok(match name {
        "atomicrmw-keeps-ordering" => vec![
            launch("publish", 1, vec![output(bytes!([7u32])), output(bytes!([1u32])), value!(7u32)]),
            launch(
                "consume",
                1,
                vec![input(bytes!([7u32])), changes(bytes!([1u32]), bytes!([3u32])), output(bytes!([7u32]))],
            ),
        ],
        "bit-packed-vector-global" => vec![run(vec![output(vec![0x4d])])],
        "cyclic-global-initialisers" => {
            [(0u32, 10u64), (3, 20), (6, 10)].map(|(steps, end)| run(vec![output(bytes!([end])), value!(steps)])).into()
        }
        "divergent-dynamic-alloca" => vec![launch("run", 100, vec![output(bytes!((0..100u32).map(|lane| 3 * lane)))])],
        "fp128-arithmetic" => vec![run(vec![output(bytes!([1f64])), value!(2f64.powi(60)), value!(1f64)])],
        "i128-division" => {
            let pair = |lane: i128| {
                [(lane - 32) * (i128::MAX / 33), ((-0x1234_5678_9abc_def1 << 60) >> (2 * lane)) ^ -(lane % 2) | 1]
            };
            let answers = (0..64).map(pair).flat_map(|[n, d]| [n / d, (n as u128 % d as u128) as i128]);
            vec![launch("run", 64, vec![changes(bytes!((0..64).flat_map(pair)), bytes!(answers))])]
        }
        "indirect-call-byval-alignment" => vec![run(vec![input(bytes!([50u64, 8])), output(bytes!([42u64]))])],
        "kernel-alias-descriptor" => vec![launch("fill", 1, vec![output(bytes!([9u32])), value!(9u32)])],
        "odd-and-wide-integer-calls" => [0x12ab_cdefu32, u32::MAX]
            .map(|x| {
                let (y, high) = (u128::MAX / 7, u128::from(x.wrapping_add(1) % (1 << 24)));
                run(vec![output(bytes!([y, high])), value!(x), value!(y)])
            })
            .into(),
        "odd-width-kernel-parameters" => {
            let sum = output(bytes!([1u64 + 0x1f + 0xff_fffe + 0xffff_ffff_fffd]));
            vec![run(vec![sum, value!(1u8), value!(0x1fu8), value!(0xff_fffeu32), value!(0xffff_ffff_fffdu64)])]
        }
        "punctuation-in-symbol-names" => vec![run(vec![output(bytes!([42u32])), value!(14u32)])],
        "standard-math-intrinsics" => [(0.75f32, 2.5f64), (-40.0, 100.25), (88.0, 1e-3)]
            .map(|(x, y)| {
                // Read as floats, the low half of the double must be exact or nearly so.
                let singles = [f64::from(x).sin() as f32, f64::from(x).exp() as f32];
                let expect = Array::new(Element::Float(4), [bytes!(singles), bytes!([y.powf(y)])].concat());
                let (initial, tolerance) =
                    (Array::new(Element::Float(4), vec![0; 16]), Tolerance { rtol: 1.2e-7, atol: 0.0 });
                let out = Buffer { name: "out".into(), initial, expect: Some(expect), tolerance: Some(tolerance) };
                run(vec![Arg::Buffer(out), value!(x), value!(y)])
            })
            .into(),
        WIDE_DOT_PRODUCT => {
            let [left, right] =
                [0.37f32, 1.91].map(|step| Vec::from_iter((0..16384u16).map(|at| (step * f32::from(at)).sin())));
            let dot = left.iter().zip(&right).fold(0.5f32, |sum, (x, y)| sum + x * y);
            vec![run(vec![input(bytes!(left)), input(bytes!(right)), output(bytes!([dot])), value!(0.5f32)])]
        }
        "zero-size-arguments" => vec![run(vec![output(bytes!([-2i32])), value!(5u32), value!(7u32)])],
        _ => bail!("no launch is known for this module"),
    })
}

/// What the comment promises and no launch shows.
fn check_text(name: &str, ptx: &str) -> Result<()> {
    let wanted: &[&str] = match name {
        "atomicrmw-keeps-ordering" => &["atom.release.sys.global.exch", "atom.acquire.gpu.global.add"],
        "indirect-call-byval-alignment" => {
            &["(.param .align 8 .b8 _[16])", ".align 8 .b8 $arg0", ".align 8 .b8 length_param_0"]
        }
        _ => &[],
    };
    wanted
        .iter()
        .try_for_each(|text| ptx.contains(text).then_some(()).with_context(|| format!("the PTX lacks `{text}`")))
}

/// With the flags that the corpus is measured with.
fn check_with_ptxas(path: &Path, cpu: &str) -> Result<()> {
    let mut command = Command::new(tools::warplow("checked")?);
    command.arg(path).args([&format!("-mcpu={cpu}"), "-mattr=+ptx87", "-o", "-"]);
    let ptx = tools::output(&mut command, b"")?;
    if !path.to_string_lossy().contains(WIDE_DOT_PRODUCT) {
        return tools::assemble_ptx(&ptx, cpu);
    }
    // This takes over a minute. With -O0, `ptxas` would also take over 20 GB.
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("dot.ptx"), ptx)?;
    tools::run(Command::new(tools::ptxas()?).args(["-c", "-arch", cpu, "dot.ptx"]).current_dir(&folder)).map(drop)
}

fn check(name: &str, ir: &str, toolchain: &Toolchain) -> Result<()> {
    let respell = |ir: String, &(nvidia, amd): &(&str, &str)| match toolchain.cpu.is_amd() {
        false => ir.replace(amd, nvidia),
        true => ir.replace(nvidia, amd),
    };
    let module = toolchain.compile(SPELLINGS.iter().fold(ir.into(), respell).as_bytes())?;
    if toolchain.cpu.is_amd() {
        warplow_sim::check_paths(&module)?;
    } else {
        check_text(name, std::str::from_utf8(&module)?)?;
    }
    launches(name)?.iter().try_for_each(|launch| toolchain::check(&module, launch, Options::default()).map(drop))
}

pub fn run(args: &Args) -> Result<()> {
    let (toolchains, mut checks, mut failures) = (args.selection.toolchains()?, 0, 0);
    for entry in walkdir::WalkDir::new(&args.dir).sort_by_file_name() {
        let path = entry?.into_path();
        let file = path.file_name().unwrap_or_default().to_string_lossy();
        let Some((name, cpu)) = file.strip_suffix(".ll").and_then(|stem| stem.rsplit_once('.')) else { continue };
        let ir = std::fs::read_to_string(&path)?;
        let mut results: Vec<_> =
            toolchains.iter().map(|each| check(name, &ir, each).with_context(|| each.to_string())).collect();
        if cpu.starts_with("sm_") && (args.slow || name != WIDE_DOT_PRODUCT) {
            results.push(check_with_ptxas(&path, cpu));
        }
        checks += results.len();
        for error in results.into_iter().filter_map(Result::err) {
            println!("FAIL {name}: {error:#}");
            failures += 1;
        }
    }
    println!("{} of {checks} checks pass", checks - failures);
    ensure!(checks != 0 && failures == 0, "{failures} checks failed");
    Ok(())
}
