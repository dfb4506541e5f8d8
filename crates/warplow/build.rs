//! Links the `warplow` program so that a short run touches few pages. `docs/internals/architecture.md` has what that saves.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=code-order.ld");
    // This target's linker is known, unless the user has chosen another or gives it options. Not all take a script.
    let has_own_linking = var("RUSTC_LINKER").is_ok()
        || var("CARGO_ENCODED_RUSTFLAGS").is_ok_and(|flags| ["link", "crt-static"].iter().any(|it| flags.contains(it)));
    if var("TARGET").as_deref() == Ok("x86_64-unknown-linux-gnu") && !has_own_linking {
        // At a fixed address, no page of its tables has to be copied and relocated.
        println!("cargo::rustc-link-arg-bin=warplow=-no-pie");
        println!("cargo::rustc-link-arg-bin=warplow=-T{}/code-order.ld", env!("CARGO_MANIFEST_DIR"));
    }
}
