//! The attributes that are well formed, mean something, and cannot be honoured on a GPU.
//!
//! They are refused after linking, so that a library may have them on what nothing takes from it.

use crate::{DenormalMode, Denormals, Function, ParamFlags};

/// Each asks for code that a pass of LLVM's back end adds.
const REFUSED_STRINGS: [&str; 8] = [
    "fentry-call",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "instrument-function-exit-inlined",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
];

/// What is wrong with a function's attributes, as the rest of a sentence that starts with its name.
pub(super) fn fault(function: &Function) -> Option<String> {
    let attrs = &function.attrs;
    let refuse = |name: &str| Some(format!("has the attribute `{name}`, which is not supported"));
    if attrs.returns_twice {
        return refuse("returns_twice");
    }
    if !function.defined {
        return None;
    }
    if attrs.naked {
        return refuse("naked");
    }
    if function.params.iter().any(|param| param.flags.contains(ParamFlags::HIDDEN_ARGUMENT)) {
        return refuse("amdgpu-hidden-argument");
    }
    attrs.strings.iter().find_map(|(key, value)| match key.as_str() {
        Denormals::KEY | Denormals::FLOAT_KEY if DenormalMode::parse(value).is_none() => {
            Some(format!("has `{value}` for `{key}`, which is not a denormal mode"))
        }
        "amdgpu-gds-size" if value != "0" => refuse(key),
        _ if REFUSED_STRINGS.contains(&key.as_str()) && value != "0" && value != "false" => refuse(key),
        _ => None,
    })
}
