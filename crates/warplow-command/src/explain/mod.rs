//! `warplow explain IN -o PAGE`: compiles with the trace recording, and writes the records as one web page.
//!
//! The page is the files of `page/` and a block of JSON for each function, which is parsed when it is first shown.
//! Whatever comes from the module is only ever in that JSON, and the scripts only ever make text nodes of it.

mod data;
mod source;

use crate::files::Files;
use crate::flags::{self, TargetFlags};
use crate::{compile, output, streams};
use clap::Parser;
use serde_json::{Value, json};
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::process::ExitCode;
use warplow_compiler::Recording;

const TEMPLATE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
/// They share one scope, and the last one starts the page.
const SCRIPTS: [&str; 10] = [
    include_str!("page/elements.js"),
    include_str!("page/selection.js"),
    include_str!("page/model.js"),
    include_str!("page/listings.js"),
    include_str!("page/layout.js"),
    include_str!("page/graph.js"),
    include_str!("page/details.js"),
    include_str!("page/pressure.js"),
    include_str!("page/search.js"),
    include_str!("page/main.js"),
];

/// Writes a web page that cross-references a compilation: the IR, each block's DAG, the patterns that matched, and the
/// final instructions. The page needs no network and no other file.
#[derive(Parser)]
#[command(name = "warplow explain", args_override_self = true)]
pub struct Args {
    /// LLVM IR as text or bitcode, or an archive of bitcode; - is standard input. Several are linked into one module
    #[arg(default_value = "-", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The page, or - for standard output [default: the first input with .html, or - if it is -]
    #[arg(short, value_name = "FILE", allow_hyphen_values = true)]
    output: Option<PathBuf>,
    #[command(flatten)]
    target: TargetFlags,
}

pub fn main(args: impl Iterator<Item = OsString>) -> ExitCode {
    match flags::parse::<Args>("warplow explain", args) {
        Ok(args) => streams::exit_status(explain(args)),
        Err(status) => status,
    }
}

fn explain(args: Args) -> Result<(), String> {
    let path = args.output.unwrap_or_else(|| compile::beside(&args.inputs[0], "html"));
    output::spare(args.inputs.iter().chain(&args.target.link), &path)?;
    let files = Files::read(&args.inputs, &args.target)?;
    let inputs = files.inputs();
    let recording =
        files.compilation(&inputs, &args.target.options.0).record().map_err(|error| files.report(&error))?;
    let sources = recording.sources.iter().map(|&(input, bytes, base)| (files.name(input), bytes, base));
    let excerpts = source::Excerpts::new(sources);
    let page = assemble(files.name(0), recording, excerpts);
    output::write(&path, page.as_bytes())
}

fn assemble(title: &str, recording: Recording, mut excerpts: source::Excerpts) -> String {
    let (records, mut blocks, mut rules) = (recording.functions, String::new(), data::Rules::new(recording.rules));
    let (processor, functions): (_, Vec<_>) =
        (records.first().map(|record| record.processor.clone()), records.iter().map(data::summary).collect());
    for (index, record) in records.into_iter().enumerate() {
        blocks += &block(&format!("function-{index}"), &data::function(&record, &mut excerpts, &mut rules));
    }
    for (index, excerpt) in excerpts.shown() {
        blocks += &block(&format!("excerpt-{index}"), &excerpt);
    }
    // A choice that the browser has saved holds only for the data that it was made in.
    let digest = format!("{:x}", BuildHasherDefault::<DefaultHasher>::default().hash_one(&blocks));
    let rules = rules.into_json();
    let module =
        json!({"title": title, "digest": digest, "processor": processor, "functions": functions, "rules": rules});
    blocks += &block("module", &module);
    // The data goes in last, so that nothing in it is taken for a place to fill.
    let page = TEMPLATE.replacen("/* style */", STYLE, 1).replacen("/* scripts */", &SCRIPTS.join("\n"), 1);
    page.replacen("<!-- data -->", &blocks, 1)
}

fn block(id: &str, value: &Value) -> String {
    // Without a `<`, nothing in a script element can end it or open a comment.
    let json = value.to_string().replace('<', "\\u003c");
    format!("<script type=\"application/json\" id=\"{id}\">{json}</script>\n")
}

/// Bytes as text. What is not UTF-8, and what would not show or would reorder its neighbours, is spelled as in LLVM's
/// strings.
fn printable(bytes: &[u8]) -> String {
    let escaped = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:02X}")).collect::<String>();
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for letter in chunk.valid().chars() {
            match letter {
                '\0'..='\x08'
                | '\n'..='\x1f'
                | '\x7f'..='\u{9f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}' => {
                    text += &escaped(letter.encode_utf8(&mut [0; 4]).as_bytes());
                }
                _ => text.push(letter),
            }
        }
        text += &escaped(chunk.invalid());
    }
    text
}
