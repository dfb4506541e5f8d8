//! libNVVM's options, as Warplow's.

use warplow_compiler::{Division, FpContract, OptLevel, Options};

const DEFAULTS: [&str; 5] = ["-arch=compute_75", "-ftz=0", "-fma=1", "-prec-div=1", "-prec-sqrt=1"];

/// The processor that `compute_NN` stands for.
pub fn processor(architecture: &str) -> Option<String> {
    let name = format!("sm_{}", architecture.strip_prefix("compute_")?);
    warplow_compiler::processors().contains(&&*name).then_some(name)
}

pub fn parse(given: &[String]) -> Result<Options, String> {
    let mut options = Options::default();
    options.optimize = true;
    for option in DEFAULTS.into_iter().chain(given.iter().map(String::as_str)) {
        set(&mut options, option).map_err(|cause| format!("warplow: error: `{option}`: {cause}"))?;
    }
    Ok(options)
}

fn set(options: &mut Options, option: &str) -> Result<(), &'static str> {
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let truth = || ["0", "1"].iter().position(|&it| it == value).map(|it| it == 1).ok_or("it takes 0 or 1");
    // libdevice asks about some of them.
    let mut answer = |question: &str| truth().inspect(|&on| options.definitions.push((question.into(), on.into())));
    match name {
        "-arch" => options.processor = Some(processor(value).ok_or("Warplow has compute_70 to compute_121")?),
        "-opt" if value == "0" => options.opt_level = OptLevel::O0,
        "-opt" if matches!(value, "1" | "2" | "3") => options.opt_level = OptLevel::O2,
        "-opt" => return Err("it takes 0 to 3"),
        "-ftz" => options.flush_subnormals = answer("__CUDA_FTZ")?,
        "-prec-div" => options.nvptx_division = (!answer("__CUDA_PREC_DIV")?).then_some(Division::FullRange),
        "-prec-sqrt" => options.nvptx_exact_sqrt = (!answer("__CUDA_PREC_SQRT")?).then_some(false),
        "-fma" => options.fp_contract = if truth()? { FpContract::Fast } else { FpContract::Off },
        // Source lines are kept whenever the IR has them.
        "-g" | "-generate-line-info" if name == option => {}
        // These only tune the compiler.
        "-jump-table-density" if value.parse().is_ok_and(|percent: u8| percent <= 101) => {}
        "-split-compile" if value.parse::<u32>().is_ok() => {}
        "-gen-lto" => return Err("Warplow makes PTX, and no LTO IR; turn link-time optimisation off"),
        _ => return Err("there is no such option"),
    }
    Ok(())
}
