use std::path::Path;
use warplow_patterns::{algebra, read_sources};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=rules");
    let code = algebra::compile(&read_sources(Path::new("rules"))?)?;
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("rules.rs"), code)?)
}
