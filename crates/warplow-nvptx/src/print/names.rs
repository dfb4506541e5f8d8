//! The names of globals in PTX, which can spell only letters, digits, `_` and `$`.
//!
//! The printer's own names begin with `$` or `%`, which no global's does. A name that must change does so in a way
//! that depends on it alone, so that separately compiled modules still link.

use super::text::Hex;
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashSet;
use warplow_ir::{GlobalId, Module, Span};

const KEYWORDS: [&[u8]; 5] = [b"_", b"WARP_SZ", b"function_name", b"inlined_at", b"func_retval0"];

pub struct Names {
    text: Vec<u8>,
    spans: PrimaryMap<GlobalId, Span>,
    /// Some global is named like a parameter.
    marks_parameters: bool,
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

fn starts_well(name: &[u8]) -> bool {
    name.first().is_some_and(|&first| !first.is_ascii_digit() && first != b'$') && !KEYWORDS.contains(&name)
}

impl Names {
    pub fn new(module: &Module) -> Self {
        let is_like_parameter = |name: &[u8]| {
            let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
            name[..name.len() - digits].ends_with(b"_param_")
        };
        let marks_parameters = module.globals.values().any(|global| is_like_parameter(&global.name));
        let mut names =
            Self { text: Vec::new(), spans: PrimaryMap::with_capacity(module.globals.len()), marks_parameters };
        let mut taken: Option<FxHashSet<Vec<u8>>> = None;
        for (id, global) in &module.globals {
            let (name, start) = (&global.name[..], names.text.len());
            // Mangled names are long, and a test that cannot stop early takes many bytes at a time.
            if starts_well(name) && name.iter().fold(true, |all, &byte| all & is_plain(byte)) {
                names.text.extend_from_slice(name);
            } else {
                // A rewritten name has a `$`, so it can only meet others that do.
                let with_dollar = || {
                    module
                        .globals
                        .values()
                        .filter(|global| global.name.contains(&b'$'))
                        .map(|global| global.name.to_vec())
                };
                let taken = taken.get_or_insert_with(|| with_dollar().collect());
                let mut spelling = rewrite(name, id);
                while !taken.insert(spelling.clone()) {
                    spelling.push(b'$');
                }
                names.text.extend_from_slice(&spelling);
            }
            names.spans.push(Span { start: start as u32, len: (names.text.len() - start) as u32 });
        }
        names
    }

    /// What the names of a function's parameters start with, before `_param_`.
    pub fn of_parameters(&self, function: GlobalId) -> &[u8] {
        if self.marks_parameters { b"$own" } else { self.of(function) }
    }

    pub fn of(&self, id: GlobalId) -> &[u8] {
        &self.text[self.spans[id].range()]
    }
}

fn rewrite(name: &[u8], id: GlobalId) -> Vec<u8> {
    let mut out = Vec::new();
    match name {
        [] => put!(&mut out, "_$unnamed", id.as_u32()),
        _ if !starts_well(name) => put!(&mut out, "_$"),
        _ => {}
    }
    for &byte in name {
        match byte {
            _ if is_plain(byte) => out.push(byte),
            b'.' => put!(&mut out, "_$_"),
            _ => put!(&mut out, "_$", Hex(byte.into(), 2)),
        }
    }
    out
}
