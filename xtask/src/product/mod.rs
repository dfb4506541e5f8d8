//! Tests of what users install, used as they would use it.

mod c_api;
mod explain;
mod install;
mod launcher;
mod nvvm;
mod python;
mod rustc;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Check the packaged crates, and that the programs work outside the checkout
    Install(install::Args),
    /// Build the C example and test against both libraries, and run them
    CApi(c_api::Args),
    /// Build the wheel, and test it with Triton, tinygrad and Numba
    Python(python::Args),
    /// Build the Rust example with warplow-linker, and check its kernels on the simulator
    Rustc(rustc::Args),
    /// Build the CMake examples with warplow-launcher, and try it on single commands
    Launcher(launcher::Args),
    /// Build libnvvm.so, and use it from C and from Numba
    Nvvm,
    /// Use the pages of `warplow explain` in Chromium and Firefox
    Explain(explain::Args),
}

impl Task {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Install(args) => install::run(&args),
            Self::CApi(args) => c_api::run(&args),
            Self::Python(args) => python::run(&args),
            Self::Rustc(args) => rustc::run(&args),
            Self::Launcher(args) => launcher::run(&args),
            Self::Nvvm => nvvm::run(),
            Self::Explain(args) => explain::run(&args),
        }
    }
}
