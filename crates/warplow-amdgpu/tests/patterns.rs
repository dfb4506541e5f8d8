//! The build script's check of what rules emit, and the pattern files against each processor's row.

#[path = "../build/check.rs"]
mod check;
#[path = "../src/processor/table_features.rs"]
mod table_features;
#[expect(dead_code, reason = "lowering uses the rest")]
#[path = "../src/lower/opcodes/vocabulary.rs"]
mod vocabulary;

use std::collections::BTreeMap;
use vocabulary::{Meaning, Suffix};
use warplow_amdgpu::{Config, Format, PROCESSORS};
use warplow_patterns::{Source, check_outputs, read_sources};

#[test]
fn a_wrong_output_is_refused_at_its_rule() {
    let declarations = "feature wave32 wave64; splitter lds -> i32, imm; node pure n(i32, imm) -> i32;\n";
    #[rustfmt::skip]
    let cases = [
        ("add:i32(a, b) => v_add_nc_u32(a, b);", ""),
        ("add:i32(a, b) => v_plus(a, b);", "2:18: `v_plus`: there is no such instruction, or no such suffix"),
        ("add:i32(a, b) => v_add_nc_u32.fast(a, b);", "no such suffix"),
        ("add:i32(a, b) => v_add_nc_u32(a);", "source 1 is missing"),
        ("add:i32(a, b) => v_add_nc_u32(a, b, 1);", "it takes 0 immediates after its sources, not 1"),
        ("add:i32(a, b) => v_add_nc_u32(a, v_not_b32());", "`v_not_b32`: source 0 is missing"),
        ("add:i64(a, b) => v_add_nc_u32(a, b);", "source 0 has 1 words, not 2"),
        ("add:i32|i64(a, b) => v_add_nc_u32(a, b);", "source 0 may have several widths"),
        ("add:i32(a, b) => v_add_f32(a, b);", "source 0 cannot be i32"),
        ("fpext:f32(a:f16) => v_cvt_f16_f32(a);", "source 0 cannot be f16"),
        ("fpext:f32(a:f16) => v_cvt_u16_f16(a);", "result 0 cannot be f32"),
        ("eq(a:i32, b) => v_xor_b32(a, b);", "result 0 cannot be i1"),
        ("eq(a:i32, b) => s_cmp_eq_u32(a, b);", "it has fewer results than the rule needs"),
        ("select:i32(c, a, b) => v_cndmask_b32(a, b);", "source 2 is missing"),
        ("select:i32(c, a, b) => v_cndmask_b32(c, a, b);", "source 0 cannot be i1"),
        ("and:i1(a, b) => s_and_b32(a, b);", "source 0 has 1 words, not 2"),
        ("and:i1(a, b) if wave32 => s_and_b32(a, b);", ""),
        ("fadd:v2f32(a, b) if wave32 => v_pk_add_f32(a, b);", "no table has `v_pk_add_f32` with these features"),
        ("load(lds(a, offset)) => ds_load_b32(a, offset);", ""),
        ("load(lds(a, offset)) => ds_load_b32(a);", "it takes 1 immediates after its sources, not 0"),
        ("load(lds(a, offset)) => ds_load_b32(offset, a);", "an immediate is not a constant"),
        ("n(a, b) => v_add_nc_u32.clamp(a, a, b);", ""),
        ("n(a, b) => v_add_nc_u32.clamp(a, b, a);", "an immediate is not a constant"),
        ("n(a, b) => v_mov_b32.dpp(a, a, b, b, b);", "it takes 4 immediates after its sources, not 3"),
        ("n(all...) => v_mov_b32(all[1..3]);", "`all` has only 2 operands"),
        ("n(a, b) => low(a, b);", "it takes 1 operands, not 2"),
        ("n(a, b) => byte_selector(a, b);", "an immediate is not a constant"),
    ];
    for (rule, expected) in cases {
        let source = Source { name: "t.pat".into(), text: [declarations, rule].concat() };
        let error = check_outputs(&[source], check::check).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.ends_with(expected) && error.is_empty() == expected.is_empty(), "{rule}: {error}");
    }
}

#[test]
fn suffixes_keep_their_written_order() {
    let Some(Meaning::Real(_, suffixes)) = Meaning::of("v_dot4_i32_iu8.clamp.signs") else { panic!() };
    assert!(suffixes.iter().eq([Suffix::Clamp, Suffix::Signs]));
}

#[test]
fn a_rule_holds_only_where_its_instructions_exist() {
    let sources = read_sources(concat!(env!("CARGO_MANIFEST_DIR"), "/patterns").as_ref()).unwrap();
    let mut holds_somewhere = BTreeMap::new();
    let in_waves_of = |lanes| {
        PROCESSORS
            .iter()
            .filter_map(move |row| Config::new(*row, &format!("+wavefrontsize{lanes}"), Format::Object).ok())
    };
    for config in [32, 64].into_iter().flat_map(in_waves_of) {
        let processor = config.processor;
        check_outputs(&sources, |output| {
            let mut holds = true;
            for &feature in output.features.iter().filter(|&&feature| !matches!(feature, "canonical_max" | "one_wave"))
            {
                holds &= config.has_pattern_feature(feature);
                *holds_somewhere.entry(feature.to_owned()).or_default() |= config.has_pattern_feature(feature);
            }
            let is_lacking =
                |name| matches!(Meaning::of(name), Some(Meaning::Real(op, _)) if config.isa().row(op).is_none());
            match output.instructions.iter().find(|inst| holds && is_lacking(inst.name)) {
                Some(inst) => Err(format!("{} lacks `{}`, so this rule needs a feature", processor.name, inst.name)),
                None => Ok(()),
            }
        })
        .unwrap();
    }
    holds_somewhere.retain(|_, holds: &mut bool| !*holds);
    assert_eq!(holds_somewhere, BTreeMap::new(), "no processor has these features");
}
