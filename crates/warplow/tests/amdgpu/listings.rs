//! Small modules, each with its assembly beside it. `UPDATE_EXPECT=1` rewrites those.

use crate::{PROCESSORS, compile};
use std::path::Path;
use warplow::{FileType, OptLevel};

#[test]
fn modules_compile_to_their_listings() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/amdgpu/listings");
    for name in ["saxpy", "call", "data"] {
        let source = std::fs::read_to_string(folder.join(format!("{name}.ll"))).unwrap();
        for (processor, _) in PROCESSORS {
            let text = compile(&source, processor, OptLevel::O2, FileType::Assembly).unwrap().bytes;
            let text = String::from_utf8(text).unwrap();
            // The simulator reads the descriptors and the metadata in every other test.
            let lines = text.lines().take_while(|line| !line.contains(".amdgpu_metadata"));
            let code: String = lines.filter(|line| !line.contains("amdhsa_")).flat_map(|line| [line, "\n"]).collect();
            expect_test::expect_file![folder.join(format!("{name}.{processor}.s"))].assert_eq(&code);
        }
    }
}
