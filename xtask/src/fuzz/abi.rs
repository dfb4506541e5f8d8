//! `cargo xtask abi`: a caller from one compiler, linked with a callee from the other, on random signatures.
//!
//! Every scalar that crosses a call has a word of the input and of the output. The side that sends it reads it from the
//! input, or has it as a constant, and the side that receives it writes it to the output.

use std::fmt::Write;
use std::ops::Range;

use anyhow::{Result, ensure};
use rayon::prelude::*;
use warplow_sim::float::{BF16, F16, F32, F64};
use warplow_sim::{Arg, Array, Buffer, Element, Launch, Options};

use super::random::Random;
use super::types::{I32, I64, Space, Type};
use crate::toolchain::{self, Compiler, Cpu, Selection, Toolchain};
use crate::tools;

/// Signatures to a module.
const BATCH: usize = 20;
const THREADS: usize = 2;
const WORD_BYTES: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    /// The compiler that is paired with llc
    #[command(flatten)]
    selection: Selection,
    /// The first signature's seed; the others follow it
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many signatures to try, each in both directions
    #[arg(long, default_value_t = 1000)]
    count: u64,
    /// Print the IR of the first signature's caller and callee, and run nothing
    #[arg(long)]
    print: bool,
}

fn random_scalar(random: &mut Random) -> Type {
    match random.below(10) {
        0..6 => Type::Int(random.pick(&[8, 16, 32, 64])),
        _ => Type::Float(random.pick(&[F16, BF16, F32, F64])),
    }
}

fn random_type(random: &mut Random, depth: usize) -> Type {
    match random.below(if depth < 2 { 13 } else { 9 }) {
        0..4 => random_scalar(random),
        4 if depth == 0 => Type::Int(random.pick(&[1, 1, 3, 13, 24, 33, 48, 128])),
        4 => Type::Int(random.pick(&[8, 128])),
        5 => Type::Pointer(random.pick(&[Space::Generic, Space::Global, Space::Shared, Space::Constant])),
        6..9 => Type::Vector(random.pick(&[1, 2, 2, 3, 4, 4, 5, 8]), random_scalar(random).into()),
        9 => Type::Array(random.between(1, 4), random_type(random, depth + 1).into()),
        _ => {
            let fields = (0..random.between(1, 4)).map(|_| random_type(random, depth + 1)).collect();
            Type::Struct { fields, packed: random.percent(15) }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Caller,
    Callee,
}

/// The two modules of a batch, and the words that cross between them.
struct Pair {
    cpu: Cpu,
    random: Random,
    /// The caller's and the callee's.
    text: [String; 2],
    declarations: String,
    values: usize,
    /// For each scalar, what each thread is given and what it must write.
    words: Vec<[(u128, u128); THREADS]>,
}

impl Pair {
    fn new(cpu: Cpu, seeds: Range<u64>) -> Self {
        let (text, declarations) = Default::default();
        let mut pair = Self { cpu, random: Random::new(0), text, declarations, values: 0, words: Vec::new() };
        seeds.for_each(|seed| pair.add_signature(seed));
        pair
    }

    fn line(&mut self, side: Side, text: String) {
        _ = writeln!(self.text[side as usize], "{text}");
    }

    fn value(&mut self, side: Side, text: String) -> String {
        self.values += 1;
        self.line(side, format!("  %v{} = {text}", self.values));
        format!("%v{}", self.values)
    }

    fn bits(&self, scalar: &Type) -> usize {
        match scalar {
            Type::Pointer(Space::Shared) if self.cpu.is_amd() => 32,
            Type::Pointer(_) => 64,
            _ => scalar.bits(),
        }
    }

    /// `%words` is the thread's first word. The output follows the input.
    fn word_address(&mut self, side: Side, word: usize, is_output: bool) -> String {
        let offset = (2 * word + usize::from(is_output)) * THREADS * WORD_BYTES;
        self.value(side, format!("getelementptr i8, ptr addrspace(1) %words, i64 {offset}"))
    }

    /// Makes a value on one side, and gives each of its scalars the next word.
    fn send(&mut self, side: Side, ty: &Type, signed: bool) -> String {
        let members = members(ty);
        if !members.is_empty() {
            return members.iter().enumerate().fold("poison".into(), |whole, (index, member)| {
                let (op, index_type) =
                    if ty.length().is_some() { ("insertelement", "i32 ") } else { ("insertvalue", "") };
                let value = self.send(side, member, false);
                self.value(side, format!("{op} {ty} {whole}, {member} {value}, {index_type}{index}"))
            });
        }
        let (bits, is_constant) = (self.bits(ty), self.random.percent(20));
        let mut given = [(); THREADS].map(|()| u128::from(self.random.word()) << 64 | u128::from(self.random.word()));
        if ty.format().is_some() {
            // Not a NaN, which need not keep its bits.
            given = given.map(|word| word & !(1 << (bits - 2)));
        }
        if is_constant {
            given = [given[0]; THREADS];
        }
        let extend = |word: u128, signed| match signed {
            true => ((word as i128) << (128 - bits) >> (128 - bits)) as u128,
            false => word << (128 - bits) >> (128 - bits),
        };
        let mut int = (extend(given[0], true) as i128).to_string();
        if !is_constant {
            let address = self.word_address(side, self.words.len(), false);
            let whole = self.value(side, format!("load i128, ptr addrspace(1) {address}, align 16"));
            int = if bits == 128 { whole } else { self.value(side, format!("trunc i128 {whole} to i{bits}")) };
        }
        self.words.push(given.map(|word| (word, extend(word, signed))));
        let cast = if matches!(ty, Type::Pointer(_)) { "inttoptr" } else { "bitcast" };
        self.value(side, format!("{cast} i{bits} {int} to {ty}"))
    }

    /// Writes out a value whose first scalar has the word `next`.
    fn receive(&mut self, side: Side, ty: &Type, value: &str, signed: bool, next: &mut usize) {
        let members = members(ty);
        for (index, member) in members.iter().enumerate() {
            let (op, index_type) =
                if ty.length().is_some() { ("extractelement", "i32 ") } else { ("extractvalue", "") };
            let part = self.value(side, format!("{op} {ty} {value}, {index_type}{index}"));
            self.receive(side, member, &part, false, next);
        }
        if members.is_empty() {
            let (bits, cast) = (self.bits(ty), if matches!(ty, Type::Pointer(_)) { "ptrtoint" } else { "bitcast" });
            let mut int = self.value(side, format!("{cast} {ty} {value} to i{bits}"));
            if bits < 128 {
                int = self.value(side, format!("{} i{bits} {int} to i128", if signed { "sext" } else { "zext" }));
            }
            let address = self.word_address(side, *next, true);
            self.line(side, format!("  store i128 {int}, ptr addrspace(1) {address}, align 16"));
            *next += 1;
        }
    }

    fn extension(&mut self, ty: &Type) -> &'static str {
        if matches!(ty, Type::Int(..32)) { self.random.pick(&["", "signext", "zeroext"]) } else { "" }
    }

    /// The type of the stack's addresses, and a new variable there.
    fn variable(&mut self, side: Side, ty: &Type) -> (&'static str, String) {
        let (pointer, space) = if self.cpu.is_amd() { ("ptr addrspace(5)", ", addrspace(5)") } else { ("ptr", "") };
        (pointer, self.value(side, format!("alloca {ty}{space}")))
    }

    /// Sends a parameter and receives it as `name`. Gives its type with its attributes, and the argument.
    fn parameter(&mut self, name: &str) -> (String, String) {
        let (ty, mut next) = (random_type(&mut self.random, 0), self.words.len());
        if self.random.percent(85) || ty.bits() % 8 != 0 {
            let extension = self.extension(&ty);
            let value = self.send(Side::Caller, &ty, extension == "signext");
            self.receive(Side::Callee, &ty, name, extension == "signext", &mut next);
            return (format!("{ty} {extension}"), value);
        }
        let ((pointer, variable), value) = (self.variable(Side::Caller, &ty), self.send(Side::Caller, &ty, false));
        self.line(Side::Caller, format!("  store {ty} {value}, {pointer} {variable}"));
        let copy = self.value(Side::Callee, format!("load {ty}, {pointer} {name}, align 1"));
        self.receive(Side::Callee, &ty, &copy, false, &mut next);
        (format!("{pointer} byval({ty})"), variable)
    }

    /// Sends a few variadic arguments, of the types that C promotes to.
    fn variadic_arguments(&mut self) -> Vec<String> {
        let (pointer, list) = self.variable(Side::Callee, &Type::Pointer(Space::Generic));
        let mut flat = list;
        if pointer != "ptr" {
            flat = self.value(Side::Callee, format!("addrspacecast {pointer} {flat} to ptr"));
        }
        self.line(Side::Callee, format!("  call void @llvm.va_start.p0(ptr {flat})"));
        let argument = |_| {
            let ty = self.random.pick(&[I32, I64, Type::Float(F64), Type::Pointer(Space::Generic)]);
            let (mut next, value) = (self.words.len(), self.send(Side::Caller, &ty, false));
            // As clang does it: each argument is aligned to its size on NVIDIA, and to 4 bytes on AMD.
            let size = self.bits(&ty) as i64 / 8;
            let align = if self.cpu.is_amd() { 4 } else { size };
            let end = self.value(Side::Callee, format!("load ptr, ptr {flat}"));
            let past = self.value(Side::Callee, format!("getelementptr i8, ptr {end}, i64 {}", align - 1));
            let start = self.value(Side::Callee, format!("call ptr @llvm.ptrmask.p0.i64(ptr {past}, i64 {})", -align));
            let end = self.value(Side::Callee, format!("getelementptr i8, ptr {start}, i64 {size}"));
            self.line(Side::Callee, format!("  store ptr {end}, ptr {flat}"));
            let received = self.value(Side::Callee, format!("load {ty}, ptr {start}, align {align}"));
            self.receive(Side::Callee, &ty, &received, false, &mut next);
            format!("{ty} {value}")
        };
        (0..4).map(argument).collect()
    }

    fn add_signature(&mut self, seed: u64) {
        self.random = Random::new(seed);
        let callee_start = self.text[Side::Callee as usize].len();
        let count = if self.random.percent(10) { self.random.between(12, 40) } else { self.random.between(0, 6) };
        // Each parameter's type and attributes, its name, and the argument.
        let mut params = Vec::new();
        for name in (0..count).map(|index| format!("%p{index}")) {
            let (ty, argument) = self.parameter(&name);
            params.push((ty, name, argument));
        }
        params.insert(self.random.below(count + 1), ("ptr addrspace(1)".into(), "%words".into(), "%words".into()));
        let rest = if self.random.percent(10) { self.variadic_arguments() } else { Vec::new() };

        let (ty, mut next) = (random_type(&mut self.random, 0), self.words.len());
        let through = self.random.percent(15).then(|| self.variable(Side::Caller, &ty));
        let extension = if through.is_some() { "" } else { self.extension(&ty) };
        let (value, mut result) = (self.send(Side::Callee, &ty, extension == "signext"), ty.to_string());
        if let Some((pointer, variable)) = &through {
            params.insert(0, (format!("{pointer} sret({ty})"), "%result".into(), variable.clone()));
            self.line(Side::Callee, format!("  store {ty} {value}, {pointer} %result\n  ret void\n}}"));
            result = "void".into();
        } else {
            self.line(Side::Callee, format!("  ret {ty} {value}\n}}"));
        }

        let dots = if rest.is_empty() { "" } else { ", ..." };
        let formals = params.iter().map(|(ty, name, _)| format!("{ty} {name}")).collect::<Vec<_>>().join(", ");
        let header = format!("hidden {extension} {result} @f{seed}({formals}{dots})");
        self.text[Side::Callee as usize].insert_str(callee_start, &format!("define {header} {{\n"));
        _ = writeln!(self.declarations, "declare {header}");

        let mut callee = format!("@f{seed}");
        if self.random.percent(15) {
            callee = self.value(Side::Caller, format!("getelementptr i8, ptr {callee}, i32 %zero"));
        }
        let types = params.iter().map(|(ty, ..)| without_attributes(ty)).collect::<Vec<_>>().join(", ");
        let args = params.iter().map(|(ty, _, arg)| format!("{ty} {arg}")).chain(rest).collect::<Vec<_>>().join(", ");
        let call = format!("call {extension} {result} ({types}{dots}) {callee}({args})");
        let received = match through {
            Some((pointer, variable)) => {
                self.line(Side::Caller, format!("  {call}"));
                self.value(Side::Caller, format!("load {ty}, {pointer} {variable}"))
            }
            None => self.value(Side::Caller, call),
        };
        self.receive(Side::Caller, &ty, &received, extension == "signext", &mut next);
    }

    fn module(&self, side: Side) -> String {
        let (triple, convention, thread) = match self.cpu.is_amd() {
            true => ("amdgcn-amd-amdhsa", "amdgpu_kernel", "llvm.amdgcn.workitem.id.x"),
            false => ("nvptx64-nvidia-cuda", "ptx_kernel", "llvm.nvvm.read.ptx.sreg.tid.x"),
        };
        let (head, body) = (format!("target triple = \"{triple}\"\n"), &self.text[side as usize]);
        match side {
            Side::Callee => head + body,
            Side::Caller => format!(
                "{head}{}define {convention} void @k(ptr addrspace(1) %buffer, i32 %zero) {{\n  \
                 %thread = call i32 @{thread}()\n  \
                 %words = getelementptr i128, ptr addrspace(1) %buffer, i32 %thread\n{body}  ret void\n}}\n",
                self.declarations
            ),
        }
    }

    fn launch(&self) -> Launch {
        let array = |finished: bool| {
            let rows = self
                .words
                .iter()
                .map(|row| [row.map(|word| word.0), row.map(|word| if finished { word.1 } else { !word.1 })]);
            Array::new(Element::Unsigned(8), rows.flatten().flatten().flat_map(u128::to_le_bytes).collect())
        };
        let buffer = Buffer { name: "words".into(), initial: array(false), expect: Some(array(true)), tolerance: None };
        let args = vec![Arg::Buffer(buffer), Arg::Value(vec![0; 4])];
        Launch { kernel: "k".into(), grid: [1; 3], block: [THREADS as u32, 1, 1], shared_bytes: 0, args }
    }

    fn check(&self, caller: &Toolchain, callee: &Toolchain) -> Result<()> {
        // llc gives a kernel only the registers that its own module uses, so it is told what a callee may have.
        let claimed = match (caller.compiler, self.cpu) {
            (compiler, cpu) if compiler == Compiler::Warplow || !cpu.is_amd() => "",
            _ if caller.processor().starts_with("gfx9") => {
                "  call void asm sideeffect \"\", \"~{v63},~{a63},~{s101}\"()\n"
            }
            _ => "  call void asm sideeffect \"\", \"~{v191},~{s105}\"()\n",
        };
        let objects = [
            caller.object(
                self.module(Side::Caller).replace("  %thread = ", &format!("{claimed}  %thread = ")).as_bytes(),
            )?,
            callee.object(self.module(Side::Callee).as_bytes())?,
        ];
        toolchain::check(&toolchain::link(self.cpu, &objects)?, &self.launch(), Options::default()).map(drop)
    }
}

/// The fields or lanes of a type.
fn members(ty: &Type) -> Vec<Type> {
    ty.length().map_or_else(|| ty.fields(), |length| vec![ty.scalar().clone(); length])
}

fn without_attributes(param: &str) -> &str {
    let starts = [" signext", " zeroext", " byval(", " sret("].iter().filter_map(|attribute| param.find(attribute));
    &param[..starts.min().unwrap_or(param.len())]
}

/// How many signatures fail, and how many more are unjudged because llc fails when it calls itself too.
fn check_batch(seeds: Range<u64>, ours: &Toolchain, llc: &Toolchain) -> (usize, usize) {
    let pair = Pair::new(ours.cpu, seeds.clone());
    let failure = [(ours, llc), (llc, ours)].into_iter().find_map(|(caller, callee)| {
        pair.check(caller, callee).err().map(|error| format!("`{caller}` calling `{callee}`: {error:#}"))
    });
    let Some(failure) = failure else { return (0, 0) };
    if seeds.end - seeds.start > 1 {
        let middle = seeds.start.midpoint(seeds.end);
        let [low, high] = [seeds.start..middle, middle..seeds.end].map(|half| check_batch(half, ours, llc));
        if low != (0, 0) || high != (0, 0) {
            return (low.0 + high.0, low.1 + high.1);
        }
    }
    if pair.check(llc, llc).is_err() && pair.check(ours, ours).is_ok() {
        println!("unjudged {seeds:?}: llc cannot call itself either: {}", failure.lines().next().unwrap_or_default());
        return (0, 1);
    }
    println!("FAILED {seeds:?}: {failure}");
    (1, 0)
}

pub fn run(args: &Args) -> Result<()> {
    let (end, llc, mut failures) = (args.seed + args.count, Toolchain::new(Compiler::Llc)?, 0);
    let batches: Vec<_> = (args.seed..end).step_by(BATCH).map(|start| start..end.min(start + BATCH as u64)).collect();
    for ours in args.selection.toolchains()? {
        if args.print {
            let pair = Pair::new(ours.cpu, args.seed..args.seed + 1);
            println!("{}\n{}", pair.module(Side::Caller), pair.module(Side::Callee));
            continue;
        }
        // Installed now, before threads ask for it.
        _ = if ours.cpu.is_amd() { tools::llvm("ld.lld")? } else { tools::ptxas()? };
        let (llc, bar) = (llc.for_target_of(&ours), tools::progress(batches.len()));
        let results = batches.par_iter().map(|seeds| check_batch(seeds.clone(), &ours, &llc)).inspect(|_| bar.inc(1));
        let (failed, unjudged) = results.reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1));
        bar.finish_and_clear();
        let right = args.count as usize - failed - unjudged;
        println!("{ours}: {right} of {} signatures work with llc in both directions, {unjudged} unjudged", args.count);
        ensure!(unjudged * 10 <= args.count as usize, "too many signatures are unjudged");
        failures += failed;
    }
    ensure!(failures == 0, "{failures} signatures failed");
    Ok(())
}
