//! `warplow-launcher`, which is `warplow launcher`.

#[path = "common/forward.rs"]
mod forward;

fn main() -> std::process::ExitCode {
    forward::to("launcher")
}
