//! The modes that a module asks the hardware for: the target ID's settings, where work-groups lie, and the float mode.

use crate::processor::{Config, Features, Format, Processor};
use warplow_ir::{Convention, Denormal, DenormalMode, Error, Function, GlobalKind, Linkage, Module, Result};

/// `features`, in the form of `-mattr`, override what the module says.
pub fn configure(
    module: &mut Module,
    processor: Processor,
    features: &str,
    format: Format,
) -> std::result::Result<Config, String> {
    let mut config = Config::new(processor, features, format)?;
    // What is said for another processor does not bind this one.
    let applies = |function: &&Function| {
        function.defined && function.attrs.string("target-cpu").is_none_or(|cpu| cpu == processor.name)
    };
    let functions = || module.globals.values().filter_map(|global| global.as_function()).filter(applies);
    // Functions that ask for different sizes of wave are refused one by one.
    let asks_for = |name| switch(features, name).is_none() && functions().any(|it| feature(it, name) == Some(true));
    if switch(features, "wavefrontsize32") != Some(true) && asks_for("wavefrontsize64") {
        config = Config::new(processor, &format!("{features},+wavefrontsize64"), format)?;
    }
    config.flat_scratch |= asks_for("enable-flat-scratch");
    let (has_xnack, has_sramecc) = (config.has(Features::XNACK), config.has(Features::SRAMECC));
    for (name, exists, setting) in
        [("xnack", has_xnack, &mut config.xnack), ("sramecc", has_sramecc, &mut config.sramecc)]
    {
        let flags = module.flags.iter().filter(|flag| flag.0.strip_prefix("amdgpu.") == Some(name));
        let mut stated = flags.map(|flag| flag.1 != 0).chain(functions().filter_map(|it| feature(it, name)));
        // If they differ, code that runs with either setting suits them all.
        if setting.is_none() && exists {
            *setting = stated.next().filter(|&first| stated.all(|other| other == first));
        }
    }
    match switch(features, "cumode") {
        None => config.cu_mode = functions().next().is_some() && functions().all(wants_cu_mode),
        Some(true) => {}
        Some(false) => {
            functions_mut(module).filter(|(_, function)| wants_cu_mode(function)).for_each(|(_, function)| {
                let own = function.attrs.string(FEATURES).unwrap_or_default();
                function.attrs.set_string(FEATURES, format!("{own},-cumode"));
            })
        }
    }
    Ok(config)
}

const FEATURES: &str = "target-features";

/// Whether the last mention of a feature in a list turns it on.
fn switch(list: &str, name: &str) -> Option<bool> {
    let sign = |entry| str::trim(entry).strip_suffix(name).filter(|sign| matches!(*sign, "+" | "-" | ""));
    list.contains(name).then(|| list.rsplit(',').find_map(sign))?.map(|sign| sign != "-")
}

/// A name that Warplow does not ask for is one of LLVM's facts about the processor, or of its choices among instructions.
pub fn feature(function: &Function, name: &str) -> Option<bool> {
    switch(function.attrs.string(FEATURES)?, name)
}

fn wants_cu_mode(function: &Function) -> bool {
    feature(function, "cumode") == Some(true)
}

/// A kernel chooses where its work-groups lie. Code for a pair of compute units is right on one too, so a function
/// follows the whole module.
pub fn config_of(config: &Config, function: &Function) -> Config {
    let mut own = *config;
    own.cu_mode |= function.convention == Convention::Kernel && wants_cu_mode(function);
    own
}

fn functions_mut(module: &mut Module) -> impl Iterator<Item = (Linkage, &mut Function)> {
    module.globals.values_mut().filter_map(|global| match &mut global.kind {
        GlobalKind::Function(function) if function.defined => Some((global.linkage, function)),
        _ => None,
    })
}

/// Gives each function the denormal modes that it will really run in, or `Dynamic` if they are not known.
///
/// Only a kernel sets the mode register, so that is so whatever a function expects.
pub fn settle_denormals(module: &mut Module) -> Result<()> {
    for global in module.globals.values() {
        if let Some(Function { defined: true, attrs, .. }) = global.as_function()
            && [attrs.denormals.float.input, attrs.denormals.other.input].contains(&Denormal::PositiveZero)
        {
            let cause = "takes subnormal operands for +0, and the denormal mode `positive-zero` is not supported";
            return Err(Error::at(global.pos, format!("`{}` {cause}", global.display_name())));
        }
    }
    let halves: [fn(&mut Function) -> &mut DenormalMode; 2] =
        [|function| &mut function.attrs.denormals.float, |function| &mut function.attrs.denormals.other];
    for half in halves {
        let mut of_kernels = None;
        for (_, kernel) in functions_mut(module).filter(|(_, function)| function.convention == Convention::Kernel) {
            let mode = half(kernel);
            let settle = |treatment| if treatment == Denormal::PreserveSign { treatment } else { Denormal::Keep };
            *mode = DenormalMode { output: settle(mode.output), input: settle(mode.input) };
            of_kernels =
                Some(if of_kernels.is_none_or(|others| others == *mode) { *mode } else { DenormalMode::DYNAMIC });
        }
        for (linkage, function) in functions_mut(module).filter(|(_, it)| it.convention != Convention::Kernel) {
            let mode = half(function);
            *mode = match of_kernels {
                // This spares each division two changes of the mode.
                Some(DenormalMode::KEEP) if linkage == Linkage::Internal => DenormalMode::KEEP,
                Some(actual) if actual != *mode => DenormalMode::DYNAMIC,
                _ => *mode,
            };
        }
    }
    Ok(())
}

/// The two bits of the mode register: the low one keeps subnormal operands, and the high one results.
pub fn denormal_bits(mode: DenormalMode) -> Option<u32> {
    let keeps = |treatment| (treatment != Denormal::Dynamic).then_some(u32::from(treatment != Denormal::PreserveSign));
    Some(keeps(mode.input)? | keeps(mode.output)? << 1)
}

/// `amdgpu-ieee` or `amdgpu-dx10-clamp`, which are on unless a kernel says otherwise.
pub fn is_on(kernel: &Function, attribute: &str) -> bool {
    kernel.attrs.string(attribute).is_none_or(|value| matches!(value, "" | "true"))
}

/// `v_max` flushes its operands but not its result, and quiets a NaN only in IEEE mode.
pub fn max_is_canonical(config: &Config, function: &Function) -> bool {
    let modes = [function.attrs.denormals.float, function.attrs.denormals.other];
    let flushes_enough = |mode: DenormalMode| mode.output == Denormal::Keep || mode.input == Denormal::PreserveSign;
    modes.into_iter().all(flushes_enough) && (is_on(function, "amdgpu-ieee") || !config.has(Features::IEEE_MODE))
}
