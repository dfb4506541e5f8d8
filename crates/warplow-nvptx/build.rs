fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=patterns");
    warplow_patterns::build("patterns").map(drop)
}
