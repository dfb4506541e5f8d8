//! LLVM IR as text.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| warplow_fuzz::load_ir(text));
