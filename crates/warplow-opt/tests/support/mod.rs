//! What the tests share.

use warplow_ir::{Unit, Verifier};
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

    fn has_flat_parameter_addresses(&self) -> bool {
        true
    }

    fn is_constant_space(&self, space: u32) -> bool {
        matches!(space, 4 | 101)
    }

    fn has_atomics(&self, space: u32) -> bool {
        matches!(space, 1 | 3)
    }

    fn is_small_space(&self, space: u32) -> bool {
        matches!(space, 3..=5 | 101)
    }

    fn space_tested_by(&self, intrinsic: &str) -> Option<u32> {
        (intrinsic == "llvm.nvvm.isspacep.shared").then_some(3)
    }

    fn widest_access(&self, _space: u32) -> u32 {
        16
    }
}

pub fn read(source: &str) -> Unit {
    warplow_ir::read(source.as_bytes(), &mut |_, layout| Ok(layout.clone())).unwrap()
}

/// Runs the pipeline on each function, and verifies it before and after every pass.
pub fn prepare(unit: &mut Unit, level: u8) {
    let (mut preparer, mut verifier) = (Preparer::new(), Verifier::default());
    for (id, body) in &mut unit.bodies {
        verifier.verify(&unit.module, body).unwrap();
        preparer.run(&unit.module, *id, body, &Target, level, &mut |pass, body| {
            verifier.verify(&unit.module, body).unwrap_or_else(|error| panic!("after {pass}: {error:?}"));
        });
    }
}
