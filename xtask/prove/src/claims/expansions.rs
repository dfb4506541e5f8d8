//! That the DAG which the compiler builds for one integer operation computes it. That DAG is the work of the passes,
//! the legaliser, the combiner and the target's own folds together.

use super::{Case, Claim};
use crate::logic::symbol::{each, explore};
use crate::logic::term::{Term, number, variable};
use crate::semantics::{Value, function, graph};
use anyhow::{Context, Result, anyhow};
use std::fmt::Write;
use warplow_codegen::Dag;
use warplow_compiler::{Compilation, Input, Options};
use warplow_ir::Unit;
use warplow_patterns::Table;

/// They differ in what has an instruction.
pub const PROCESSORS: [&str; 2] = ["sm_80", "gfx942"];
pub const CONDITIONS: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];

/// Instructions that compute `%r` from the integers `%a0`, `%a1` and so on.
#[derive(Clone)]
pub struct Function {
    pub arguments: Vec<u32>,
    pub result: u32,
    pub body: String,
    /// Whether the last argument is the amount of a long shift. The solver needs each value of its low bits by itself.
    pub shifts: bool,
}

/// The width in which an integer lies in memory. The rest of it is loaded too, and so is anything.
fn stored(width: u32) -> u32 {
    width.next_power_of_two().max(32)
}

impl Function {
    pub fn read(&self) -> Result<Unit> {
        let arguments: Vec<_> =
            self.arguments.iter().enumerate().map(|(index, it)| format!("i{it} %a{index}")).collect();
        let Self { result, body, .. } = self;
        let text = format!("define i{result} @f({}) {{\nentry:\n{body}\nret i{result} %r\n}}", arguments.join(", "));
        warplow_ir::read(text.as_bytes(), &mut |_, layout| Ok(layout.clone())).map_err(|it| anyhow!("{it:?} in {text}"))
    }

    fn through_memory(&self) -> String {
        let mut text = "define void @f(ptr addrspace(1) %p) {\nentry:\n".to_owned();
        let place = |index| format!("%p{index} = getelementptr i8, ptr addrspace(1) %p, i64 {}", index * graph::SLOT);
        for (index, &width) in self.arguments.iter().enumerate() {
            let (whole, cast) = (stored(width), if stored(width) == width { "bitcast" } else { "trunc" });
            _ = writeln!(text, "{}", place(index));
            _ = writeln!(text, "%w{index} = load volatile i{whole}, ptr addrspace(1) %p{index}, align 16");
            _ = writeln!(text, "%a{index} = {cast} i{whole} %w{index} to i{width}");
        }
        let (width, whole, index) = (self.result, stored(self.result), self.arguments.len());
        let cast = if whole == width { "bitcast" } else { "zext" };
        _ = writeln!(text, "{}\n{}\n%w = {cast} i{width} %r to i{whole}", self.body, place(index));
        text + &format!("store volatile i{whole} %w, ptr addrspace(1) %p{index}, align 16\nret void\n}}")
    }

    pub fn against_graph(&self, processor: &str) -> Result<Vec<Case>> {
        let (text, options) = (self.through_memory(), Options::for_processor(processor));
        let graphs = Compilation::new(&[Input::module(text.as_bytes())], &options).graphs()?;
        let (unit, graph) = (self.read()?, graphs.first().context("no function was compiled")?);
        explore(|| self.case(&unit, graph, processor)).into_iter().map(|run| run.1).collect()
    }

    fn case(&self, unit: &Unit, (dag, table): &(Dag, &Table), processor: &str) -> Result<Case> {
        let input = |(index, &width)| variable(&format!("%a{index}"), stored(width));
        let mut inputs: Vec<Term> = self.arguments.iter().enumerate().map(input).collect();
        if let Some(amount) = inputs.last_mut().filter(|_| self.shifts) {
            let (width, low) = (amount.width(), amount.width().ilog2());
            *amount = amount.bits(low, width - low).above(number(low, each(&Vec::from_iter(0..width))));
        }
        let arguments: Vec<Value> = inputs.iter().zip(&self.arguments).map(|(it, &to)| it.resize(to).into()).collect();
        let (wanted, undefined) = function::run(&unit.bodies[0].1, &arguments)?;
        let given = graph::run(dag, table, &inputs)?;
        let mut shown: Vec<_> = inputs.iter().enumerate().map(|(index, &it)| (format!("%a{index}"), it)).collect();
        shown.extend([("the IR gives".into(), wanted.bits), ("the DAG gives".into(), given)]);
        let (label, premise) = (format!("for {processor}: {}", self.body), !undefined & !wanted.poison);
        Ok(Case { label, premise, conclusion: given.equals(wanted.bits.resize(stored(self.result))), shown })
    }
}

/// A flag, and for each size of word and for two words, integers that fill them and that do not.
const WIDTHS: [u32; 8] = [1, 8, 24, 32, 40, 64, 100, 128];
/// Between them they take each way through `builder/divide.rs`.
const DIVISORS: [i64; 9] = [3, 7, 8, 14, 100, 1_000_003, -1, -5, -16];

pub fn claims() -> Vec<Claim> {
    WIDTHS.into_iter().flat_map(at_width).collect()
}

fn at_width(w: u32) -> Vec<Claim> {
    let mut claims = Vec::new();
    let mut add_for = |processors: &'static [&str], name: &str, count: usize, result: u32, bodies: Vec<String>| {
        let shifts = count > 1 && name.contains("sh") && (w > 64 || (w == 64 && name.ends_with(".sat")));
        let functions = bodies.into_iter().map(|body| Function { arguments: vec![w; count], result, body, shifts });
        let functions: Vec<_> = functions.collect();
        for &processor in processors.iter().filter(|_| !functions.is_empty()) {
            let functions = functions.clone();
            claims.push(Claim::as_it_is(format!("{name} i{w} for {processor}"), move || {
                let cases = functions.iter().map(|function| function.against_graph(processor));
                Ok(cases.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }));
        }
    };
    // Longer quotients take a loop, and AMD's by a variable start from a float.
    let divisions = ["udiv", "urem", "sdiv", "srem"].into_iter().filter(|_| w <= 64);
    for op in divisions.clone() {
        add_for(&PROCESSORS[..1], op, 2, w, vec![format!("%r = {op} i{w} %a0, %a1")]);
    }
    let mut add = |name: &str, count, result, bodies| add_for(&PROCESSORS, name, count, result, bodies);
    for op in divisions {
        let divisors = DIVISORS.into_iter().filter(|&by| by.unsigned_abs() < 1 << (w - 1));
        add(&format!("{op} by constants of"), 1, w, divisors.map(|by| format!("%r = {op} i{w} %a0, {by}")).collect());
    }
    for op in ["add", "sub", "mul", "and", "or", "xor", "shl", "lshr", "ashr"] {
        add(op, 2, w, vec![format!("%r = {op} i{w} %a0, %a1")]);
    }
    for op in ["shl", "lshr", "ashr"] {
        let amounts = [1, 7, 16, 31, 32, 33, 63, 64, 65, 99].into_iter().filter(|&by| by < w);
        add(&format!("{op} by constants of"), 1, w, amounts.map(|by| format!("%r = {op} i{w} %a0, {by}")).collect());
    }
    add("icmp", 2, 1, CONDITIONS.map(|it| format!("%r = icmp {it} i{w} %a0, %a1")).into());
    for to in WIDTHS.into_iter().filter(|&to| to != w) {
        for cast in if to < w { &["trunc"][..] } else { &["zext", "sext"] } {
            add(&format!("{cast} to i{to} of"), 1, to, vec![format!("%r = {cast} i{w} %a0 to i{to}")]);
        }
    }

    let call = |name: &str, count: usize, more: &str| {
        let operands: Vec<_> = (0..count).map(|index| format!("i{w} %a{index}")).collect();
        format!("@llvm.{name}.i{w}({}{more})", operands.join(", "))
    };
    let pairs =
        ["smin", "smax", "umin", "umax", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat", "sshl.sat", "ushl.sat"];
    let others = [("ctpop", 1, ""), ("bitreverse", 1, ""), ("fshl", 3, ""), ("fshr", 3, ""), ("bswap", 1, "")];
    let flagged = ["abs", "ctlz", "cttz"].map(|name| (name, 1, ", i1 false"));
    for (name, count, more) in pairs.map(|name| (name, 2, "")).into_iter().chain(others).chain(flagged) {
        // A long funnel shift whose width is no power of two divides in a loop.
        if (name != "bswap" || w.is_multiple_of(16)) && (count != 3 || w != 100) {
            add(name, count, w, vec![format!("%r = call i{w} {}", call(name, count, more))]);
        }
    }
    for name in ["scmp", "ucmp"] {
        add(name, 2, 8, vec![format!("%r = call i8 {}", call(&format!("{name}.i8"), 2, ""))]);
    }
    for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"].map(|name| format!("{name}.with.overflow")) {
        let (pair, call) = (format!("{{i{w}, i1}}"), call(&name, 2, ""));
        add(&name, 2, 1, vec![format!("%c = call {pair} {call}\n%r = extractvalue {pair} %c, 1")]);
    }
    claims
}
