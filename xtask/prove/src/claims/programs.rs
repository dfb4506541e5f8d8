//! That random functions without loops mean the same after the optimiser, and as DAGs.

use super::expansions::{CONDITIONS, Function, PROCESSORS};
use super::{Case, Claim};
use crate::logic::sample::edge_value;
use crate::logic::term::variable;
use crate::semantics::{Value, function};
use anyhow::Result;
use fastrand::Rng;
use std::fmt::Write;
use std::ops::Range;
use warplow_ir::print_function;
use warplow_opt::{AnyTarget, Preparer};

const WIDTHS: [u32; 5] = [8, 8, 16, 32, 64];

pub fn claims(seeds: Range<u64>) -> Vec<Claim> {
    let claim = |seed| {
        Claim::as_it_is(format!("function {seed}"), move || {
            let function = Generator::function(seed);
            let mut cases = vec![against_optimised(&function)?];
            for processor in PROCESSORS {
                cases.extend(function.against_graph(processor)?);
            }
            Ok(cases)
        })
    };
    seeds.map(claim).collect()
}

fn against_optimised(source: &Function) -> Result<Case> {
    let (mut unit, mut shown, mut arguments) = (source.read()?, Vec::new(), Vec::new());
    for (index, &width) in source.arguments.iter().enumerate() {
        let (name, poison) = (format!("%a{index}"), format!("%a{index} is poison"));
        let argument = Value::new(variable(&name, width), variable(&poison, 1));
        shown.extend([(name, argument.bits), (poison, argument.poison)]);
        arguments.push(argument);
    }
    let (id, body) = &mut unit.bodies[0];
    let (before, was_undefined) = function::run(body, &arguments)?;
    Preparer::new().optimizing(true).run(&unit.module, *id, body, &AnyTarget, 2, &mut |_, _| {});
    let (after, is_undefined) = function::run(body, &arguments)?;
    shown.extend([
        ("before".into(), before.bits),
        ("after".into(), after.bits),
        ("after is poison".into(), after.poison),
    ]);
    let label = format!("where\n{}\nbecomes\n{}", source.body, print_function(&unit.module, *id, body));
    Ok(Case { label, premise: !was_undefined, conclusion: !is_undefined & after.refines(before), shown })
}

/// It writes as a plain front end does, with a variable in memory, and favours what rules look for: constants, and
/// the last value again.
struct Generator {
    random: Rng,
    text: String,
    /// Those that dominate the end of the text, with their widths.
    values: Vec<(String, u32)>,
    names: u32,
}

impl Generator {
    fn function(seed: u64) -> Function {
        let mut random = Rng::with_seed(seed);
        let arguments = [(); 2].map(|()| WIDTHS[random.usize(..WIDTHS.len())]).to_vec();
        let (width, values) = (arguments[0], vec![("%a1".into(), arguments[1]), ("%a0".into(), arguments[0])]);
        let text = format!("%sum = alloca i{width}, addrspace(5)\nstore i{width} %a0, ptr addrspace(5) %sum\n");
        let mut this = Self { random, text, values, names: 0 };
        this.statements(width, 2);
        let body = this.text + &format!("%r = load i{width}, ptr addrspace(5) %sum");
        Function { arguments, result: width, body, shifts: false }
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.random.usize(..from.len())]
    }

    fn define(&mut self, width: u32, instruction: String) -> String {
        self.names += 1;
        _ = writeln!(self.text, "%v{} = {instruction}", self.names);
        self.values.push((format!("%v{}", self.names), width));
        format!("%v{}", self.names)
    }

    fn statements(&mut self, width: u32, depth: u32) {
        self.define(width, format!("load i{width}, ptr addrspace(5) %sum"));
        for _ in 0..self.random.u32(1..=2 + depth) {
            self.instruction();
        }
        let last = self.recent(width);
        _ = writeln!(self.text, "store i{width} {last}, ptr addrspace(5) %sum");
        if depth > 0 && self.random.bool() {
            let (condition, visible, label) = (self.comparison(), self.values.len(), self.names);
            _ = writeln!(self.text, "br i1 {condition}, label %yes{label}, label %no{label}");
            for arm in ["yes", "no"] {
                _ = writeln!(self.text, "{arm}{label}:");
                self.statements(width, depth - 1);
                self.values.truncate(visible);
                _ = writeln!(self.text, "br label %join{label}");
            }
            _ = writeln!(self.text, "join{label}:");
        }
    }

    fn resized(&mut self, (name, from): (String, u32), width: u32) -> String {
        let cast = self.pick(if from < width { &["zext", "zext", "sext", "sext", "zext nneg"] } else { &["trunc"] });
        if from == width { name } else { self.define(width, format!("{cast} i{from} {name} to i{width}")) }
    }

    fn recent(&mut self, width: u32) -> String {
        self.resized(self.values[self.values.len() - 1].clone(), width)
    }

    fn operand(&mut self, width: u32) -> String {
        if self.random.bool() {
            return edge_value(&mut self.random, width).to_string();
        }
        let value = self.values[self.random.usize(..self.values.len())].clone();
        self.resized(value, width)
    }

    fn width(&mut self) -> u32 {
        let last = self.values[self.values.len() - 1].1;
        if self.random.u8(..4) == 0 || last == 1 { self.pick(&WIDTHS) } else { last }
    }

    fn comparison(&mut self) -> String {
        let width = self.width();
        let (a, b, condition) = (self.recent(width), self.operand(width), self.pick(&CONDITIONS));
        self.define(1, format!("icmp {condition} i{width} {a}, {b}"))
    }

    fn instruction(&mut self) {
        let w = self.width();
        let (a, b, by) = (self.recent(w), self.operand(w), self.random.u32(..w));
        let wraps = self.pick(&["", "", "", "nsw", "nuw"]);
        let instruction = match self.random.u8(..10) {
            0 | 1 => format!("{} {wraps} i{w} {a}, {b}", self.pick(&["add", "add", "sub"])),
            2 => format!("sub {wraps} i{w} {b}, {a}"),
            3 | 4 => format!("{} i{w} {a}, {b}", self.pick(&["and", "and", "or", "xor"])),
            5 => format!("{} i{w} {a}, {by}", self.pick(&["shl", "shl nsw", "lshr", "lshr", "ashr", "ashr"])),
            6 => format!(
                "{} i{w} {a}, {}",
                self.pick(&["mul", "mul nsw", "udiv", "urem", "sdiv"]),
                1u64 << by.min(w - 2)
            ),
            7 => format!("call i{w} @llvm.{}.i{w}(i{w} {a}, i{w} {b})", self.pick(&["smin", "smax", "umin", "umax"])),
            _ => format!("select i1 {}, i{w} {a}, i{w} {b}", self.comparison()),
        };
        self.define(w, instruction);
    }
}
