//! The least that any compiler does: it touches each byte of its input, and writes as many. It takes llc's arguments.

fn main() -> std::io::Result<()> {
    let args: Vec<_> = std::env::args_os().collect();
    let mut bytes = std::fs::read(&args[1])?;
    // Each byte depends on the one before, as in a reader.
    let mut sum = 0u8;
    for byte in &mut bytes {
        sum = sum.wrapping_add(*byte);
        *byte = sum;
    }
    std::fs::write(&args[args.len() - 1], bytes)
}
