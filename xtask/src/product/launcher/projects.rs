//! Builds `examples/cmake`, takes the device code out of the programs, and runs it on the simulator.

use crate::tools;
use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};
use std::fs;
use std::path::Path;
use std::process::Command;
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Tolerance};

/// Gives the program. Any flags are those that the same build needs without the launcher.
fn build(launcher: &Path, language: &str, cmake: &mut Command, architectures: &str, flags: &str) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let clang = tools::llvm("clang")?.canonicalize()?.with_file_name("clang++");
    cmake.arg("-S").arg(tools::workspace_root().join("examples/cmake").join(language.to_lowercase()));
    cmake.arg("-B").arg(folder.path()).arg("-DCMAKE_BUILD_TYPE=RelWithDebInfo");
    let (clang, launcher) = (clang.display().to_string(), launcher.display().to_string());
    let settings =
        [("COMPILER", &*clang), ("COMPILER_LAUNCHER", &launcher), ("ARCHITECTURES", architectures), ("FLAGS", flags)];
    tools::run(cmake.args(settings.map(|(name, value)| format!("-DCMAKE_{language}_{name}={value}"))))?;
    let mut make = Command::new(cmake.get_program());
    make.envs(cmake.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let said = tools::run(make.arg("--build").arg(folder.path()))?.stderr;
    ensure!(said.is_empty(), "the build warns: {}", String::from_utf8_lossy(&said));
    Ok(fs::read(folder.path().join("softplus"))?)
}

fn cmake() -> Result<Command> {
    Ok(Command::new(tools::from_debian("cmake", "cmake")?))
}

fn section<'a>(file: &'a [u8], name: &str) -> Result<&'a [u8]> {
    Ok(object::File::parse(file)?.section_by_name(name).with_context(|| format!("there is no {name}"))?.data()?)
}

/// One processor's code object, out of a host's object or program.
pub fn code_object(host: &[u8], cpu: &str) -> Result<Vec<u8>> {
    let mut bundler = Command::new(tools::from_debian("clang-offload-bundler-22", "clang-tools-22")?);
    let bundle = tempfile::NamedTempFile::new()?;
    fs::write(&bundle, section(host, ".hip_fatbin")?)?;
    bundler.args(["-unbundle", "-type=o", "-output=-"]).arg(format!("-input={}", bundle.path().display()));
    tools::output(bundler.arg(format!("-targets=hipv4-amdgcn-amd-amdhsa--{cpu}")), b"")
}

/// LLVM's objects name clang in `.comment`, beside the linker.
pub fn is_warplows(code_object: &[u8]) -> Result<bool> {
    Ok(!String::from_utf8_lossy(section(code_object, ".comment")?).contains("clang"))
}

pub fn floats(initial: &[f32], expect: Option<&[f32]>) -> Arg {
    let array = |values: &[f32]| Array::new(Element::Float(4), values.iter().flat_map(|x| x.to_le_bytes()).collect());
    let tolerance = Some(Tolerance { rtol: 1e-5, atol: 0.0 });
    Arg::Buffer(Buffer { name: String::new(), initial: array(initial), expect: expect.map(array), tolerance })
}

pub fn simulate(module: &[u8], kernel: &str, [blocks, threads]: [u32; 2], args: Vec<Arg>) -> Result<()> {
    let launch = Launch { kernel: kernel.into(), grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 0, args };
    let outcome = warplow_sim::run(module, &launch, Default::default())?;
    launch.check(&outcome.buffers).first().map_or(Ok(()), |mismatch| anyhow::bail!("{kernel}: {mismatch}"))
}

fn check_sum(module: &[u8]) -> Result<()> {
    let x = Vec::from_iter((0..300).map(|at| at as f32 / 30.0 - 5.0));
    let total = x.iter().map(|&x| f64::from(x).exp().ln_1p()).sum::<f64>() as f32;
    let args = vec![floats(&x, None), floats(&[0.0], Some(&[total])), Arg::Value(300u32.to_le_bytes().into())];
    simulate(module, "sum_softplus", [3, 128], args)
}

/// Some instruction must be traced from inside `softplus` to the kernel's call of it.
fn check_call_sites(code_object: &[u8]) -> Result<()> {
    let source = fs::read_to_string(tools::workspace_root().join("examples/cmake/softplus.cu"))?;
    let line_of =
        |text| source.lines().position(|line| line.contains(text)).map(|index| format!("softplus.cu:{}:", index + 1));
    let (inside, call) = line_of("return log1pf").zip(line_of("? softplus(")).context("the example has changed")?;
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, code_object)?;
    tools::run(Command::new(tools::llvm("llvm-dwarfdump")?).arg("--verify").arg(file.path()))?;
    let start = object::File::parse(code_object)?.section_by_name(".text").context("there is no code")?.address();
    let addresses: String =
        (0..section(code_object, ".text")?.len() as u64 / 4).map(|word| format!("{}\n", start + 4 * word)).collect();
    let mut symbolizer = Command::new(tools::llvm("llvm-symbolizer")?);
    let stacks = String::from_utf8(tools::output(symbolizer.arg("--obj").arg(file.path()), addresses.as_bytes())?)?;
    let is_traced = |stack: &str| match Vec::from_iter(stack.lines())[..] {
        [.., "softplus(float)", inner, "sum_softplus", outer] => inner.contains(&inside) && outer.contains(&call),
        _ => false,
    };
    ensure!(stacks.split("\n\n").any(is_traced), "no instruction is traced through the inlined call");
    Ok(())
}

pub fn hip(launcher: &Path, root: &Path) -> Result<()> {
    // HIP 5.2 is older than clang, and the libraries that its runtime needs are not here.
    let flags = format!(
        "-D__AMDGCN_WAVEFRONT_SIZE=64 -Xarch_gfx1030 -D__AMDGCN_WAVEFRONT_SIZE=32 -Wno-macro-redefined \
         -mcode-object-version=5 -Qunused-arguments -Wl,--allow-shlib-undefined -L{}/lib/x86_64-linux-gnu \
         -Wno-linker-warnings -Xclang -mlink-builtin-bitcode -Xclang {}",
        root.display(),
        tools::rocm_libraries()?.join("hip.bc").display()
    );
    let mut cmake = cmake()?;
    cmake.env("ROCM_PATH", root).env("HIP_DEVICE_LIB_PATH", tools::rocm_libraries()?);
    // With no other language in a project, CMake does not know to look in Debian's folders.
    let packages = [root, Path::new("/usr")].map(|root| root.join("lib/x86_64-linux-gnu/cmake"));
    cmake.env("CMAKE_PREFIX_PATH", std::env::join_paths([root, &packages[0], &packages[1]])?);
    let program = build(launcher, "HIP", &mut cmake, "gfx90a;gfx1030", &flags)?;
    for cpu in ["gfx90a", "gfx1030"] {
        let code = code_object(&program, cpu)?;
        ensure!(is_warplows(&code)?, "the code for {cpu} is LLVM's");
        check_sum(&code).and_then(|()| check_call_sites(&code)).context(cpu)?;
    }
    println!("the HIP example builds under CMake, gives the right sum, and tells its call sites");
    Ok(())
}

pub fn cuda(launcher: &Path, root: &Path) -> Result<()> {
    // With these the program holds the PTX too, in a form that can be read.
    let flags = "-Wno-unknown-cuda-version --cuda-include-ptx=all -Xcuda-fatbinary -compress=false -Qunused-arguments";
    // CMake asks `nvcc` for the layout, which that tells only from the top of conda's prefix.
    let prefix = root.ancestors().nth(2).context("the toolkit has no prefix")?;
    let program = build(launcher, "CUDA", cmake()?.env("CUDAToolkit_ROOT", prefix), "80;90", flags)?;
    let text = String::from_utf8_lossy(section(&program, ".nv_fatbin")?);
    let modules = Vec::from_iter(text.match_indices("\n.version ").filter_map(|(at, _)| text[at..].split('\0').next()));
    ensure!(modules.len() == 2, "the program has {} modules of PTX", modules.len());
    for ptx in modules {
        ensure!(ptx.contains("function_name $L__name"), "the PTX is LLVM's, or lacks its call sites");
        ensure!(ptx.contains("atom.") && !ptx.contains("fence") && !ptx.contains(".cas"), "`atomicAdd` is not bare");
        tools::assemble_ptx(ptx.as_bytes(), "sm_90")?;
        check_sum(ptx.as_bytes())?;
    }
    println!("the CUDA example builds under CMake, and gives the right sum with no fence");
    Ok(())
}
