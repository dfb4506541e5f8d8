//! Random functions with loops, branches and calls must compute the same after each of the optimiser's passes.
//!
//! `KERNELS=100000 cargo test` runs more of them.

mod program;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use support::interpreter::{self, Argument, Effects, GLOBAL, Undefined};
use warplow_ir::{Unit, print_function};

const ARGUMENTS: [[i32; 2]; 4] = [[0, 1], [5, 3], [-1, 100], [i32::MAX, i32::MIN]];

/// Each must change at least this many programs in a thousand, or the programs no longer test it.
const EXERCISED: &[(&str, u64)] = &[
    ("number-values", 500),
    ("simplify-flow", 100),
    ("thread-jumps", 10),
    ("propagate", 1),
    ("rotate", 100),
    ("ranges", 300),
    ("unroll", 100),
    ("forward-memory", 100),
    ("hoist", 100),
    ("unswitch", 5),
    ("keep-in-registers", 5),
    ("drop-markers", 100),
    ("sink", 100),
    ("index-arrays", 10),
    ("loop-addresses", 5),
    ("share-slots", 10),
];

fn run(unit: &Unit, numbers: [i32; 2]) -> Result<Effects, Undefined> {
    let [first, second] = numbers.map(|number| Argument::Number(number.cast_unsigned().into()));
    let [result, memory] = [4, 32].map(|bytes| Argument::Buffer { space: GLOBAL, bytes });
    interpreter::run(unit, "entry", &[result, memory, first, second])
}

#[test]
fn the_optimiser_keeps_what_a_function_does() {
    let (count, mut changes, mut compared) = (support::kernel_count(300), BTreeMap::new(), 0);
    for seed in 0..count {
        let mut random = fastrand::Rng::with_seed(seed);
        let source = program::functions("@main", 0, seed % 2 == 0, &mut |bound| random.usize(..bound));
        // A kernel's arguments are the same for all threads, which allows more.
        let convention = if seed % 3 == 0 { "" } else { "ptx_kernel" };
        let source = format!(
            "{source}
             define {convention} void @entry(ptr %result, ptr %p, i32 %a, i32 %b) {{
               %r = call i32 @main(ptr %p, i32 %a, i32 %b)
               store i32 %r, ptr %result
               ret void
             }}"
        );
        let mut unit = support::read_with_promises(&format!("target datalayout = \"A5\"\n{source}"));
        let expected = ARGUMENTS.map(|arguments| run(&unit, arguments));
        assert!(seed % 2 == 0 || expected.iter().all(Result::is_ok), "seed {seed}: {expected:?}\n{source}");
        compared += expected.iter().flatten().count() as u64;

        let (mut last, mut changed) = (String::new(), BTreeMap::new());
        support::optimize(
            &mut unit,
            if seed % 4 < 2 { &support::USUAL } else { &support::FINAL },
            &mut |pass, module, id, body| {
                let printed = print_function(module, id, body);
                changed.extend((printed != last).then_some((pass, ())));
                last = printed;
            },
        );
        changed.into_keys().for_each(|pass| *changes.entry(pass).or_insert(0) += 1);
        for (arguments, expected) in ARGUMENTS.into_iter().zip(expected).filter(|pair| pair.1.is_ok()) {
            let actual = run(&unit, arguments);
            assert!(
                actual == expected,
                "seed {seed}, {arguments:?}: {actual:?}, not {expected:?}\n{source}\n{}",
                support::print(&unit)
            );
        }
    }
    assert!(compared > 3 * count, "only {compared} runs had no undefined behaviour");
    for &(pass, least) in EXERCISED {
        assert!(
            changes.get(pass).is_some_and(|&changed| changed * 1000 >= least * count),
            "{pass} is idle: {changes:?}"
        );
    }
}
