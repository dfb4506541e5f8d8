//! The machine passes and their checkers, on code in its text form.

mod allocate;
mod allocation_checker;
mod combine;
mod imports;
mod liveness;
mod lower;
mod resolve;
mod schedule;
mod switches;
mod text;
mod validator;

use crate::code::Code;
use crate::processor::{Config, Format, Processor, data_layout};
use crate::verify::validate;
use warplow_codegen::{Contraction, Settings, Trace};

const CDNA: &str = "gfx942";
const RDNA: &str = "gfx1100";

fn config(processor: &str) -> Config {
    Config::new(Processor::find(processor).unwrap(), "", Format::Assembly).unwrap()
}

/// Code that the validator accepts.
#[track_caller]
fn valid(processor: &str, text: &str) -> Code {
    let isa = config(processor).isa();
    let code = Code::parse(isa, text).unwrap();
    validate(isa, &code).unwrap();
    code
}

/// `text` with a piece replaced, which must be in it.
#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "no `{old}` in\n{text}");
    text.replace(old, new)
}

/// Compares line by line, whatever the indentation.
#[track_caller]
fn assert_text(actual: &str, expected: &str) {
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
    assert!(lines(actual) == lines(expected), "the text is\n{actual}");
}

/// What a pass makes of `text`, from its first block on.
#[track_caller]
fn after(processor: &str, text: &str, pass: impl FnOnce(&Config, &mut Code)) -> String {
    let (config, mut code) = (config(processor), valid(processor, text));
    pass(&config, &mut code);
    validate(config.isa(), &code).unwrap();
    blocks(&code.print(config.isa())).to_owned()
}

fn blocks(text: &str) -> &str {
    &text[text.find("block(0)").unwrap()..]
}

fn assembly(processor: &str, level: u8, disabled_passes: u32, ir: &str, trace: &mut Trace) -> String {
    let unit = warplow_ir::read(ir.as_bytes(), &mut |_, _| Ok(data_layout().unwrap())).unwrap();
    let (optimize, contraction) = (false, Contraction::On);
    let settings = Settings { level, optimize, contraction, threads: 1, verify_machine_code: true, disabled_passes };
    String::from_utf8(crate::compile(unit, config(processor), settings, None, trace).unwrap().file).unwrap()
}

/// Compiles IR, and gives its code after a stage.
fn compile(processor: &str, level: u8, ir: &str, stage: &str) -> String {
    let mut trace = Trace::new(false, vec![stage.to_owned()]);
    assembly(processor, level, 0, ir, &mut trace);
    trace.dumps
}
