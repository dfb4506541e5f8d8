//! Writes random functions as a plain front end would: variables in allocas, nested ifs and counted loops, small arrays
//! and helpers. They are made of what the optimiser looks for. `cargo xtask fuzz` uses this file too.

#[path = "promises.rs"]
mod promises;

/// Gives a number below its argument.
pub type Random<'a> = &'a mut dyn FnMut(usize) -> usize;

const CONDITIONS: &[&str] = &["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
const BY_VALUE: &str = "ptr addrspace(5) byval([8 x i32]) align 4";
const VARIABLES: usize = 4;

/// Defines `i32 name(ptr, i32, i32)` and its helpers. The pointer is to 32 bytes, which need no alignment.
///
/// With `wraps`, operations carry flags at random, so the function may compute poison. All other promises are true.
/// Its metadata is numbered from `first_node`, and has fewer than 100 nodes.
pub fn functions(name: &str, first_node: usize, wraps: bool, random: Random) -> String {
    let bits = [8, 32, 32, 64][random(4)];
    let (helpers, text, values, flags, loops) = Default::default();
    let mut writer = Writer {
        random,
        wraps,
        first_node,
        loop_nodes: Vec::new(),
        bits,
        name,
        helpers,
        text,
        names: 0,
        values,
        flags,
        loops,
        rounds: 1,
        statements_left: 0,
    };
    let table: Vec<_> = (0..8).map(|_| format!("i32 {}", writer.constant(32))).collect();
    writer.text = format!("{name}.table = internal constant [8 x i32] [{}]\n", table.join(", "));
    writer.define_nodes();
    writer.line(format!("define internal i32 {name}.same(i32 %x) noinline {{\n  ret i32 %x\n}}"));
    for index in 0..writer.below(3) {
        let (helper, attribute) = (format!("{name}.{index}"), writer.pick(&["", "", "alwaysinline", "noinline"]));
        let (parameter, argument, entry) = match writer.below(3) {
            0 => (BY_VALUE, "%words", "  %p = addrspacecast ptr addrspace(5) %copy to ptr"),
            _ => ("ptr", "%p", ""),
        };
        let own = if entry.is_empty() { "%p" } else { "%copy" };
        writer.function(&format!("{helper}({parameter} {own}, i32 %a, i32 %b) {attribute} {{\n{entry}"), 5);
        writer.helpers.push(format!("{helper}({parameter} {argument}"));
    }
    writer.function(&format!("{name}(ptr %p, i32 %a, i32 %b) {{"), 16);
    writer.text + &writer.loop_nodes.join("\n")
}

struct Writer<'a> {
    random: Random<'a>,
    wraps: bool,
    first_node: usize,
    loop_nodes: Vec<String>,
    /// The width of the variables.
    bits: u32,
    name: &'a str,
    /// The start of a call of each.
    helpers: Vec<String>,
    text: String,
    names: usize,
    /// The values of the variables' type that dominate the point being written.
    values: Vec<String>,
    flags: Vec<String>,
    /// The number of each loop around that point.
    loops: Vec<usize>,
    /// How often that point may run.
    rounds: usize,
    statements_left: usize,
}

impl Writer<'_> {
    fn below(&mut self, bound: usize) -> usize {
        (self.random)(bound)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn line(&mut self, text: String) {
        self.text += &text;
        self.text += "\n";
    }

    fn number(&mut self) -> usize {
        self.names += 1;
        self.names
    }

    fn define(&mut self, text: String) -> String {
        let name = format!("%v{}", self.number());
        self.line(format!("  {name} = {text}"));
        name
    }

    fn function(&mut self, header: &str, statements: usize) {
        // The longer array is too large for registers.
        let (bits, length) = (self.bits, self.pick(&[8, 40]));
        self.line(format!("define internal i32 {header}\n  %slots = alloca [12 x i64], addrspace(5)"));
        self.line("  %variables = addrspacecast ptr addrspace(5) %slots to ptr".into());
        self.line(format!(
            "  %words = alloca [{length} x i32], addrspace(5)\n  %array = addrspacecast ptr addrspace(5) %words to ptr"
        ));
        self.line("  store [8 x i32] zeroinitializer, ptr %array".into());
        for index in 0..2 {
            self.line(format!("  %room{index} = alloca [40 x i32], addrspace(5)"));
            self.line(format!("  %temporary{index} = addrspacecast ptr addrspace(5) %room{index} to ptr"));
        }
        // This is 9,000 bytes before `%p`, in a way that the passes do not see through.
        self.line("  %low = or i32 %a, 1\n  %one = and i32 %low, 1\n  %back = mul i32 %one, -9000".into());
        self.line("  %far = getelementptr i8, ptr %p, i32 %back".into());
        self.line(format!("  %zero = call i32 {}.same(i32 0)\n  %number = ptrtoint ptr %p to i64", self.name));
        self.line(
            "  %none = zext i32 %zero to i64\n  %sum = add i64 %number, %none\n  %hidden = inttoptr i64 %sum to ptr"
                .into(),
        );
        (self.values, self.flags, self.statements_left) = (Vec::new(), Vec::new(), statements);
        for index in 0..12 {
            self.line(format!("  %x{index} = getelementptr i64, ptr %variables, i32 {index}"));
        }
        for index in 0..VARIABLES {
            let start = ["%a", "%b"].get(index).map(|argument| self.resize(argument, 32, bits));
            let start = start.unwrap_or_else(|| self.constant(bits));
            self.line(format!("  store i{bits} {start}, ptr %x{index}"));
        }
        (0..1 + self.below(6)).for_each(|_| self.statement());
        let mut sum = self.expression(1);
        for index in 0..VARIABLES {
            let (scaled, variable) = (self.define(format!("mul i{bits} {sum}, 31")), self.load_variable(index));
            sum = self.define(format!("add i{bits} {scaled}, {variable}"));
        }
        let result = self.resize(&sum, bits, 32);
        self.line(format!("  ret i32 {result}\n}}"));
    }

    fn constant(&mut self, bits: u32) -> String {
        let edge = 1i128 << (bits - 1);
        let number = match self.below(8) {
            0 => self.pick(&[edge - 1, -edge, edge - 3, 2 - edge]),
            1 => 1 << self.below(bits as usize - 1),
            2 => (1 << self.below(bits as usize - 1)) - 1,
            3 => self.below(256) as i128 - 128,
            _ => self.pick(&[0, 0, 1, 1, -1, 2, 3, 4, 7, 8]),
        };
        number.to_string()
    }

    fn resize(&mut self, value: &str, from: u32, to: u32) -> String {
        let op = if from > to { "trunc" } else { self.pick(&["zext", "sext"]) };
        if from == to { value.to_owned() } else { self.define(format!("{op} i{from} {value} to i{to}")) }
    }

    fn load_variable(&mut self, index: usize) -> String {
        self.define(format!("load i{}, ptr %x{index}", self.bits))
    }

    fn wrap_flags(&mut self) -> &'static str {
        if self.wraps { self.pick(&["", "", "", "", "", "nsw ", "nsw ", "nuw "]) } else { "" }
    }

    fn expression(&mut self, depth: usize) -> String {
        let (bits, inner) = (self.bits, depth.saturating_sub(1));
        let value = match self.below(if depth == 0 { 8 } else { 27 }) {
            0 => return self.constant(bits),
            1 | 2 if !self.values.is_empty() => {
                let first = self.values.len().saturating_sub(5);
                let recent = first + self.below(self.values.len() - first);
                return self.values[recent].clone();
            }
            3..=5 if !self.loops.is_empty() => self.counter(),
            1..=7 => {
                let index = self.below(VARIABLES);
                self.load_variable(index)
            }
            8..=16 => self.arithmetic(inner),
            17 | 18 => {
                let (flag, yes, no) = (self.flag(inner), self.expression(inner), self.expression(0));
                self.define(format!("select i1 {flag}, i{bits} {yes}, i{bits} {no}"))
            }
            19 => {
                let (a, b, condition) = (self.expression(inner), self.expression(0), self.pick(CONDITIONS));
                let (flag, (yes, no)) =
                    (self.define(format!("icmp {condition} i{bits} {a}, {b}")), self.pick(&[(&a, &b), (&b, &a)]));
                self.define(format!("select i1 {flag}, i{bits} {yes}, i{bits} {no}"))
            }
            20 => {
                let flag = self.flag(inner);
                self.resize(&flag, 1, bits)
            }
            26 => self.promised_range(),
            21 | 22 => {
                let (value, first, second) =
                    (self.expression(inner), self.pick(&[4, 8, 16, 64]), self.pick(&[8, 32, 64]));
                let value = self.resize(&value, bits, first);
                let value = self.resize(&value, first, second);
                self.resize(&value, second, bits)
            }
            _ => {
                let table = format!("{}.table", self.name);
                let base = self.pick(&["%p", "%p", "%array", &table]);
                let (address, width) = self.address(base);
                let loaded = self.define(format!("load i{width}, ptr {address}, align 1"));
                self.resize(&loaded, width, bits)
            }
        };
        self.values.push(value.clone());
        value
    }

    fn counter(&mut self) -> String {
        let level = self.below(self.loops.len());
        self.load_variable(VARIABLES + level)
    }

    fn arithmetic(&mut self, depth: usize) -> String {
        let ops = ["add", "add", "add", "sub", "sub", "mul", "and", "and", "or", "xor", "shl", "lshr", "ashr"];
        let divides = self.below(8) == 0;
        let op = if divides { self.pick(&["udiv", "sdiv", "urem", "srem"]) } else { self.pick(&ops) };
        let (bits, left, by_constant) = (self.bits, self.expression(depth), self.below(2) == 0);
        let mut right = if by_constant { self.constant(bits) } else { self.expression(depth) };
        if divides || op.contains("sh") {
            right = self.define(format!("and i{bits} {right}, 7"));
        }
        if divides {
            right = self.define(format!("add i{bits} {right}, 1"));
        }
        let flags = if ["add", "sub", "mul", "shl"].contains(&op) { self.wrap_flags() } else { "" };
        self.define(format!("{op} {flags}i{bits} {left}, {right}"))
    }

    fn flag(&mut self, depth: usize) -> String {
        let flag = match self.below(if depth == 0 { 6 } else { 10 }) {
            0 if !self.flags.is_empty() => return self.pick(&self.flags.clone()),
            0..=5 => {
                let (bits, left, condition) = (self.bits, self.expression(depth), self.pick(CONDITIONS));
                let right = if self.below(3) == 0 { self.expression(0) } else { self.constant(bits) };
                self.define(format!("icmp {condition} i{bits} {left}, {right}"))
            }
            _ => {
                let (a, b) = (self.flag(depth - 1), self.flag(0));
                let text = self.pick(&[
                    format!("xor i1 {a}, true"),
                    format!("and i1 {a}, {b}"),
                    format!("or i1 {a}, {b}"),
                    format!("select i1 {a}, i1 {b}, i1 false"),
                    format!("select i1 {a}, i1 true, i1 {b}"),
                ]);
                self.define(text)
            }
        };
        self.flags.push(flag.clone());
        flag
    }

    /// An address in the first 32 bytes of an object, and the width of what fits there.
    fn address(&mut self, base: &str) -> (String, u32) {
        let bits = self.bits;
        if base == "%p" && self.below(3) == 0 {
            return (self.roundabout_address(), 32);
        }
        let index = match self.below(4) {
            0 | 1 if !self.loops.is_empty() => self.counter(),
            0 => self.expression(1),
            _ => self.below(3).to_string(),
        };
        let (index, offset) = (self.define(format!("and i{bits} {index}, 3")), self.pick(&[0, 0, 1, 3]));
        let index = self.define(format!("add i{bits} {index}, {offset}"));
        (self.define(format!("getelementptr i32, ptr {base}, i{bits} {index}")), self.pick(&[32, 32, 32, 8, 64]))
    }

    /// Leaves the object and comes back, by a far offset or by a sum that may wrap.
    fn roundabout_address(&mut self) -> String {
        if self.below(2) == 0 {
            let offset = 9000 + 4 * self.below(8);
            return self.define(format!("getelementptr i8, ptr %far, i32 {offset}"));
        }
        let (aligned, low, extend) = (self.define("shl i32 %b, 3".into()), self.below(8), self.pick(&["sext", "zext"]));
        let high = self.pick(&[0, 8, 24, -16]);
        let [out, back] = [high, high + low as i32].map(|added| {
            let sum = self.define(format!("add i32 {aligned}, {added}"));
            self.define(format!("{extend} i32 {sum} to i64"))
        });
        let away = self.define(format!("getelementptr [0 x i32], ptr %p, i64 0, i64 {back}"));
        let out = self.define(format!("sub i64 0, {out}"));
        self.define(format!("getelementptr i32, ptr {away}, i64 {out}"))
    }

    /// Accesses `counter * stride + offset`, for a counter below 8 and a stride and offset below 4.
    fn walk(&mut self, slot: usize, [stride, offset]: [String; 2]) {
        let (bits, counter) = (self.bits, self.load_variable(slot));
        let [first, second] = [(); 2].map(|_| self.pick(&["nsw", "nsw", "nuw", "nuw nsw", ""]));
        let product = self.define(format!("mul {first} i{bits} {counter}, {stride}"));
        let sum = self.pick(&[
            format!("add {second} i{bits} {offset}, {product}"),
            format!("sub {second} i{bits} 28, {product}"),
        ]);
        let index = self.define(sum);
        let index = self.resize(&index, bits, 64);
        let address = self.define(format!("getelementptr i8, ptr %p, i64 {index}"));
        let loaded = self.define(format!("load i32, ptr {address}, align 1"));
        let sum = self.define(format!("add i32 {loaded}, %a"));
        self.line(format!("  store i32 {sum}, ptr {address}, align 1"));
    }

    fn assign(&mut self, value: &str) {
        let index = self.below(VARIABLES);
        self.line(format!("  store i{} {value}, ptr %x{index}", self.bits));
    }

    fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        let bits = self.bits;
        match self.below(if self.statements_left == 0 { 7 } else { 20 }) {
            0 => {
                let constant = self.constant(bits);
                self.assign(&constant);
            }
            1 => self.through_temporary(),
            17 | 18 => self.promised_accesses(),
            19 => self.assumption(),
            4..=6 => {
                let (value, base) = (self.expression(1), self.pick(&["%p", "%p", "%array"]));
                let (address, width) = self.address(base);
                let value = self.resize(&value, bits, width);
                self.line(format!("  store i{width} {value}, ptr {address}, align 1"));
            }
            7..=9 => {
                let flag = self.flag(1);
                self.branch(&flag, [None, None]);
            }
            10 => self.status(),
            11..=13 if self.rounds <= 32 && self.loops.len() < 4 => self.counted_loop(),
            14 => self.leave(),
            15 | 16 if !self.helpers.is_empty() && self.rounds <= 8 => {
                let (helper, [a, b]) = (self.pick(&self.helpers.clone()), [1, 0].map(|depth| self.expression(depth)));
                let [a, b] = [a, b].map(|argument| self.resize(&argument, bits, 32));
                let result = self.define(format!("call i32 {helper}, i32 {a}, i32 {b})"));
                let result = self.resize(&result, 32, bits);
                self.assign(&result);
            }
            _ => {
                let value = self.expression(3);
                self.assign(&value);
            }
        }
    }

    /// Fills an array, and reads from it after some further statements.
    fn through_temporary(&mut self) {
        let number = self.below(2);
        let base = &format!("%temporary{number}");
        // An alloca that has a marker anywhere is dead until it has met one.
        if number == 0 {
            self.line("  call void @llvm.lifetime.start.p5(ptr addrspace(5) %room0)".into());
        }
        self.line(format!("  store [8 x i32] zeroinitializer, ptr {base}"));
        let (index, word) = (self.define("and i32 %b, 3".into()), self.pick(&["%a", "%b", "77"]));
        let address = self.define(format!("getelementptr i32, ptr {base}, i32 {index}"));
        self.line(format!("  store i32 {word}, ptr {address}"));
        if self.statements_left > 0 {
            self.scope(0);
        }
        let (address, width) = self.address(base);
        let loaded = self.define(format!("load i{width}, ptr {address}, align 1"));
        let loaded = self.resize(&loaded, width, self.bits);
        self.assign(&loaded);
    }

    /// Statements whose values are not seen after them.
    fn scope(&mut self, least: usize) {
        let (values, flags) = (self.values.len(), self.flags.len());
        (0..least + self.below(3)).for_each(|_| self.statement());
        self.values.truncate(values);
        self.flags.truncate(flags);
    }

    fn branch(&mut self, flag: &str, endings: [Option<String>; 2]) {
        let n = self.number();
        self.line(format!("  br i1 {flag}, label %then{n}, label %else{n}"));
        for (arm, ending) in ["then", "else"].into_iter().zip(endings) {
            self.line(format!("{arm}{n}:"));
            self.scope(0);
            self.line(format!("{}  br label %join{n}", ending.unwrap_or_default()));
        }
        self.line(format!("join{n}:"));
    }

    /// A branch that sets a code, and a branch or a switch on that code.
    fn status(&mut self) {
        let (flag, n) = (self.flag(1), self.number());
        let endings = [(); 2].map(|_| Some(format!("  store i32 {}, ptr %x11\n", self.below(3))));
        self.branch(&flag, endings);
        let code = self.define("load i32, ptr %x11".into());
        self.line(format!("  switch i32 {code}, label %other{n} [ i32 0, label %zero{n} i32 1, label %after{n} ]"));
        for (case, next) in [("zero", self.pick(&["other", "after"])), ("other", "after")] {
            self.line(format!("{case}{n}:"));
            self.scope(0);
            self.line(format!("  br label %{next}{n}"));
        }
        self.line(format!("after{n}:"));
    }

    /// A conditional `break`, `continue` or `return`.
    fn leave(&mut self) {
        let (flag, n, result) = (self.flag(1), self.number(), self.constant(32));
        let mut ways = vec![format!("ret i32 {result}")];
        ways.extend(self.loops.iter().flat_map(|n| [format!("br label %exit{n}"), format!("br label %step{n}")]));
        let way = self.pick(&ways);
        self.line(format!("  br i1 {flag}, label %leave{n}, label %stay{n}\nleave{n}:\n  {way}\nstay{n}:"));
    }

    /// A start, an operation, its operand, a condition and a limit that end a loop soon, and its greatest count.
    fn bounds(&mut self) -> (i128, &'static str, i128, &'static str, i128, usize) {
        let bits = self.bits;
        let signed = |number: i128| number << (128 - bits) >> (128 - bits);
        loop {
            let start = if self.below(2) == 0 { 0 } else { self.constant(bits).parse().unwrap_or(0) };
            let (op, by) = self.pick(&[
                ("add", 1),
                ("add", 1),
                ("add", -1),
                ("add", 3),
                ("add", -2),
                ("add", 50),
                ("shl", 1),
                ("ashr", 1),
            ]);
            let advance = |now: &i128| {
                Some(signed(if op == "add" {
                    now + by
                } else if op == "shl" {
                    now << 1
                } else {
                    now >> 1
                }))
            };
            let (count, miss) = (self.pick(&[0, 1, 2, 3, 4, 4, 6, 8, 24, 64, 100]), self.pick(&[0, 0, 0, 1, -1]));
            let mut values = std::iter::successors(Some(start), advance);
            let (limit, condition) = (signed(values.clone().nth(count).unwrap_or(0) + miss), self.pick(CONDITIONS));
            let holds = |now: i128| {
                let order =
                    if condition.starts_with('u') { (now as u128).cmp(&(limit as u128)) } else { now.cmp(&limit) };
                match condition {
                    "ne" => order.is_ne(),
                    _ => {
                        order.is_eq() && condition.contains('e')
                            || order.is_lt() && condition.contains('l')
                            || order.is_gt() && condition.contains('g')
                    }
                }
            };
            // A loop that is tested at the bottom skips the test of the start.
            if let Some(rounds) = values.by_ref().skip(1).take(256 / self.rounds).position(|now| !holds(now))
                && (rounds > 0 || count <= 1)
            {
                return (start, op, by, condition, limit, rounds + 1);
            }
        }
    }

    fn counted_loop(&mut self) {
        let (bits, n, slot) = (self.bits, self.number(), VARIABLES + self.loops.len());
        let (start, op, by, condition, limit, rounds) = self.bounds();
        let (mut start, mut limit, mut by, mut op, mut condition, mut rounds) =
            (start.to_string(), limit.to_string(), by, op, condition, rounds);
        let mut walk = None;
        if self.below(3) == 0 {
            walk = Some(
                [0, 0].map(|depth| self.expression(depth)).map(|value| self.define(format!("and i{bits} {value}, 3"))),
            );
            [start, limit] =
                [0, 1].map(|depth| self.expression(depth)).map(|value| self.define(format!("and i{bits} {value}, 7")));
            (by, condition) = self.pick(&[(1, "slt"), (2, "ult"), (1, "sle"), (-1, "sgt"), (-3, "sge"), (3, "ule")]);
            (op, rounds) = ("add", 8);
        }
        let (tests_first, zero, hint) = (self.below(2) == 0, self.resize("%zero", 32, bits), self.loop_hint());
        let test = |this: &mut Self| {
            let counter = this.load_variable(slot);
            let flag = this.define(format!("icmp {condition} i{bits} {counter}, {limit}"));
            this.line(format!(
                "  br i1 {flag}, label %body{n}, label %exit{n}{}",
                if tests_first { "" } else { &hint }
            ));
        };
        let fixed_flag = self.flag(0);
        let first = if tests_first { "test" } else { "body" };
        self.line(format!("  store i{bits} {start}, ptr %x{slot}\n  br label %{first}{n}\ntest{n}:"));
        test(self);
        self.line(format!("body{n}:"));
        let is_small = walk.map(|factors| self.walk(slot, factors)).is_some();
        self.loops.push(n);
        self.rounds *= rounds;
        match self.below(8) {
            0 => self.line(format!("  br i1 {fixed_flag}, label %exit{n}, label %go{n}\ngo{n}:")),
            1 => self.branch(&fixed_flag, [None, None]),
            2 | 3 => self.promised_accesses(),
            _ => {}
        }
        self.scope(1);
        self.rounds /= rounds;
        self.loops.pop();
        self.line(format!("  br label %step{n}\nstep{n}:"));
        let (counter, flags) = (self.load_variable(slot), if is_small { "nsw " } else { self.wrap_flags() });
        let by = if is_small && self.below(3) == 0 {
            self.define(format!("or i{bits} {by}, {zero}"))
        } else {
            by.to_string()
        };
        let next = self.define(format!("{op} {}i{bits} {counter}, {by}", if op == "add" { flags } else { "" }));
        let hint = if tests_first { &hint } else { "" };
        self.line(format!("  store i{bits} {next}, ptr %x{slot}\n  br label %test{n}{hint}\nexit{n}:"));
        if self.below(3) == 0 {
            let last = self.load_variable(slot);
            self.assign(&last);
        }
    }
}
