//! The PTX simulator, on small kernels whose results follow from the manual.

mod bad_input;
mod bulk;
mod faults;
mod instructions;
mod matrix;
mod module;
mod threads;
mod unspecified;
mod wgmma;

use warplow_sim::{Arg, Array, Buffer, Element, Error, Launch, Options};

const OUTPUT_WORDS: usize = 512;

/// A module with the kernel `k`, after the module-level text `outside`.
///
/// The body has the registers `%p0`, `%h0`, `%r0` and `%d0` and their kin, of 1, 16, 32 and 64 bits. It finds its
/// thread's index in `%t`, the output buffer in `%base`, and the address of its own word of that in `%out`.
fn module(outside: &str, body: &str) -> String {
    module_with("", outside, body)
}

/// The same, with more parameters.
fn module_with(parameters: &str, outside: &str, body: &str) -> String {
    format!(
        ".version 8.7
.target sm_90
.address_size 64
{outside}
.visible .entry k(.param .u64 out{parameters}) {{
    .reg .pred %p<4>; .reg .b16 %h<4>; .reg .b32 %r<24>, %t; .reg .b64 %d<8>, %base, %out;
    ld.param.u64 %base, [out]; mov.u32 %t, %tid.x; mad.wide.u32 %out, %t, 4, %base;
    {body}
}}"
    )
}

fn buffer(element: Element, bytes: Vec<u8>) -> Arg {
    Arg::Buffer(Buffer { name: "out".into(), initial: Array::new(element, bytes), expect: None, tolerance: None })
}

fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap())).collect()
}

fn launch(blocks: u32, threads: u32) -> Launch {
    let args = vec![buffer(Element::Unsigned(4), vec![0; 4 * OUTPUT_WORDS])];
    Launch { kernel: "k".into(), grid: [blocks, 1, 1], block: [threads, 1, 1], shared_bytes: 64, args }
}

/// The output buffer's words after the launch.
fn try_run(module: &str, launch: &Launch) -> Result<Vec<u32>, Error> {
    let outcome = warplow_sim::run(module.as_bytes(), launch, Options { step_limit: 200_000, ..Options::default() })?;
    Ok(words(outcome.buffers[0].as_deref().unwrap()))
}

#[track_caller]
fn run(outside: &str, body: &str, threads: u32) -> Vec<u32> {
    try_run(&module(outside, body), &launch(1, threads)).unwrap_or_else(|error| panic!("{error}\nin: {body}"))
}

/// Checks what each thread has in `%r0` after `body`.
#[track_caller]
fn check(outside: &str, body: &str, threads: u32, want: impl Fn(u32) -> u32) {
    let got = run(outside, &format!("{body} st.global.b32 [%out], %r0;"), threads);
    assert_eq!(got[..threads as usize], (0..threads).map(want).collect::<Vec<_>>(), "{body}");
}

#[track_caller]
fn check_error(outside: &str, body: &str, threads: u32, part: &str) {
    let error = try_run(&module(outside, body), &launch(1, threads)).expect_err(body).to_string();
    assert!(error.contains(part), "`{part}` is not in: {error}");
}
