//! Each `passes/NAME.ll` goes through the pipeline, is verified after every pass, and must come out as `NAME.out`.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the expected files.

use warplow_ir::{Verifier, print_function, read};
use warplow_opt::{Preparer, TargetInfo};

/// Numbers its spaces as NVPTX does.
struct Target;

impl TargetInfo for Target {
    fn flat_space(&self) -> u32 {
        0
    }

    fn stack_space(&self) -> u32 {
        5
    }

    fn global_space(&self) -> u32 {
        1
    }

    fn kernel_pointer_space(&self) -> Option<u32> {
        Some(1)
    }

    fn parameter_space(&self) -> Option<u32> {
        Some(101)
    }

    fn is_constant_space(&self, space: u32) -> bool {
        matches!(space, 4 | 101)
    }

    fn has_atomics(&self, space: u32) -> bool {
        matches!(space, 1 | 3)
    }

    fn widest_access(&self, _space: u32) -> u32 {
        16
    }
}

fn check(name: &str, level: u8) {
    let path = format!("{}/tests/passes/{name}", env!("CARGO_MANIFEST_DIR"));
    let source = std::fs::read(format!("{path}.ll")).unwrap();
    let mut unit = read(&source, &mut |_, layout| Ok(layout.clone())).unwrap();
    let (mut preparer, mut verifier, mut printed) = (Preparer::new(), Verifier::default(), Vec::new());
    for (id, body) in &mut unit.bodies {
        verifier.verify(&unit.module, body).unwrap();
        preparer.run(&unit.module, *id, body, &Target, level, &mut |pass, body| {
            verifier.verify(&unit.module, body).unwrap_or_else(|error| panic!("after {pass}: {error:?}"));
        });
        printed.push(print_function(&unit.module, *id, body));
    }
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
}
