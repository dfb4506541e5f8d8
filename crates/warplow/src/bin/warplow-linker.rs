//! `warplow-linker`, which is `warplow linker`.

#[path = "common/forward.rs"]
mod forward;

fn main() -> std::process::ExitCode {
    forward::to("linker")
}
