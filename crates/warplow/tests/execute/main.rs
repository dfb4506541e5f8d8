//! Compiled kernels on the simulator, against answers computed in Rust.

mod accumulators;
mod atomics;
mod control;
mod denormals;
mod floats;
mod fusion;
mod integers;
mod math;
mod memory;
mod named;
mod nvidia;
mod quad;
mod signs;
mod stack_atomics;
mod tensor_copies;
mod types;

use warplow::{FileType, FpContract, OptLevel, Options};
use warplow_sim::{Arg, Array, Buffer, Element, Launch};

/// They differ in what the legaliser has to expand.
const TARGETS: [(&str, OptLevel); 8] = [
    ("sm_70", OptLevel::O2),
    ("sm_80", OptLevel::O0),
    ("sm_80", OptLevel::O2),
    ("sm_90", OptLevel::O2),
    ("gfx942", OptLevel::O2),
    ("gfx950", OptLevel::O2),
    ("gfx1100", OptLevel::O2),
    ("gfx1151", OptLevel::O2),
];

const NVIDIA: &[(&str, OptLevel)] = TARGETS.split_at(4).0;

/// In `source`, `KERNEL` is the convention of kernels, and `THREAD` the intrinsic for the thread's number.
fn compile(source: &str, (processor, level): (&str, OptLevel)) -> Result<Vec<u8>, warplow::Error> {
    let (convention, thread, file_type) = match processor.starts_with("gfx") {
        true => ("amdgpu_kernel", "llvm.amdgcn.workitem.id.x", FileType::Loadable),
        false => ("ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid.x", FileType::Assembly),
    };
    let mut options = Options::for_processor(processor);
    (options.opt_level, options.file_type) = (level, file_type);
    // No expansion may count on a product being rounded.
    if processor == "sm_90" {
        options.fp_contract = FpContract::Fast;
    }
    let source = source.replace("KERNEL", convention).replace("THREAD", thread);
    Ok(warplow::compile(source.as_bytes(), &options)?.bytes)
}

/// Runs `body` on each target, with `%t` the thread's number and `%p` a buffer. Gives `check` the buffer afterwards and
/// the target's name.
fn run(globals: &str, body: &str, threads: usize, initial: &[u8], check: impl Fn(&[u8], &str)) {
    run_on(&TARGETS, globals, body, threads, initial, check);
}

fn run_on(
    targets: &[(&str, OptLevel)],
    globals: &str,
    body: &str,
    threads: usize,
    initial: &[u8],
    check: impl Fn(&[u8], &str),
) {
    let initial = Array::new(Element::Unsigned(1), initial.into());
    let args = vec![Arg::Buffer(Buffer { name: "p".into(), initial, expect: None, tolerance: None })];
    let launch = Launch { kernel: "k".into(), grid: [1; 3], block: [threads as u32, 1, 1], shared_bytes: 0, args };
    let source =
        format!("{globals}\ndefine KERNEL void @k(ptr %p) {{\nentry:\n%t = call i32 @THREAD()\n{body}\nret void\n}}");
    for &target in targets {
        let context = format!("on {target:?}:\n{globals}\n{body}");
        let code = compile(&source, target).unwrap_or_else(|error| panic!("{error} {context}"));
        let outcome = warplow_sim::run(&code, &launch, Default::default());
        check(outcome.unwrap_or_else(|error| panic!("{error} {context}")).buffers[0].as_ref().unwrap(), &context);
    }
}

/// Runs `body` for each row of inputs, as `%a`, `%b` and `%c`, and gives `check` the row and the bits of `%r`.
fn run_rows<const N: usize>(
    types: ([&str; N], &str),
    globals: &str,
    body: &str,
    rows: &[[u128; N]],
    check: impl Fn([u128; N], u128, &str),
) {
    run_rows_on(&TARGETS, types, globals, body, rows, check);
}

fn run_rows_on<const N: usize>(
    targets: &[(&str, OptLevel)],
    (inputs, result): ([&str; N], &str),
    globals: &str,
    body: &str,
    rows: &[[u128; N]],
    check: impl Fn([u128; N], u128, &str),
) {
    let address =
        |name, column| format!("%{name}.at = getelementptr [{} x i128], ptr %p, i32 %t, i32 {column}\n", N + 1);
    let load = |(column, (name, ty))| format!("{}%{name} = load {ty}, ptr %{name}.at\n", address(name, column));
    let loads: String = ["a", "b", "c"].into_iter().zip(inputs).enumerate().map(load).collect();
    let body = format!("{loads}{body}\n{}store {result} %r, ptr %r.at", address("r", N));
    let bytes: Vec<u8> =
        rows.iter().flat_map(|row| row.iter().chain(&[0])).flat_map(|word| word.to_le_bytes()).collect();
    let bits = result.strip_prefix('i').map_or(128, |bits| bits.parse().unwrap());
    run_on(targets, globals, &body, rows.len(), &bytes, |after, context| {
        for (&row, bytes) in rows.iter().zip(after.chunks(16 * (N + 1))) {
            check(row, unsigned(u128::from_le_bytes(*bytes.last_chunk().unwrap()), bits), context);
        }
    });
}

/// Like [`run_rows`], where the result must be the low bits of `answer`, unless it gives none.
fn check_rows<const N: usize>(
    types: ([&str; N], &str),
    body: &str,
    rows: &[[u128; N]],
    answer: impl Fn([u128; N]) -> Option<u128>,
) {
    let rows: Vec<_> = rows.iter().copied().filter(|&row| answer(row).is_some()).collect();
    let bits = types.1.strip_prefix('i').map_or(128, |bits| bits.parse().unwrap());
    run_rows(types, "", body, &rows, |row, got, context| {
        assert_eq!(got, unsigned(answer(row).unwrap(), bits), "from {row:#x?} {context}");
    });
}

/// The text of an NVIDIA module at -O2, or the error.
fn ptx(source: &str, processor: &str) -> Result<String, String> {
    let bytes = compile(source, (processor, OptLevel::O2)).map_err(|error| error.to_string())?;
    Ok(String::from_utf8(bytes).unwrap())
}

fn unsigned(word: u128, bits: u32) -> u128 {
    word << (128 - bits) >> (128 - bits)
}

fn signed(word: u128, bits: u32) -> i128 {
    (word as i128) << (128 - bits) >> (128 - bits)
}

/// Integers at the edges of a width, and random ones of every length.
fn integers(bits: u32) -> Vec<u128> {
    let (top, mut random) = (1u128 << (bits - 1), fastrand::Rng::with_seed(bits.into()));
    let edges = [0, 1, 3, u128::MAX, top, top - 1, 1 << (bits / 2), (1 << (bits / 2)) - 1];
    let others = (0..4).map(|index| random.u128(..) >> (128 - bits + index * bits / 4));
    edges.into_iter().chain(others).map(|word| unsigned(word, bits)).collect()
}

fn singles(values: &[u128]) -> Vec<[u128; 1]> {
    values.iter().map(|&value| [value]).collect()
}

fn pairs(left: &[u128], right: &[u128]) -> Vec<[u128; 2]> {
    left.iter().flat_map(|&a| right.iter().map(move |&b| [a, b])).collect()
}
