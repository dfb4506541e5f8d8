//! The simulator's reader of PTX.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| warplow_fuzz::load_program(text));
