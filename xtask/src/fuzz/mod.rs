//! Random input.

mod abi;
pub mod compare;
mod csmith;
mod damage;
mod generate;
mod host;
mod program;
mod random;
mod shrink;
mod stress;
mod types;

pub use generate::Repertoire;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Compare random programs on the simulator with the host
    Fuzz(compare::Args),
    /// Compare Csmith's C programs on the simulator with the host
    Csmith(csmith::Args),
    /// Check that Warplow's functions and llc's can call each other, on random signatures
    Abi(abi::Args),
    /// Check that the modules of llvm-stress compile to valid output
    Stress(stress::Args),
    /// Check that damaged modules are refused wherever llvm-as refuses them
    Damage(damage::Args),
}

impl Task {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fuzz(args) => compare::run(&args),
            Self::Csmith(args) => csmith::run(&args),
            Self::Abi(args) => abi::run(&args),
            Self::Stress(args) => stress::run(&args),
            Self::Damage(args) => damage::run(&args),
        }
    }
}
