//! Measurements of compile time and of kernels' run time.

mod cycles;
mod heavy;
mod plot;
mod scaling;
mod speed;
mod threads;
mod warm;

#[derive(clap::Subcommand)]
pub enum Task {
    /// Time a folder of modules against llc
    Bench(speed::Args),
    /// Check that compile time grows in proportion to a function's length
    Scaling(scaling::Args),
    /// Time a large module on one thread and on two
    Threads(threads::Args),
    /// Compare executed instructions and estimated cycles with llc's, on the AMD simulator
    Cycles(cycles::Args),
    /// Compare the main loops of matrix kernels with llc's, by a static model
    Heavy(heavy::Options),
}

impl Task {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Bench(args) => speed::run(&args),
            Self::Scaling(args) => scaling::run(&args),
            Self::Threads(args) => threads::run(&args),
            Self::Cycles(args) => cycles::run(&args),
            Self::Heavy(args) => heavy::run(&args),
        }
    }
}
