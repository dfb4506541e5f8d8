//! Rust cannot declare shared memory yet, so a few lines of LLVM IR do, and the linker is given them.

fn main() {
    println!("cargo::rerun-if-changed=src/shared.ll");
    println!("cargo::rustc-link-arg={}/src/shared.ll", env!("CARGO_MANIFEST_DIR"));
}
