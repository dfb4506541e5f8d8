//! The flags that say what to compile for. Each is an option of the library by the same name, which parses its value.

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser, ValueParser};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use warplow_compiler::Options;

pub struct OptionFlags(pub Options);

/// Tries each value on the option, so that a wrong one is reported with its flag.
pub fn value_of(option: &'static str) -> ValueParser {
    match Options::choices(option) {
        choices if choices.is_empty() => {
            ValueParser::new(move |text: &str| Options::default().set(option, text).map(|()| text.to_owned()))
        }
        choices => PossibleValuesParser::new(choices).into(),
    }
}

fn flags() -> [Arg; 22] {
    let flag = |name, value_name| Arg::new(name).long(name).value_name(value_name).value_parser(value_of(name));
    let list = |name, value_name| flag(name, value_name).action(ArgAction::Append);
    let switch = |name| {
        let arg = Arg::new(name).long(name).num_args(0..=1).require_equals(true).default_missing_value("true");
        let truth = BoolishValueParser::new().map(|truth| truth.to_string());
        arg.value_name("BOOL").value_parser(truth).hide_possible_values(true)
    };
    [
        flag("mcpu", "CPU").help("The processor [default: the module's]"),
        flag("mtriple", "TRIPLE").help("The target triple [default: the module's, else the processor's]"),
        Arg::new("march").long("march").value_name("ARCH").help("The architecture: nvptx64 or amdgcn"),
        list("mattr", "FEATURES")
            .allow_hyphen_values(true)
            .help("Features, such as +ptx87, +cumode or -xnack [default: the lowest PTX version that serves]"),
        flag("O", "LEVEL").long(None).short('O').default_value("2").help("The optimisation level"),
        switch("optimize").help("Inline and optimise first, for IR that has not been through opt"),
        flag("fp-contract", "WHEN").default_value("on").help("When to fuse a multiplication and an addition"),
        flag("denormal-fp-math-f32", "MODE")
            .default_value("ieee")
            .help("Whether subnormal floats are kept, or flushed to zero, in each function that does not say"),
        switch("nvptx-short-ptr").help("Use 32-bit pointers for shared, constant and local memory"),
        flag("nvptx-prec-divf32", "LEVEL").help("Divide floats by div.approx, by div.full, or exactly"),
        switch("nvptx-prec-sqrtf32").help("Whether the square roots of floats are exact"),
        flag("nvptx-fma-level", "LEVEL").help("For NVIDIA, 0 is -fp-contract=off and the others are fast"),
        switch("relax-cuda-atomics").help("Leave the fences out of atomicAdd and its kin, in clang's raw IR"),
        flag("amdhsa-code-object-version", "VERSION").help("The code object version [default: the module's, else 6]"),
        flag("amdgpu-kernarg-preload-count", "N").help("Preload so many of each kernel's first arguments"),
        switch("amdgpu-early-inline-all").help("On AMD, inline every function that is not noinline"),
        switch("amdgpu-function-calls").help("If false, the same"),
        switch("amdgpu-internalize-symbols").help("On AMD, export no function but the kernels"),
        switch("function-sections").help("On AMD, give each function a section that a linker can drop"),
        list("define", "NAME=NUMBER")
            .alias("nvvm-reflect-add")
            .value_delimiter(',')
            .help("An answer to __nvvm_reflect, or the value of an __oclc_ constant"),
        switch("verify-machineinstrs")
            .help("On AMD, check the machine code between passes, and the register allocation"),
        list("disable-pass", "NAME").value_delimiter(',').help("On AMD, leave out optional machine passes"),
    ]
}

impl clap::Args for OptionFlags {
    fn augment_args(command: Command) -> Command {
        command.args(flags())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut flags = Self(Options::default());
        flags.update_from_arg_matches(matches).map(|()| flags)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        let mut set = |name: &str, value: &str| {
            self.0.set(name, value).map_err(|cause| clap::Error::raw(ErrorKind::InvalidValue, cause))
        };
        for flag in &flags() {
            let name = flag.get_id().as_str();
            let Some(values) = matches.get_many::<String>(name) else { continue };
            // The first three are `llc`'s ways with these flags.
            match (name, &Vec::from_iter(values.map(String::as_str))[..]) {
                ("mcpu", [""]) => {}
                ("march", [arch]) => set("mtriple", matches.get_one::<String>("mtriple").map_or(arch, |it| it))?,
                ("mattr", lists) => set(name, &lists.join(","))?,
                (_, values) => values.iter().try_for_each(|value| set(name, value))?,
            }
        }
        Ok(())
    }
}
