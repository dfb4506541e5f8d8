//! Processors, PTX versions, and the options that choose among them.

use crate::space;
use std::collections::BTreeSet;
use warplow_ir::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Processor {
    pub name: &'static str,
    /// The compute capability, as in 90.
    pub(crate) sm: u32,
    /// The first PTX version that knows it, as in 78.
    pub(crate) first_version: u32,
}

impl Processor {
    /// `llc`'s, for a module that names none.
    pub const DEFAULT: &str = "sm_75";

    pub fn find(name: &str) -> Option<Self> {
        PROCESSORS.iter().find(|processor| processor.name == name).copied()
    }
}

/// Whether a triple is for these processors. The 32-bit `nvptx` is not.
pub fn is_own_triple(triple: &str) -> bool {
    triple.split('-').next() == Some("nvptx64")
}

macro_rules! processors {
    ($($sm:literal $($suffix:ident)? => $version:literal),*) => {
        &[$(Processor { name: concat!("sm_", $sm $(, stringify!($suffix))?), sm: $sm, first_version: $version }),*]
    };
}

pub const PROCESSORS: &[Processor] = processors![
    70 => 60, 72 => 61, 75 => 63, 80 => 70, 86 => 71, 87 => 74, 88 => 90, 89 => 78, 90 => 78, 90 a => 80,
    100 => 86, 100 a => 86, 100 f => 88, 101 => 86, 101 a => 86, 101 f => 88, 103 => 88, 103 a => 88, 103 f => 88,
    107 => 94, 107 a => 94, 107 f => 94, 110 => 90, 110 a => 90, 110 f => 90,
    120 => 87, 120 a => 87, 120 f => 88, 121 => 88, 121 a => 88, 121 f => 88
];

/// The last minor version of each major version of PTX.
const VERSIONS: [(u32, u32); 4] = [(6, 5), (7, 8), (8, 8), (9, 5)];

/// LLVM has these too. None has a processor that Warplow compiles for.
const EARLY_VERSIONS: [&str; 6] = ["ptx32", "ptx40", "ptx41", "ptx42", "ptx43", "ptx50"];

/// As in 95 for 9.5.
pub const NEWEST_PTX: u32 = 10 * VERSIONS[VERSIONS.len() - 1].0 + VERSIONS[VERSIONS.len() - 1].1;

fn version_named(feature: &str) -> Option<u32> {
    let is_version = |number: &u32| VERSIONS.iter().any(|&(major, last)| number / 10 == major && number % 10 <= last);
    feature.strip_prefix("ptx")?.parse().ok().filter(is_version)
}

#[derive(Clone, Copy, Debug)]
pub struct Config {
    pub(crate) processor: Processor,
    /// The PTX version that was asked for. Without one, the lowest that serves is used.
    pub(crate) version: Option<u32>,
}

impl Config {
    /// `features` is in the form of `-mattr`.
    pub fn new(processor: Processor, features: &str) -> Result<Self, String> {
        let features = features.split(',').map(str::trim).filter(|feature| !feature.is_empty());
        let mut versions = BTreeSet::new();
        for feature in features {
            let (name, on) = (feature.trim_start_matches(['+', '-']), !feature.starts_with('-'));
            let sm = name.strip_prefix("sm_").and_then(|rest| rest.trim_end_matches(['a', 'f']).parse::<u32>().ok());
            // Front ends list the versions and processors that theirs implies, and some deny all the others.
            let is_implied = |sm| name == processor.name || sm <= processor.sm && !name.ends_with(['a', 'f']);
            match version_named(name) {
                Some(version) if on => _ = versions.insert(version),
                Some(version) => _ = versions.remove(&version),
                None if EARLY_VERSIONS.contains(&name) || sm.is_some_and(|sm| !on || is_implied(sm)) => {}
                None => {
                    return Err(format!(
                        "unknown feature `{feature}` for {}; the features are +ptx60 to +ptx{NEWEST_PTX}",
                        processor.name
                    ));
                }
            }
        }
        let config = Self { processor, version: versions.pop_last() };
        config.allow(processor.first_version, processor.name).map(|_| config)
    }

    /// From the `"target-features"` of a module. Front ends list there what they know of, so all that is not a usable
    /// version of PTX is passed over.
    pub fn for_module(processor: Processor, features: &str) -> Self {
        let versions = features.split(',').filter_map(|feature| version_named(feature.trim().strip_prefix('+')?));
        Self { processor, version: versions.max().filter(|&version| version >= processor.first_version) }
    }

    pub fn processor(&self) -> Processor {
        self.processor
    }

    /// Gives back `version` if the output may have it, and otherwise says that `what` needs it.
    pub(crate) fn allow(&self, version: u32, what: &str) -> Result<u32, String> {
        match self.version {
            Some(asked) if asked < version => Err(format!("{what} needs +ptx{version} or later, not +ptx{asked}")),
            _ => Ok(version),
        }
    }

    /// The version that the output has at least.
    pub(crate) fn least_version(&self) -> u32 {
        self.version.unwrap_or(self.processor.first_version)
    }
}

/// The target's layout. A module that was optimised with 32-bit shared pointers keeps them.
pub fn data_layout(declared: &DataLayout, short_pointers: bool) -> Result<DataLayout, String> {
    if declared.pointer(space::GENERIC).bits != 64 {
        return Err("only 64-bit NVPTX is supported".into());
    }
    let short = short_pointers || declared.pointer(space::SHARED).bits == 32;
    let pointers = if short { "p3:32:32-p4:32:32-p5:32:32-p7:32:32-" } else { "" };
    DataLayout::parse(&format!("e-{pointers}p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_may_list_features_that_are_unknown() {
        let sm_80 = *PROCESSORS.iter().find(|processor| processor.name == "sm_80").unwrap();
        let version = |features| Config::for_module(sm_80, features).version;
        assert_eq!(version("+ptx42,+ptx87,+ptx99,+sm_80,+other,-ptx88"), Some(87));
        assert_eq!(version("+ptx42,+ptx63"), None);
    }
}
