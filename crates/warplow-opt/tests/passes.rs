//! Each `passes/NAME.ll` goes through the pipeline, is verified after every pass, and must come out as `NAME.out`.
//!
//! `UPDATE_EXPECT=1 cargo test` rewrites the expected files.

mod support;

use support::{FINAL, USUAL};
use warplow_ir::Unit;

fn check(name: &str, read: fn(&str) -> Unit, run: fn(&mut Unit)) {
    let path = format!("{}/tests/passes/{name}", env!("CARGO_MANIFEST_DIR"));
    let mut unit = read(&std::fs::read_to_string(format!("{path}.ll")).unwrap());
    run(&mut unit);
    expect_test::expect_file![format!("{path}.out")].assert_eq(&support::print(&unit));
}

macro_rules! cases {
    ($($read:ident, $run:expr => $($name:ident)*;)*) => {$($(
        #[test]
        fn $name() {
            check(stringify!($name), support::$read, $run);
        }
    )*)*};
}

cases! {
    read, |unit| support::prepare(unit, &USUAL, 0) => order_blocks;
    read, |unit| support::prepare(unit, &USUAL, 2) =>
        by_value promote simplify address_spaces invariant_loads split_offsets common_values vectorize reduce_strength;
    read, |unit| support::prepare(unit, &FINAL, 2) => final_code;
    read_with_promises, |unit| support::optimize(unit, &USUAL, &mut |_, _, _, _| {}) =>
        inline combine redundancy loops templates tensors unroll_hints promises loop_forms;
}

#[test]
fn only_what_is_needed_is_kept() {
    let mut unit = support::read(
        "@exported = global ptr @held
         @held = internal global i32 0
         @folded = internal constant i32 7
         @cycle = internal global ptr @recursive
         @set_by_host = internal externally_initialized global i32 0
         @llvm.used = appending global [1 x ptr] [ptr @used]
         @alias = alias void (), ptr @aliased
         declare void @never_called()
         define internal void @used() { ret void }
         define internal void @aliased() { ret void }
         define linkonce_odr void @unused() { call void @never_called()  ret void }
         define internal ptr @recursive() { %p = call ptr @recursive()  ret ptr @cycle }
         define internal ptx_kernel void @kernel(ptr %p) { %v = load i32, ptr @folded  store i32 %v, ptr %p  ret void }",
    );
    support::optimize(&mut unit, &USUAL, &mut |_, _, _, _| {});
    let mut names: Vec<_> = unit.module.globals.values().map(|global| global.display_name()).collect();
    names.sort();
    assert_eq!(names, ["alias", "aliased", "exported", "held", "kernel", "llvm.used", "set_by_host", "used"]);
}

/// Each function calls the next twice, so inlining them all would take 2^40 copies.
#[test]
fn inlining_is_bounded() {
    let call = |n: u32| format!("call void @f{n}(ptr %p)");
    let link =
        |n: u32| format!("define internal void @f{n}(ptr %p) alwaysinline {{ {0}  {0}  ret void }}\n", call(n + 1));
    let source = (0..40).map(link).collect::<String>()
        + "define internal void @f40(ptr %p) { store volatile i8 0, ptr %p  ret void }\n"
        + &format!("define void @main(ptr %p) {{ {}  ret void }}", call(0));
    let mut unit = support::read(&source);
    warplow_opt::inline_and_optimize(&mut unit, 1, &|_, _, _, _| {}).unwrap();
    assert!((1000..1 << 21).contains(&unit.bodies.iter().map(|(_, body)| body.code.len()).sum::<usize>()));
}

/// With a copy of the middle block for each side, the leader would send the packet before the others had filled it.
#[test]
fn threads_still_meet_where_they_share_memory() {
    let mut unit = support::read(
        "declare void @open()
         declare void @send()
         define void @f(i1 %leads, ptr addrspace(1) %slot) {
           br i1 %leads, label %first, label %all
         first:
           call void @open()  br label %all
         all:
           store i32 7, ptr addrspace(1) %slot  br i1 %leads, label %last, label %end
         last:
           call void @send()  br label %end
         end:
           ret void
         }",
    );
    support::optimize(&mut unit, &USUAL, &mut |_, _, _, _| {});
    let text = support::print(&unit);
    assert_eq!(text.matches("store").count(), 1, "{text}");
}
