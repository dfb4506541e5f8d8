//! Each `nvptx/NAME.ll` is compiled with the flags in its first comment, and must give `nvptx/NAME.ptx`.
//! `UPDATE_EXPECT=1 cargo test` rewrites those, and `cargo xtask expected-ptx` passes them through `ptxas`.

use std::path::Path;
use std::process::Command;

#[test]
fn nvptx() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nvptx");
    let files = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> = files.filter(|path| path.extension().is_some_and(|extension| extension == "ll")).collect();
    assert!(!inputs.is_empty());
    for path in inputs {
        let source = std::fs::read_to_string(&path).unwrap();
        let flags = source.lines().next().and_then(|line| line.strip_prefix("; flags: ")).expect("a line of flags");
        let mut command = Command::new(env!("CARGO_BIN_EXE_warplow"));
        let output = command.arg(&path).args(flags.split(' ')).args(["-o", "-"]).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        expect_test::expect_file![path.with_extension("ptx")].assert_eq(&String::from_utf8_lossy(&output.stdout));
    }
}
