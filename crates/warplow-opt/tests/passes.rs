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
        inline combine redundancy loops templates tensors unroll_hints promises loop_forms pack_pairs;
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

fn optimized_on(threads: usize, source: &str) -> Unit {
    let mut unit = support::read_with_promises(source);
    warplow_opt::inline_and_optimize(&mut unit, threads, &|_, _, _, _| {}).unwrap();
    unit
}

/// Copying the whole chain at each link would use up what inlining may copy, and leave calls.
#[test]
fn a_long_chain_is_inlined_whole() {
    let link = |n: u32| {
        format!(
            "define internal void @f{n}(ptr %p) {{ store volatile i32 {n}, ptr %p  call void @f{}(ptr %p)  ret void }}\n",
            n + 1
        )
    };
    let ends = "define internal void @f3000(ptr %p) { ret void }\ndefine void @main(ptr %p) { call void @f0(ptr %p)  ret void }";
    let unit = optimized_on(1, &((0..3000).map(link).collect::<String>() + ends));
    assert_eq!(unit.bodies.iter().map(|(_, body)| body.code.len()).collect::<Vec<_>>(), [3001]);
}

#[test]
fn threads_do_not_change_what_is_inlined() {
    let stores = "store volatile i32 0, ptr %p\n".repeat(300);
    let pair = |n: u32| {
        format!(
            "define internal void @f{n}(ptr %p) {{ {stores} store i32 {n}, ptr %p  ret void }}
             define void @g{n}(ptr %p) {{ call void @f{n}(ptr %p)  call void @f{}(ptr %p)  ret void }}\n",
            n / 2
        )
    };
    let source: String = (0..100).map(pair).collect();
    assert_eq!(support::print(&optimized_on(4, &source)), support::print(&optimized_on(1, &source)));
}

/// The stores between are too many to be looked at one by one.
#[test]
fn a_load_is_answered_across_any_length_of_code() {
    let loads_left = |last_store: &str| {
        let stores: String = (1..1000)
            .map(|n| {
                format!(
                    "%p{n} = getelementptr i32, ptr %p, i32 {n}\nstore i32 {n}, ptr %p{n}\n\
                     %i{n} = mul i32 %i, {n}\n%q{n} = getelementptr i32, ptr %q, i32 %i{n}\nstore i32 0, ptr %q{n}\n"
                )
            })
            .collect();
        let mut unit = support::read(&format!(
            "define i32 @f(ptr %p, ptr noalias %q, ptr %unknown, i32 %i) {{
               %byte = getelementptr i8, ptr %p, i32 3
               %any = getelementptr i8, ptr %p, i32 %i
               store i32 7, ptr %p\n{stores}{last_store}
               %v = load i32, ptr %p
               ret i32 %v
             }}"
        ));
        support::optimize(&mut unit, &USUAL, &mut |_, _, _, _| {});
        support::print(&unit).matches("load").count()
    };
    assert_eq!(loads_left(""), 0);
    for pointer in ["%byte", "%any", "%unknown"] {
        assert_eq!(loads_left(&format!("store i8 1, ptr {pointer}")), 1, "{pointer}");
    }
    assert_eq!(loads_left("fence seq_cst"), 1);
}

/// Folding numbers the values anew.
#[test]
fn scopes_stay_with_their_access_when_a_function_is_folded() {
    let mut unit = support::read(
        "define i32 @f(ptr addrspace(3) %p) {
           %dead = add i32 1, 2
           %v = load i32, ptr addrspace(3) %p, !alias.scope !{!1}
           store i32 0, ptr addrspace(3) %p
           ret i32 %v
         }
         !0 = distinct !{!0}
         !1 = distinct !{!1, !0}",
    );
    warplow_opt::inline_and_fold(&mut unit, &|_| true).unwrap();
    let body = &unit.bodies[0].1;
    assert_eq!(body.promises.keys().collect::<Vec<_>>(), [&body.code[0]]);
}
