//! Compiles the pattern files, checks what their rules emit, and notes what each name means and which operations the
//! scalar unit can do.

mod check;
#[path = "../src/processor/table_features.rs"]
mod table_features;
#[expect(dead_code, reason = "lowering uses the rest")]
#[path = "../src/lower/opcodes/vocabulary.rs"]
mod vocabulary;

use std::path::Path;
use std::{env, fs};
use vocabulary::{Meaning, Pseudo};
use warplow_amdgpu_isa::{Isa, Pipeline};
use warplow_patterns::{Op, Output, VtSet};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=patterns");
    let opcodes = warplow_patterns::build("patterns")?;
    let mut scalar_forms = vec![VtSet(0); Op::ALL.len()];
    warplow_patterns::check_outputs(&warplow_patterns::read_sources(Path::new("patterns"))?, |output| {
        if let Some(op) = output.root.filter(|_| is_scalar(output)) {
            let types = if op.is_comparison() { output.source } else { output.types };
            scalar_forms[op as usize] = scalar_forms[op as usize].or(types);
        }
        check::check(output)
    })?;
    let meanings = opcodes.iter().map(|name| Meaning::of(name).ok_or(format!("`{name}` is no instruction")));
    let (meanings, out) = (meanings.collect::<Result<Vec<_>, _>>()?, env::var("OUT_DIR")?);
    fs::write(Path::new(&out).join("meanings.rs"), format!("&{meanings:?}"))?;
    Ok(fs::write(Path::new(&out).join("scalar_forms.rs"), format!("{scalar_forms:?}"))?)
}

/// Whether a rule is for the scalar unit, or has no use for the vector one.
fn is_scalar(output: &Output) -> bool {
    let is_vector = |name| match Meaning::of(name) {
        Some(Meaning::Real(op, _)) => Isa::ALL
            .iter()
            .filter_map(|isa| isa.row(op))
            .any(|row| !matches!(row.pipeline, Pipeline::Scalar | Pipeline::ScalarMemory)),
        // These become modifiers of vector instructions.
        meaning => matches!(meaning, Some(Meaning::Pseudo(Pseudo::Negated | Pseudo::Absolute | Pseudo::UpperHalf))),
    };
    output.predicates.contains(&"scalar") || !output.instructions.iter().any(|inst| is_vector(inst.name))
}
