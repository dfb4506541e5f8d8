//! Bitcode, and the files that hold it.
#![no_main]

use warplow_ir::Format;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if Format::of(file) != Format::Text {
        warplow_fuzz::load_ir(file);
    }
});
