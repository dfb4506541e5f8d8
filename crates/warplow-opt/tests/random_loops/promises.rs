//! Statements that carry true promises, of things that the passes cannot find out by themselves.

use super::{CONDITIONS, Writer};

/// `%p`, and a way to it that the passes do not see through.
const POINTERS: &[&str] = &["%p", "%hidden"];
/// For each half of the 32 bytes, the nodes of its type and of that type's ancestors.
const TYPES: [&[usize]; 2] = [&[1, 2, 3], &[1, 4]];
const SCOPES: [usize; 2] = [6, 7];
/// The nodes above are followed by those of loops.
pub const FIXED_NODES: usize = 8;
const LOOP_HINTS: &[&str] =
    &[r#"enable""#, r#"full""#, r#"disable""#, r#"count", i32 2"#, r#"count", i32 3"#, r#"count", i32 4"#];

impl Writer<'_> {
    fn node(&self, number: usize) -> String {
        format!("!{}", self.first_node + number)
    }

    pub(super) fn define_nodes(&mut self) {
        let [root, any, word, narrow, float, domain, low, high] = std::array::from_fn(|number| self.node(number));
        self.line(format!("{root} = !{{!\"{}\"}}", &self.name[1..]));
        for (node, name, parent) in
            [(&any, "any", &root), (&word, "word", &any), (&narrow, "narrow", &word), (&float, "float", &any)]
        {
            self.line(format!("{node} = !{{!\"{name}\", {parent}, i64 0}}"));
        }
        self.line(format!("{domain} = distinct !{{{domain}}}"));
        for scope in [low, high] {
            self.line(format!("{scope} = distinct !{{{scope}, {domain}}}"));
        }
    }

    /// What follows the branch that repeats a loop.
    pub(super) fn loop_hint(&mut self) -> String {
        if self.below(2) == 0 {
            return String::new();
        }
        let (node, hint) = (self.node(FIXED_NODES + self.loop_nodes.len()), self.pick(LOOP_HINTS));
        self.loop_nodes.push(format!("{node} = distinct !{{{node}, !{{!\"llvm.loop.unroll.{hint}}}}}"));
        format!(", !llvm.loop {node}")
    }

    /// The address of a word, with what follows an access to it. The type goes with the half that it is in. So does
    /// the scope, but which half has which depends on `%a`, so that it holds only for one call.
    fn promised_word(&mut self) -> String {
        let (side, word, base) = (self.below(2), self.below(2), self.pick(POINTERS));
        let (half, promise) = if self.below(2) == 0 {
            let ty = self.pick(TYPES[side]);
            (side.to_string(), format!("!tbaa !{{{0}, {0}, i64 0}}", self.node(ty)))
        } else {
            let (odd, [own, other]) =
                (self.define("and i32 %a, 1".into()), [side, 1 - side].map(|side| self.node(SCOPES[side])));
            (self.define(format!("xor i32 {odd}, {side}")), format!("!alias.scope !{{{own}}}, !noalias !{{{other}}}"))
        };
        let address = self.define(format!("getelementptr [4 x i32], ptr {base}, i32 {half}, i32 {word}"));
        format!("ptr {address}, align 1, {promise}")
    }

    /// Loads and stores that only their promises tell apart.
    pub(super) fn promised_accesses(&mut self) {
        let mut sum = self.pick(&["%a", "%b"]).to_owned();
        for _ in 0..2 + self.below(3) {
            let word = self.promised_word();
            if self.below(3) > 0 {
                let loaded = self.define(format!("load i32, {word}"));
                sum = self.define(format!("add i32 {sum}, {loaded}"));
            }
            if self.below(3) > 0 {
                self.line(format!("  store i32 {sum}, {word}"));
            }
        }
        let sum = self.resize(&sum, 32, self.bits);
        self.assign(&sum);
    }

    /// A number whose range is promised, and is compared with one at the range's edge.
    pub(super) fn promised_range(&mut self) -> String {
        let (value, mask, least) =
            (self.expression(0), self.pick(&[1, 3, 255]), self.pick(&[0, 0, 1, -2, i32::MAX - 1]));
        let (value, end) = (self.resize(&value, self.bits, 32), least.wrapping_add(mask + 1));
        let value = self.define(format!("and i32 {value}, {mask}"));
        let value = self.define(format!("add i32 {value}, {least}"));
        let value = if self.below(2) == 0 {
            self.line(format!("  store i32 {value}, ptr %hidden, align 1"));
            self.define(format!("load i32, ptr %p, align 1, !range !{{i32 {least}, i32 {end}}}"))
        } else {
            self.define(format!("call range(i32 {least}, {end}) i32 {}.same(i32 {value})", self.name))
        };
        let (condition, edge) = (self.pick(CONDITIONS), self.pick(&[least, end.wrapping_sub(1), end]));
        let flag = self.define(format!("icmp {condition} i32 {value}, {edge}"));
        let value = self.define(format!("select i1 {flag}, i32 {value}, i32 %b"));
        self.resize(&value, 32, self.bits)
    }

    /// Each arm of a branch on a disguised value assumes what that shows of the value itself.
    pub(super) fn assumption(&mut self) {
        let (bits, value, limit, n) = (self.bits, self.expression(1), self.constant(self.bits), self.number());
        let (zero, condition) = (self.resize("%zero", 32, bits), self.pick(CONDITIONS));
        let disguised = self.define(format!("add i{bits} {value}, {zero}"));
        let flag = self.define(format!("icmp {condition} i{bits} {disguised}, {limit}"));
        let fact = self.define(format!("icmp {condition} i{bits} {value}, {limit}"));
        self.line(format!("  br i1 {flag}, label %then{n}, label %else{n}"));
        for (arm, flip) in [("then", false), ("else", true)] {
            self.line(format!("{arm}{n}:"));
            let fact = self.define(format!("xor i1 {fact}, {flip}"));
            self.line(format!("  call void @llvm.assume(i1 {fact})"));
            self.compare_with(&value, &limit);
            self.scope(0);
            self.line(format!("  br label %join{n}"));
        }
        self.line(format!("join{n}:"));
        self.compare_with(&value, &limit);
    }

    fn compare_with(&mut self, value: &str, limit: &str) {
        let (bits, condition) = (self.bits, self.pick(CONDITIONS));
        let flag = self.define(format!("icmp {condition} i{bits} {value}, {limit}"));
        let chosen = self.define(format!("select i1 {flag}, i{bits} {value}, i{bits} 5"));
        self.assign(&chosen);
    }
}
