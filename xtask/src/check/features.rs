//! `cargo xtask features`: `-mattr` takes every feature that `llc` lists, but for those that are refused by name.

use crate::tools;
use anyhow::{Result, ensure};
use std::process::Command;

/// For a processor, the features that it cannot be compiled with.
const TARGETS: [(&str, &str, &str); 2] = [
    ("amdgcn", "gfx942", "DumpCode dumpcode precise-memory tgsplit wavefrontsize16 wavefrontsize32"),
    (
        "nvptx64",
        "sm_121a",
        "sm_100a sm_100f sm_101a sm_101f sm_103a sm_103f sm_110a sm_110f sm_120a sm_120f sm_121f sm_90a",
    ),
];

pub fn run() -> Result<()> {
    let warplow = tools::warplow("checked")?;
    for (architecture, cpu, expected) in TARGETS {
        let help = tools::run(Command::new(tools::llvm("llc")?).args(["-march", architecture, "-mattr=help"]))?.stderr;
        let help = String::from_utf8(help)?;
        let rows = help.split("Available features").nth(1).unwrap_or_default().lines();
        let names = Vec::from_iter(rows.filter_map(|row| Some(row.split_once(" - ")?.0.trim())));
        let version = if architecture == "nvptx64" { ",+ptx88" } else { "" };
        let is_refused = |sign, name| {
            let flags = [format!("-mcpu={cpu}"), format!("-mattr={sign}{name}{version}"), "-filetype=null".into()];
            tools::output(Command::new(&warplow).args(flags), b"").is_err()
        };
        let refused = Vec::from_iter(names.iter().copied().filter(|name| is_refused('+', *name))).join(" ");
        ensure!(refused == expected, "for {cpu}, these are refused: {refused}");
        let needed = names.iter().find(|&&name| name != "wavefrontsize64" && is_refused('-', name));
        ensure!(needed.is_none(), "for {cpu}, {needed:?} cannot be turned off");
        println!("{cpu}: {} features", names.len());
    }
    Ok(())
}
