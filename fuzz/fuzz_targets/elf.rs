//! The simulator's loader of AMD code objects.
#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if file.starts_with(b"\x7fELF") {
        warplow_fuzz::load_program(file);
    }
});
