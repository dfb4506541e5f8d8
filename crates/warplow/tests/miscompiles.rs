//! Programs that were once compiled wrongly, run on the simulator.

use warplow_sim::{Arg, Array, Buffer, Element, Launch};

/// Runs `body`, which has the buffer `words` at `%p`, at `-O0` and `-O2`, and checks what it leaves there.
#[track_caller]
fn check(body: &str, words: &[u64], want: &[u64]) {
    let array = |words: &[u64]| Array::new(Element::Unsigned(8), words.iter().flat_map(|w| w.to_le_bytes()).collect());
    let buffer = Buffer { name: "p".into(), initial: array(words), expect: Some(array(want)), tolerance: None };
    let launch =
        Launch { kernel: "k".into(), grid: [1; 3], block: [1; 3], shared_bytes: 0, args: vec![Arg::Buffer(buffer)] };
    let source = format!("define ptx_kernel void @k(ptr %p) {{\n{body}\nret void\n}}");
    for level in [warplow::OptLevel::O0, warplow::OptLevel::O2] {
        let mut options = warplow::Options::default();
        (options.processor, options.opt_level) = (Some("sm_80".into()), level);
        let ptx = warplow::compile(source.as_bytes(), &options).unwrap().bytes;
        let outcome = warplow_sim::run(&ptx, &launch, Default::default()).unwrap();
        assert_eq!(launch.check(&outcome.buffers), [], "{}", String::from_utf8_lossy(&ptx));
    }
}

#[test]
fn a_dead_low_word_still_makes_its_carry() {
    let body = "%x = load i128, ptr %p
        %sum = add i128 %x, 1
        %high = lshr i128 %sum, 64
        store i128 %high, ptr %p";
    check(body, &[u64::MAX, 5], &[6, 0]);
    check(body, &[0, 5], &[5, 0]);
}
