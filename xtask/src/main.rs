//! Development tasks that need reference tools or take long: `cargo xtask --help`.

mod measure;
mod tools;

use clap::Parser;

#[derive(Parser)]
#[command(name = "cargo xtask")]
enum Task {
    /// Check a folder of modules against llc: validity, kernel ABI and code quality
    Conform(measure::conform::Options),
    /// Time a folder of modules against llc
    Bench(measure::bench::Options),
    /// Check that compile time grows in proportion to a function's length
    Scaling(measure::scaling::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Conform(options) => measure::conform::run(&options),
        Task::Bench(options) => measure::bench::run(&options),
        Task::Scaling(options) => measure::scaling::run(&options),
    }
}
