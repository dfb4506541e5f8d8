//! Each `passes/NAME.ll` goes through the pipeline, is verified after every pass, and must come out as `NAME.out`.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the expected files.

mod support;

fn check(name: &str, level: u8) {
    let path = format!("{}/tests/passes/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut unit = support::read(&std::fs::read_to_string(format!("{path}.ll")).unwrap());
    support::prepare(&mut unit, &support::USUAL, level);
    let printed: Vec<_> =
        unit.bodies.iter().map(|(id, body)| warplow_ir::print_function(&unit.module, *id, body)).collect();
    expect_test::expect_file![format!("{path}.out")].assert_eq(&printed.join("\n"));
}

macro_rules! cases {
    ($($name:ident at $level:literal,)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), $level);
        }
    )*};
}

cases! {
    order_blocks at 0,
    by_value at 2,
    promote at 2,
    simplify at 2,
    address_spaces at 2,
    invariant_loads at 2,
    split_offsets at 2,
    common_values at 2,
    vectorize at 2,
    reduce_strength at 2,
}
