//! Functions, their signatures and their calls.
//!
//! Besides its random parameters, each helper gets the address of one of the thread's hashes, to add its own to.

use super::memory::PRIVATE;
use super::values::Value;
use super::{Generator, byte_string};
use crate::fuzz::compare::BATCH;
use crate::fuzz::program::{BLOCK_THREADS, Fragment, Function, OUTPUT_BYTES, REGION_BYTES};
use crate::fuzz::types::{I1, I32, Space, Type, float_bits, float_literal};

const GENERIC: Type = Type::Pointer(Space::Generic);

#[derive(Clone, PartialEq)]
enum Parameter {
    /// With its attribute, if any.
    Direct(Type, &'static str),
    ByValue(Type),
    Hash,
}

#[derive(Clone, PartialEq)]
enum Returns {
    Nothing,
    Direct(Type, &'static str),
    ThroughPointer(Type),
}

#[derive(Clone)]
pub struct Signature {
    name: String,
    parameters: Vec<Parameter>,
    returns: Returns,
}

impl Signature {
    /// The result type, the callee and the arguments, as both a definition and a call spell them.
    fn spell(&self, callee: &str, result_pointer: &str, args: &[String]) -> String {
        let (result, first) = match &self.returns {
            Returns::Nothing => ("void".into(), None),
            Returns::Direct(ty, extension) => (format!("{extension}{ty}"), None),
            Returns::ThroughPointer(ty) => ("void".into(), Some(format!("{PRIVATE} sret({ty}) {result_pointer}"))),
        };
        let rest = self.parameters.iter().zip(args).map(|(parameter, arg)| match parameter {
            Parameter::Direct(ty, extension) => format!("{ty} {extension}{arg}"),
            Parameter::ByValue(ty) => format!("{PRIVATE} byval({ty}) {arg}"),
            Parameter::Hash => format!("ptr {arg}"),
        });
        format!("{result} {callee}({})", first.into_iter().chain(rest).collect::<Vec<_>>().join(", "))
    }
}

impl Generator {
    fn extension(&mut self, ty: &Type) -> &'static str {
        if matches!(ty, Type::Int(..32)) { self.random.pick(&["", "signext ", "zeroext "]) } else { "" }
    }

    /// A type that calls can pass. llc mishandles integers of odd widths in vectors and aggregates, and wide ones.
    fn passable_type(&mut self) -> Type {
        fn is_ordinary(ty: &Type) -> bool {
            let is_round = |bits: usize| bits.is_power_of_two() && (8..=64).contains(&bits);
            if ty.is_numeric() { is_round(ty.scalar().bits()) } else { ty.fields().iter().all(is_ordinary) }
        }
        let tame = self.is_tame();
        self.type_where(|ty| !tame || matches!(ty, Type::Int(..=64 | 128)) || is_ordinary(ty)).unwrap_or(I32)
    }

    fn new_signature(&mut self) -> Signature {
        let name = self.fresh(&format!("{}f", self.prefix));
        // Two functions of one type make an indirect call possible.
        if let Some(earlier) = self.callees.last().filter(|_| self.random.percent(35)) {
            return Signature { name, ..earlier.clone() };
        }
        let count = if self.random.percent(8) { self.random.between(20, 40) } else { self.random.between(0, 6) };
        let mut parameters = Vec::new();
        for _ in 0..count {
            let ty = self.passable_type();
            parameters.push(match self.random.below(10) {
                0 => Parameter::Direct(
                    Type::Pointer(self.random.pick(&[Space::Generic, Space::Global, Space::Shared])),
                    "",
                ),
                1 | 2 => Parameter::ByValue(ty),
                _ => Parameter::Direct(ty.clone(), self.extension(&ty)),
            });
        }
        parameters.insert(self.random.below(count + 1), Parameter::Hash);
        let ty = self.passable_type();
        let returns = match self.random.below(10) {
            0 => Returns::Nothing,
            1 | 2 => Returns::ThroughPointer(ty),
            _ => Returns::Direct(ty.clone(), self.extension(&ty)),
        };
        Signature { name, parameters, returns }
    }

    /// Starts a function, with the thread's indices and the hash.
    fn begin(&mut self, name: &str, header: String, source: Value) {
        self.function = Function { name: name.into(), header, blocks: vec![Default::default()] };
        (self.block, self.source, self.hash) = (0, source, "0".into());
        self.pool.clear();
        for index in ["thread", "block"] {
            self.globals.insert(format!("@{index}_index"), format!("declare i32 @{index}_index()"));
            let text = format!("  %{index} = call i32 @{index}_index()");
            self.prologue.push(Fragment { result: format!("%{index}"), text, ..Fragment::default() });
            self.pool.push(Value { ty: I32, name: format!("%{index}"), uniform: index == "block" });
        }
        let text = format!("  %first = mul i32 %block, {BLOCK_THREADS}\n  %id = add i32 %first, %thread");
        self.prologue.push(Fragment { result: "%id".into(), text, ..Fragment::default() });
    }

    fn end(&mut self) -> Function {
        let mut function = std::mem::take(&mut self.function);
        function.blocks[0].fragments.splice(..0, self.prologue.drain(..));
        function
    }

    /// Mixes the function's hash into the word at `cell`, in a fragment that shrinking keeps.
    fn write_hash(&mut self, cell: &Value) {
        let old = self.emit(&I32, format!("load i32, {cell}, align 4"));
        let old = self.with_constant("mul", &old, 31);
        let new = self.binary("add", &old, &Value::constant(I32, self.hash.clone()));
        self.write(format!("store {new}, {cell}, align 4"));
        let fragment = Fragment { substitutes: Vec::new(), ..self.take_fragment(None, true) };
        self.push_fragment(fragment);
    }

    pub(super) fn helper(&mut self) -> Function {
        let signature = self.new_signature();
        let name_of = |(index, parameter): (usize, &Parameter)| {
            if *parameter == Parameter::Hash { "%cell".into() } else { format!("%a{index}") }
        };
        let names: Vec<_> = signature.parameters.iter().enumerate().map(name_of).collect();
        let (linkage, inlining) =
            (self.random.pick(&["", "internal "]), self.random.pick(&["", " noinline", " noinline"]));
        let header = format!("define {linkage}{}{inlining}", signature.spell(&signature.name, "%result", &names));
        let space = self.random.pick(&[Space::Global, Space::Constant]);
        let table =
            self.variable(format!("addrspace({}) constant {}, align 16", space as u32, byte_string(&self.input)));
        self.begin(&signature.name, header, Value::constant(Type::Pointer(space), table));

        for (parameter, name) in signature.parameters.iter().zip(names) {
            match parameter {
                Parameter::Direct(ty, _) => self.pool.push(Value { ty: ty.clone(), name, uniform: false }),
                Parameter::ByValue(ty) => self.use_copy(ty, &Value::constant(PRIVATE, name)),
                Parameter::Hash => {}
            }
        }
        let (blocks, size) = (self.random.pick(&[1, 1, 3, 5]), self.random.between(2, 12));
        self.body(blocks, size, 3, &|this| {
            let mut terminator = String::from("ret void");
            match &signature.returns {
                Returns::Nothing => {}
                Returns::Direct(ty, _) => terminator = format!("ret {}", this.operand(ty)),
                Returns::ThroughPointer(ty) => {
                    let value = this.operand(ty);
                    this.write(format!("store {value}, {PRIVATE} %result"));
                    let fragment = Fragment { substitutes: Vec::new(), ..this.take_fragment(None, true) };
                    this.push_fragment(fragment);
                }
            }
            this.write_hash(&Value::constant(GENERIC, "%cell".into()));
            terminator
        });
        self.callees.push(signature);
        self.end()
    }

    /// Reads a `byval` parameter, and sometimes overwrites it, which the caller must not see.
    fn use_copy(&mut self, ty: &Type, pointer: &Value) {
        for again in [false, true] {
            let value = self.load_part(pointer, ty, &Value::splat(&I32, 0));
            self.define(value);
            if again || self.random.percent(70) {
                return;
            }
            let value = self.operand(ty);
            self.write(format!("store {value}, {pointer}"));
            self.effect(None);
        }
    }

    /// The kernel, and its arguments after the output and the input.
    pub(super) fn kernel(&mut self) -> (Function, Vec<(String, Vec<u8>)>) {
        let (pointer, name) =
            (Type::Pointer(self.random.pick(&[Space::Generic, Space::Global])), format!("{}k", self.prefix));
        let (mut parameters, mut args) = (Vec::new(), Vec::new());
        for index in 0..self.random.below(6) {
            let fits = |ty: &Type| ty.is_plain_bytes() && ty.bits().is_power_of_two() && ty.scalar().bits() <= 64;
            let ty = self.type_where(fits).unwrap_or(I32);
            args.push(self.argument(&ty));
            parameters.push(Value::constant(ty, format!("%a{index}")));
        }
        let promise = self.random.pick(&["", "noalias ", "noalias readonly "]);
        let list: String = parameters.iter().map(|parameter| format!(", {parameter}")).collect();
        let header = format!("define amdgpu_kernel void {name}({pointer} %out, {pointer} {promise}%in{list})");
        self.begin(&name, header, Value::constant(pointer.clone(), "%in".into()));
        self.pool.extend(parameters);

        let id = Value::constant(I32, "%id".into());
        let region =
            self.in_prologue(|this| this.offset(&Value::constant(pointer.clone(), "%out".into()), OUTPUT_BYTES, &id));
        let own_hash = self.in_prologue(|this| this.offset(&region, REGION_BYTES, &Value::splat(&I32, 1)));
        self.in_prologue(|this| {
            let next = this.offset(&own_hash, 4, &Value::splat(&I32, 1));
            let operation = if pointer == GENERIC { "bitcast" } else { "addrspacecast" };
            this.write(format!("%cell = {operation} {next} to ptr"));
            Value::constant(GENERIC, "%cell".into())
        });
        self.pool.push(region);

        let (blocks, size) = (self.random.pick(&[1, 1, 2, 4, 6, 9, 14]), self.random.between(8, 50));
        let first_held = self.pool.len();
        if self.random.percent(4) {
            self.raise_pressure();
        }
        let held = self.pool[first_held..].to_vec();
        self.body(blocks, size, 10, &|this| {
            held.iter().rev().for_each(|value| this.observe(value));
            this.write_hash(&own_hash);
            "ret void".into()
        });
        (self.end(), args)
    }

    /// Loads some hundred registers' worth of values. Being volatile, the loads cannot sink to their uses.
    fn raise_pressure(&mut self) {
        let (mut words, wanted) = (0, self.random.between(100, 400));
        while words < wanted {
            self.uniform = self.random.percent(30);
            let ty = self.random.pick(&[I32, I32, Type::Int(64), Type::Vector(4, I32.into())]);
            words += ty.bits() / 32;
            let value = self.read_input(&ty);
            if !self.uniform {
                self.text = self.text.replace("= load ", "= load volatile ");
            }
            self.uses.insert(value.name.clone(), 1);
            self.define(value);
        }
        self.uniform = false;
    }

    /// A random value of a plain type, as IR and as bytes.
    fn argument(&mut self, ty: &Type) -> (String, Vec<u8>) {
        let (scalar, mut literals, mut bytes) = (ty.scalar(), Vec::new(), Vec::new());
        for _ in 0..ty.length().unwrap_or(1) {
            let bits = match scalar.format() {
                Some(format) => float_bits(format, &mut self.random),
                None => self.random.integer(scalar.bits()) as u64,
            };
            let literal =
                scalar.format().map_or_else(|| scalar.splat(bits.into()), |format| float_literal(format, bits));
            literals.push(format!("{scalar} {literal}"));
            bytes.extend(&bits.to_le_bytes()[..scalar.bits() / 8]);
        }
        (if ty.length().is_some() { format!("{ty} <{}>", literals.join(", ")) } else { literals.concat() }, bytes)
    }

    /// Calls a new function of counted loops and nested branches, which gives the optimiser its work.
    pub(super) fn structured_call(&mut self) {
        let earlier = self.globals.values().filter(|definition| definition.contains(".table = ")).count();
        if earlier >= 3 {
            return;
        }
        self.uniform = false;
        let name = self.fresh(&format!("{}loops", self.prefix));
        // The programs that the host gets in one module have neighbouring seeds.
        let first_node = (self.seed as usize % BATCH * 3 + earlier) * 100;
        let definitions = super::structured::functions(&name, first_node, false, &mut |bound| self.random.below(bound));
        self.globals.insert(name.clone(), definitions);
        let (region, a, b) = (self.variable_operand(&GENERIC), self.operand(&I32), self.operand(&I32));
        let result = self.emit(&I32, format!("call i32 {name}({region}, {a}, {b})"));
        self.effect(Some(result));
    }

    pub(super) fn call(&mut self) {
        if self.callees.is_empty() {
            return;
        }
        self.uniform = false;
        let signature = self.random.pick(&self.callees);
        let is_twin = |other: &&Signature| {
            other.name != signature.name
                && (&other.parameters, &other.returns) == (&signature.parameters, &signature.returns)
        };
        let twin = self.callees.iter().find(is_twin).map(|twin| twin.name.clone());
        let choice = twin.map(|twin| (twin, self.variable_operand(&I1)));
        let operand = |parameter: &Parameter| match parameter {
            Parameter::Direct(ty, _) | Parameter::ByValue(ty) => self.operand(ty),
            Parameter::Hash => Value::constant(GENERIC, "%cell".into()),
        };
        let values: Vec<_> = signature.parameters.iter().map(operand).collect();

        let (mut args, mut original) = (Vec::new(), None);
        for (parameter, value) in signature.parameters.iter().zip(values) {
            if let Parameter::ByValue(ty) = parameter {
                let pointer = self.alloca(ty);
                self.write(format!("store {value}, {pointer}"));
                args.push(pointer.name.clone());
                original = Some((ty.clone(), pointer));
            } else {
                args.push(value.name);
            }
        }
        let callee = match choice {
            Some((twin, condition)) => {
                self.emit(&GENERIC, format!("select {condition}, ptr {}, ptr {twin}", signature.name)).name
            }
            None => signature.name.clone(),
        };
        let (call, loaded) = match &signature.returns {
            Returns::Direct(ty, _) => {
                let result = self.emit(ty, format!("call {}", signature.spell(&callee, "", &args)));
                return self.effect(Some(result));
            }
            Returns::ThroughPointer(ty) => {
                let pointer = self.alloca(ty);
                (signature.spell(&callee, &pointer.name, &args), Some((ty.clone(), pointer)))
            }
            Returns::Nothing => (signature.spell(&callee, "", &args), original),
        };
        self.write(format!("call {call}"));
        let result = loaded.map(|(ty, pointer)| self.emit(&ty, format!("load {ty}, {pointer}")));
        self.effect(result);
    }
}
