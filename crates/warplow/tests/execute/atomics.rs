use crate::{run, signed, unsigned};
use warplow_sim::float::{BF16, F16, F32, F64, Round::NearestEven};

const THREADS: usize = 40;
/// The threads share this many neighbouring values, and must leave the one after them alone.
const CELLS: usize = 3;

fn bytes(words: &[u128], bits: u32) -> Vec<u8> {
    let mut bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()[..bits as usize / 8].to_vec()).collect();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    bytes
}

/// `update` applies `%value` to `%cell`. The order of the threads must not matter to `answer`.
fn contend(ty: &str, bits: u32, update: &str, operand: impl Fn(usize) -> u128, answer: impl Fn(u128, u128) -> u128) {
    let body = format!(
        "%index = urem i32 %t, {CELLS}
         %cell = getelementptr {ty}, ptr %p, i32 %index
         %own = getelementptr {ty}, ptr %p, i32 %t
         %operand = getelementptr {ty}, ptr %own, i32 {}
         %value = load {ty}, ptr %operand\n{}",
        CELLS + 1,
        update.replace('T', ty)
    );
    let before: Vec<_> = (7..8 + CELLS).chain(0..THREADS).map(|index| unsigned(operand(index), bits)).collect();
    let mut after = before.clone();
    for thread in 0..THREADS {
        after[thread % CELLS] = unsigned(answer(after[thread % CELLS], before[CELLS + 1 + thread]), bits);
    }
    run("", &body, THREADS, &bytes(&before, bits), |got, context| assert_eq!(got, bytes(&after, bits), "{context}"));
}

#[test]
fn integers_under_contention() {
    for bits in [8, 16, 32, 64] {
        let scattered = |index: usize| (index as u128 + 1) * 0x9e37_79b9_7f4a_7c15;
        let check = |op, operand: &dyn Fn(usize) -> u128, answer: &dyn Fn(u128, u128) -> u128| {
            contend(&format!("i{bits}"), bits, &format!("atomicrmw {op} ptr %cell, T %value seq_cst"), operand, answer);
        };
        check("add", &scattered, &|old, value| old + value);
        check("sub", &scattered, &|old, value| old.wrapping_sub(value));
        check("xor", &scattered, &|old, value| old ^ value);
        check("and", &|index| !(1 << (index % 5)), &|old, value| old & value);
        check("min", &scattered, &|old, value| signed(old, bits).min(signed(value, bits)) as u128);
        check("umax", &scattered, &|old, value| old.max(value));
        check("nand", &|_| 0x5a, &|old, value| !(old & value));
        check("uinc_wrap", &|_| 4, &|old, limit| if old >= limit { 0 } else { old + 1 });
        check("udec_wrap", &|_| 4, &|old, limit| if old == 0 || old > limit { limit } else { old - 1 });
        check("usub_sat", &|index| if index == 7 { 255 } else { 1 }, &|old, value| old.saturating_sub(value));
    }
}

#[test]
fn floats_under_contention() {
    for (format, ty) in [(F16, "half"), (BF16, "bfloat"), (F32, "float"), (F64, "double")] {
        for (op, answer) in ["fadd", "fsub", "fmax"].into_iter().zip([|a, b| a + b, |a, b| a - b, f64::max]) {
            let exact = |value| u128::from(format.round_f64(value, NearestEven));
            let update = format!("atomicrmw {op} ptr %cell, T %value monotonic");
            contend(
                ty,
                format.bits(),
                &update,
                |index| exact((index % 13) as f64 - 5.0),
                |old, value| exact(answer(format.to_f64(old as u64), format.to_f64(value as u64))),
            );
        }
    }
}

#[test]
fn a_strong_exchange_fails_only_for_its_own_value() {
    for bits in [8, 16, 32, 64] {
        let ty = format!("i{bits}");
        let body = format!(
            "%cell = getelementptr {ty}, ptr %p, i32 %t
             %pair = cmpxchg ptr %cell, {ty} -2, {ty} 9 acq_rel acquire
             %old = extractvalue {{{ty}, i1}} %pair, 0
             %swapped = extractvalue {{{ty}, i1}} %pair, 1
             %mark = select i1 %swapped, {ty} 1, {ty} %old
             %report = getelementptr {ty}, ptr %cell, i32 8
             store {ty} %mark, ptr %report"
        );
        let e = u128::MAX - 1;
        let before = bytes(&[e, e, 5, e, e, 6, e, e, 0, 0, 0, 0, 0, 0, 0, 0], bits);
        let after = bytes(&[9, 9, 5, 9, 9, 6, 9, 9, 1, 1, 5, 1, 1, 6, 1, 1], bits);
        run("", &body, 8, &before, |got, context| assert_eq!(got, after, "{context}"));
    }
}
