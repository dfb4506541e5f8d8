//! What the tests share.

#![allow(dead_code, reason = "each test uses a part")]

pub mod interpreter;

use std::sync::Mutex;
use warplow_ir::{Align, Body, GlobalId, Module, Reading, Unit, Verifier, print_function};
use warplow_opt::{Preparer, TargetInfo};

type AfterPass<'a> = &'a mut (dyn FnMut(&'static str, &Module, GlobalId, &Body) + Send);

/// Numbers its spaces as NVPTX does.
pub struct Target {
    pub widest_access: u32,
    /// Whether it is like AMDGPU in all else.
    pub is_final: bool,
}

pub const USUAL: Target = Target { widest_access: 16, is_final: false };
pub const FINAL: Target = Target { is_final: true, ..USUAL };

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

    fn access_alignment(&self, space: u32, bytes: u32) -> Option<Align> {
        match self.is_final && space == 1 {
            true => (bytes.is_power_of_two() || bytes == 12).then_some(Align::ONE),
            false => bytes.is_power_of_two().then(|| Align::covering(bytes.into())),
        }
    }

    fn offset_reach(&self, _space: u32) -> Option<std::ops::Range<i64>> {
        Some(-4096..4096)
    }

    fn is_last_optimiser(&self) -> bool {
        self.is_final
    }

    fn chains_addresses(&self) -> bool {
        !self.is_final
    }

    fn packs_pairs_of(&self, ty: warplow_ir::Type) -> bool {
        ty == warplow_ir::Type::HALF
    }

    fn bound_of(&self, intrinsic: &str, _function: &warplow_ir::Function) -> Option<u64> {
        intrinsic.ends_with(".tid.x").then_some(1024)
    }

    fn widest_access(&self, _space: u32) -> u32 {
        self.widest_access
    }
}

pub fn read(source: &str) -> Unit {
    warplow_ir::read(source.as_bytes(), &mut |_, layout| Ok(layout.clone())).unwrap()
}

/// As the optimiser wants it.
pub fn read_with_promises(source: &str) -> Unit {
    let reading = Reading { keeps_promises: true, ..Reading::PLAIN };
    warplow_ir::read_with(source.as_bytes(), reading, &mut |_, layout| Ok(layout.clone())).unwrap()
}

pub fn print(unit: &Unit) -> String {
    let printed: Vec<_> = unit.bodies.iter().map(|(id, body)| print_function(&unit.module, *id, body)).collect();
    printed.join("\n")
}

/// How many random kernels to try.
pub fn kernel_count(usual: u64) -> u64 {
    std::env::var("KERNELS").map_or(usual, |count| count.parse().unwrap())
}

/// Runs the pipeline on each function, and verifies it before and after every pass.
pub fn prepare(unit: &mut Unit, target: &Target, level: u8) {
    run(unit, target, Preparer::new(), level, &mut |_, _, _, _| {});
}

/// The same with the inliner and the optimiser first.
pub fn optimize(unit: &mut Unit, target: &Target, after_pass: AfterPass) {
    let after_pass = Mutex::new(after_pass);
    let check = |pass, module: &Module, id, body: &Body| {
        assert_eq!(warplow_ir::verify(module, body), Ok(()), "after {pass}:\n{}", print_function(module, id, body));
        after_pass.lock().unwrap()(pass, module, id, body);
    };
    warplow_opt::inline_and_optimize(unit, 1, &check).unwrap();
    warplow_ir::verify_module(&unit.module).unwrap();
    run(unit, target, Preparer::new().optimizing(true), 2, after_pass.into_inner().unwrap());
}

fn run(
    Unit { module, bodies, .. }: &mut Unit,
    target: &Target,
    mut preparer: Preparer,
    level: u8,
    after_pass: AfterPass,
) {
    let mut verifier = Verifier::default();
    for (id, body) in bodies {
        let mut check = |pass, body: &Body| {
            if let Err(error) = verifier.verify(module, body) {
                panic!("after {pass}: {error:?}\n{}", print_function(module, *id, body));
            }
            after_pass(pass, module, *id, body);
        };
        check("the start", body);
        preparer.run(module, *id, body, target, level, &mut check);
    }
}
