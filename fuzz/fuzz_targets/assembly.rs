//! AMD's assembler, which inline assembly goes through, and its decoder.
#![no_main]

use warplow_amdgpu_isa::Processor;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for processor in [Processor::Gfx942, Processor::Gfx1100] {
        _ = processor.assemble(&String::from_utf8_lossy(bytes));
        if let Ok((bundle, _)) = processor.decode(bytes) {
            _ = processor.print(&bundle).to_string();
        }
    }
});
