//! The rows of families whose members differ in little but their opcodes: typed buffer accesses, images, and the
//! instructions that synchronise a grid. `llvm-mc` says which opcodes exist, and their names.

use anyhow::Result;

use super::generate::Generation::{self, *};
use super::{mc, names};

/// The opcodes among `codes` that some probe decodes to an instruction which also assembles, each with its text.
fn find(
    target: mc::Target,
    words: usize,
    codes: u128,
    probes: impl Fn(u128) -> Vec<u128>,
) -> Result<Vec<(u128, String)>> {
    let probes: Vec<_> = (0..codes).flat_map(|code| probes(code).into_iter().map(move |bits| (code, bits))).collect();
    let inputs: Vec<_> = probes.iter().map(|probe| probe.1.to_le_bytes()[..4 * words].to_vec()).collect();
    let answers = probes.iter().zip(mc::disassemble(target, &inputs)?);
    let mut found: Vec<_> = answers.filter_map(|(probe, answer)| Some((probe.0, answer?.text))).collect();
    let mut assembled =
        mc::assemble(target, &found.iter().map(|entry| entry.1.clone()).collect::<Vec<_>>())?.into_iter();
    found.retain(|_| assembled.next().flatten().is_some());
    found.dedup_by_key(|entry| entry.0);
    Ok(found)
}

/// A line's mnemonic and, if that differs, the name of its operation.
fn head(text: &str, op: impl Fn(&str) -> String) -> String {
    let mnemonic = text.split(' ').next().unwrap_or_default();
    if op(mnemonic) == mnemonic { mnemonic.into() } else { format!("{mnemonic} op={}", op(mnemonic)) }
}

pub fn lines(cpu: &str) -> Result<Vec<String>> {
    let (generation, target) = (Generation::of(cpu), mc::Target { cpu, wave_size: None });
    Ok([typed(cpu, generation, target)?, images(generation, target)?, grid_sync(generation, target)?].concat())
}

fn typed(cpu: &str, generation: Generation, target: mc::Target) -> Result<Vec<String>> {
    let probe = |code: u128| match generation {
        Gfx10 => 0xe808_0000 | (code & 7) << 16 | (code >> 3) << 53,
        Gfx12 => 0xc420_0000 | code << 14 | 1 << 55,
        _ => 0xe808_0000 | code << 15,
    };
    let line = |(code, text): (u128, String)| {
        let head = head(&text, |name| if generation < Gfx11 { names::from_older(cpu, name) } else { name.into() });
        let (dwords, stores) = (if code < 8 { code % 4 + 1 } else { code % 4 / 2 + 1 }, code & 4 != 0);
        let data = if stores {
            format!("s0=vgpr:b32:1 s1=vector:b32:{dwords}")
        } else {
            format!("d0=vector:b32:{dwords} s0=vgpr:b32:1")
        };
        let (offset, kind) =
            (if generation == Gfx12 { "sgpr" } else { "scalar" }, if stores { "store" } else { "load" });
        format!("{head} mubuf={} {data} s2=sgpr:b32:4 s3={offset}:b32:1 imm=offset {kind}", 256 + code)
    };
    Ok(find(target, if generation == Gfx12 { 3 } else { 2 }, 16, |code| vec![probe(code)])?
        .into_iter()
        .map(line)
        .collect())
}

/// gfx12 has given the atomics new names.
fn image_operation(mnemonic: &str) -> String {
    let Some((name, kind)) = mnemonic.strip_prefix("image_atomic_").and_then(|rest| rest.split_once('_')) else {
        return mnemonic.into();
    };
    match (name, kind) {
        ("min" | "max", "int") => format!("image_atomic_s{name}"),
        ("min" | "max", "uint") => format!("image_atomic_u{name}"),
        ("min" | "max", "flt") => format!("image_atomic_f{name}"),
        (_, "uint") => format!("image_atomic_{name}"),
        _ => mnemonic.into(),
    }
}

fn images(generation: Generation, target: mc::Target) -> Result<Vec<String>> {
    // A compare-and-swap needs two components, and one load needs a multisampled image.
    let probes = |code: u128| {
        let probe = |(dmask, dim): (u128, u128)| match generation {
            Gfx9 => 0xf000_1000 | (code & 127) << 18 | code >> 7 | dmask << 8,
            Gfx10 => 0xf000_1000 | (code & 127) << 18 | code >> 7 | dmask << 8 | dim << 3,
            Gfx11 => 0xf000_0080 | code << 18 | dmask << 8 | dim << 2,
            Gfx12 => (code & 255) << 14 | dmask << 22 | dim | if code < 256 { 0xd000_0000 } else { 0xe400_0000 },
        };
        [(1, 0), (3, 0), (1, 6)].map(probe).into()
    };
    let mut found = if generation == Gfx12 { find(target, 3, 512, probes)? } else { find(target, 2, 256, probes)? };
    // gfx10's load of samples is another operation than the later one of that name.
    found.retain(|(_, text)| {
        text.starts_with("image_") && !text.contains("bvh") && !(generation == Gfx10 && text.contains("msaa_load"))
    });
    let line = |(code, text): (u128, String)| {
        let (operands, kind) = match () {
            () if text.contains("_atomic_") => ("d0=vgpr:b32:1 s0=vgpr:b32:1 s1=vgpr:b32:1", "atomic"),
            () if text.contains("_store") => ("s0=vgpr:b32:1 s1=vgpr:b32:1", "store"),
            () => ("d0=vgpr:b32:1 s0=vgpr:b32:1", "load"),
        };
        let sampler = if text.matches("s[").count() == 2 { " s3=sgpr:b32:4" } else { "" };
        format!("{} mimg={code} {operands} s2=sgpr:b32:8{sampler} {kind}", head(&text, image_operation))
    };
    Ok(found.into_iter().map(line).collect())
}

fn grid_sync(generation: Generation, target: mc::Target) -> Result<Vec<String>> {
    let mut found =
        find(target, 2, 256, |code| vec![0xd800_0000 | (2 * code + 1) << if generation == Gfx9 { 16 } else { 17 }])?;
    found.retain(|(_, text)| text.starts_with("ds_gws_"));
    let line = |(code, text): (u128, String)| {
        let data = if text.contains(" v0") { " s0=vgpr:b32:1" } else { "" };
        format!("{} ds={code}{data} imm=offset reads=m0", head(&text, str::to_owned))
    };
    Ok(found.into_iter().map(line).collect())
}
