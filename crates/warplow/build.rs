//! Links the command so that it starts sooner. On a small module, most of its time is the loader's.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target == "x86_64-unknown-linux-gnu") {
        // At a fixed address, no page of constants has to be copied and relocated.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
