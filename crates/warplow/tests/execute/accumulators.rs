//! Registers are shared through tied operands only where `wgmma` is used. A comment that names it must change no result.

use crate::compile;
use std::fmt::Write;
use warplow::OptLevel;
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

const VALUES: usize = 4;

/// A loop that may be skipped and has a branch in it. Its phis mostly keep their values, but also swap and repeat them.
fn random_kernel(seed: u64) -> String {
    let (mut random, mut text) = (fastrand::Rng::with_seed(seed), String::new());
    let mut pick = |stages: &[&str], own: usize| match random.u32(..8) {
        0 => random.u32(..3).to_string(),
        1 | 2 => format!("%{}{}", stages[random.usize(..stages.len())], random.usize(..VALUES)),
        _ => format!("%{}{own}", stages[0]),
    };
    let mut each = |text: &mut String, line: &str, sources: &[&[&str]]| {
        for own in 0..VALUES {
            let line = sources.iter().fold(line.to_owned(), |line, stages| line.replacen('?', &pick(stages, own), 1));
            _ = writeln!(text, "{}", line.replace('#', &own.to_string()));
        }
    };
    let step = |name: &str| {
        format!(
            r#"%{name}# = call i32 asm "mul.lo.u32 $0, $0, 3; add.u32 $0, $0, $2; // NOTE", "=r,0,r"(i32 ?, i32 ?)"#
        )
    };
    text += "define KERNEL void @k(ptr %p) {\nentry:\n%t = call i32 @THREAD()\n";
    each(&mut text, "%a# = mul i32 %t, 1#7", &[]);
    text += "%none = icmp eq i32 %t, 0\nbr i1 %none, label %exit, label %loop\nloop:\n";
    each(&mut text, "%b# = phi i32 [?, %entry], [?, %latch]", &[&["a"], &["f", "e", "c", "b"]]);
    text += "%i = phi i32 [0, %entry], [%next, %latch]\n";
    each(&mut text, &step("c"), &[&["b", "a"], &["b", "a"]]);
    text += "%odd = trunc i32 %i to i1\nbr i1 %odd, label %side, label %latch\nside:\n";
    each(&mut text, &step("d"), &[&["c", "b"], &["a", "c"]]);
    text += "br label %latch\nlatch:\n";
    each(&mut text, "%e# = phi i32 [?, %loop], [?, %side]", &[&["c", "b"], &["d", "c"]]);
    each(&mut text, &step("f"), &[&["e", "b"], &["a", "e"]]);
    text += "%next = add i32 %i, 1\n%more = icmp ult i32 %next, %t\nbr i1 %more, label %loop, label %exit\nexit:\n";
    each(&mut text, "%g# = phi i32 [?, %entry], [?, %latch]", &[&["a"], &["f", "b", "e"]]);
    each(&mut text, "%at# = getelementptr [4 x i32], ptr %p, i32 %t, i32 #\nstore i32 %g#, ptr %at#", &[]);
    text + "ret void\n}"
}

#[test]
fn sharing_registers_changes_no_result() {
    let initial = Array::new(Element::Unsigned(1), vec![0; 5 * 4 * VALUES]);
    let args = vec![Arg::Buffer(Buffer { name: "p".into(), initial, expect: None, tolerance: None })];
    let launch = Launch { kernel: "k".into(), grid: [1; 3], block: [5, 1, 1], shared_bytes: 0, args };
    for seed in 0..300 {
        let source = random_kernel(seed);
        let [(apart, more_moves), (shared, fewer_moves)] = ["", "wgmma.mma_async"].map(|note| {
            let ptx = compile(&source.replace("NOTE", note), ("sm_80", OptLevel::O2)).unwrap();
            let moves = String::from_utf8_lossy(&ptx).matches("mov.").count();
            (warplow_sim::run(&ptx, &launch, Default::default()).unwrap().buffers, moves)
        });
        assert_eq!(apart, shared, "{source}");
        assert!(fewer_moves < more_moves, "{source}");
    }
}
