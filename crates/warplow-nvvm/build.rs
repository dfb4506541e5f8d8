//! Programs ask for the library by the name that NVIDIA's has had since CUDA 11.2.

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libnvvm.so.4");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
