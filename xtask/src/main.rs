//! Development tasks that need reference tools or take long: `cargo xtask --help`.
//!
//! Each group of tasks is a folder. `corpus`, `toolchain` and `tools` hold what they share.

mod bench;
mod check;
mod corpus;
mod fuzz;
mod generate;
mod product;
mod retarget;
mod simulate;
mod toolchain;
mod tools;

use clap::{Command, Parser, Subcommand};

#[derive(Parser)]
#[command(name = "cargo xtask", disable_help_subcommand = true, help_template = help())]
enum Task {
    #[command(flatten)]
    Check(check::Task),
    #[command(flatten)]
    Simulate(simulate::Task),
    #[command(flatten)]
    Fuzz(fuzz::Task),
    #[command(flatten)]
    Bench(bench::Task),
    #[command(flatten)]
    Product(product::Task),
    #[command(flatten)]
    Generate(generate::Task),
}

/// Lists the tasks by group, which clap does not.
fn help() -> String {
    fn group<T: Subcommand>(heading: &str) -> String {
        let tasks = T::augment_subcommands(Command::default());
        let line = |task: &Command| format!("  {:14}{}\n", task.get_name(), task.get_about().unwrap_or_default());
        format!("\n{heading}:\n{}", tasks.get_subcommands().map(line).collect::<String>())
    }
    [
        "{usage-heading} {usage}\n".to_owned(),
        group::<check::Task>("Checks against reference tools"),
        group::<simulate::Task>("Known answers on the simulators"),
        group::<fuzz::Task>("Random input"),
        group::<bench::Task>("Benchmarks"),
        group::<product::Task>("What users install"),
        group::<generate::Task>("Generated files"),
    ]
    .concat()
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Check(task) => task.run(),
        Task::Simulate(task) => task.run(),
        Task::Fuzz(task) => task.run(),
        Task::Bench(task) => task.run(),
        Task::Product(task) => task.run(),
        Task::Generate(task) => task.run(),
    }
}
