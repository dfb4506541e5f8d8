//! Turns ordered rules into matcher steps, and writes the table as Rust source.

use super::check::{Head, Pattern, Scope};
use super::lex::Kind;
use super::order::Variant;
use super::parse::{DomainCase, Term};
use super::{Error, Result};
use crate::{Case, MatchStep, Rule, SLOTS, Table, TargetOp, Text, Vt, VtSet};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::hash::Hash;

/// A pool in which equal runs are kept once.
struct Pool<T> {
    items: Vec<T>,
    starts: HashMap<Vec<T>, usize>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), starts: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn add(&mut self, run: &[T]) -> usize {
        *self.starts.entry(run.to_vec()).or_insert_with(|| {
            self.items.extend_from_slice(run);
            self.items.len() - run.len()
        })
    }
}

fn narrow(index: usize) -> Result<u16> {
    u16::try_from(index).map_err(|_| Error("the patterns have outgrown the table's 16-bit indices".into()))
}

/// The source, and the names of [`Table::opcodes`].
pub fn generate(scope: &Scope, roots: &BTreeMap<usize, Vec<Variant>>) -> Result<(String, Vec<String>)> {
    let (mut opcodes, mut steps) = (Pool::default(), Pool::default());
    let (mut starts, mut rules) = (Vec::new(), Vec::new());
    for root in 0..=Table::target_root(narrow(scope.nodes.len())?) {
        starts.push(narrow(rules.len())?);
        for variant in roots.get(&root).into_iter().flatten() {
            let pattern = &variant.pattern;
            let mut program =
                VariantSteps { steps: Vec::new(), slots: 1, inner: 0, bindings: HashMap::new(), opcodes: &mut opcodes };
            program.check(pattern, 0)?;
            // A splitter can refuse a node, except for the address of a memory access, which always has some form.
            let accesses_memory = matches!(pattern.head, Head::Generic(op) if op.accesses_memory());
            let always_passes = |step: &MatchStep| {
                matches!(step, MatchStep::Operand(..) | MatchStep::HasType(..))
                    || (accesses_memory && matches!(step, MatchStep::Split(..)))
            };
            let total = program.steps.iter().all(always_passes);
            let last = program.emit(variant.rule.output, pattern, true)?;
            program.steps.push(last);
            program.shorten(pattern.signature.as_ref().is_some_and(|signature| !signature.variadic));
            let source =
                pattern.operands.first().filter(|first| first.annotated).map_or(VtSet::ALL, |first| first.types);
            let checks = program.steps.iter().take_while(|step| step.is_check()).count();
            let needs = program.steps.iter().find_map(|step| match *step {
                MatchStep::OperandWithOp(_, 0, place, op) => Some((place, op)),
                _ => None,
            });
            rules.push(Rule {
                checks: u8::try_from(checks).or_else(|_| pattern.at.error("a rule can make at most 255 checks"))?,
                needs,
                features: variant.rule.features,
                steps: narrow(steps.add(&program.steps))?,
                source,
                total,
            });
        }
    }

    let mut text = String::new();
    let mut intern = |string: &String| {
        text.push_str(string);
        Text((text.len() - string.len()) as u32, string.len() as u16)
    };
    let features: Vec<_> = scope.items.features.iter().map(&mut intern).collect();
    let names = opcodes.items;
    let opcodes: Vec<_> = names.iter().map(&mut intern).collect();
    let mut params = Pool::default();
    let mut target_ops = Vec::new();
    for node in &scope.nodes {
        let signature = narrow(params.add(&[&node.params[..], &node.results].concat()))?;
        let (name, effect) = (intern(&node.name), node.effect);
        target_ops.push(TargetOp {
            name,
            effect,
            divergence: node.divergence,
            signature,
            params: node.params.len() as u8,
            results: node.results.len() as u8,
        });
    }

    let mut by_name = vec![Table::FREE; 2 * scope.nodes.len() + 1];
    for (index, node) in (0..).zip(&scope.nodes) {
        let mut place = Table::hash(&node.name) % by_name.len();
        while by_name[place] != Table::FREE {
            place = (place + 1) % by_name.len();
        }
        by_name[place] = index;
    }

    let mut cases = Vec::new();
    for (index, domain) in scope.items.domains.iter().enumerate() {
        for &DomainCase { first, last, step, ref text, ref features } in &domain.cases {
            let (text, features) = (text.as_ref().map(&mut intern), scope.feature_set(features)?);
            cases.push(Case { domain: index as u8, first, last, step, text, features });
        }
    }

    let fields = [
        field("features", &features),
        field("opcodes", &opcodes),
        field("target_ops", &target_ops),
        field("by_name", &by_name),
        field("params", &params.items),
        field("cases", &cases),
        field("roots", &starts),
        field("rules", &rules),
        field("steps", &steps.items),
    ];
    let source = format!(
        "#[allow(unused_imports)]\npub static TABLE: warplow_codegen::patterns::Table = {{\n\
         use warplow_codegen::patterns::{{Divergence::*, Effect::*, Op::*, Param::*, MatchStep::*, Vt::*, *}};\n\
         Table {{\ntext: {text:?},\n{}}}\n}};\n{}{}{}",
        fields.concat(),
        rule_texts(roots)?,
        node_constants(scope),
        hook_dispatch(scope),
    );
    Ok((source, names))
}

fn field<T: Debug>(name: &str, items: &[T]) -> String {
    format!("{name}: &[\n{}],\n", items.iter().map(|item| format!("{item:?},\n")).collect::<String>())
}

/// `RULE_TEXTS`, in the order of the table's rules.
fn rule_texts(roots: &BTreeMap<usize, Vec<Variant>>) -> Result<String> {
    let (mut words, mut spellings, mut rules) = (Pool::default(), Pool::default(), Vec::new());
    for Variant { rule, .. } in roots.values().flatten() {
        let at = rule.pattern.at;
        let file = narrow(words.add(&[at.file.rsplit(['/', '\\']).next().unwrap_or(at.file)]))?;
        let spelling = rule.text.split_inclusive([' ', '.']).map(|word| narrow(words.add(&[word])));
        let spelling = spelling.collect::<Result<Vec<_>>>()?;
        let start = spellings.add(&spelling);
        rules.push((file, narrow(at.line)?, start, start + spelling.len()));
    }
    let mut end = 0;
    let places = words.items.iter().map(|word| {
        end += word.len();
        Text((end - word.len()) as u32, word.len() as u16)
    });
    Ok(format!(
        "pub static RULE_TEXTS: warplow_codegen::patterns::RuleTexts = {{\n\
         use warplow_codegen::patterns::{{RuleTexts, Text}};\nRuleTexts {{\ntext: {:?},\nspellings: &{:?},\n{}{}}}\n}};\n",
        words.items.concat(),
        spellings.items,
        field("words", &places.collect::<Vec<_>>()),
        field("rules", &rules),
    ))
}

/// `feature::NAME` for each feature's bit, `node::NAME` for each node, and `intrinsic::NAME` for each intrinsic, without its vendor.
fn node_constants(scope: &Scope) -> String {
    let constants = |intrinsic: bool| {
        let own = scope.nodes.iter().enumerate().filter(|(_, node)| node.intrinsic == intrinsic);
        let constants = own.map(|(index, node)| {
            let name = node.name.split_once('.').map_or(&*node.name, |(_, name)| name);
            format!("pub const {}: u16 = {index};\n", name.replace('.', "_").to_uppercase())
        });
        constants.collect::<String>()
    };
    let features = scope.items.features.iter().enumerate();
    let features = features.map(|(bit, name)| format!("pub const {}: u64 = 1 << {bit};\n", name.to_uppercase()));
    format!(
        "#[allow(dead_code)]\npub mod feature {{\n{}}}\npub mod node {{\n{}}}\n#[allow(dead_code)]\npub mod intrinsic {{\n{}}}\n",
        features.collect::<String>(),
        constants(false),
        constants(true)
    )
}

fn hook_dispatch(scope: &Scope) -> String {
    let predicates = scope.items.predicates.iter().enumerate();
    let predicates: String = predicates.map(|(id, name)| format!("{id} => self.{name}(node),\n")).collect();
    let splitters = scope.items.splitters.iter().enumerate().map(|(id, (name, parts))| {
        let count = parts.len();
        format!("{id} => self.{name}(node, root).map(|parts| out[..{count}].copy_from_slice(&parts)).is_some(),\n")
    });
    format!(
        "impl warplow_codegen::Hooks for Hooks<'_> {{\n\
         fn predicate(&self, id: u16, node: warplow_codegen::Node) -> bool {{\nmatch id {{\n{predicates}_ => false,\n}}\n}}\n\
         fn split(&self, id: u16, node: warplow_codegen::Node, root: warplow_codegen::Node, out: &mut [warplow_codegen::Operand]) -> bool {{\n\
         match id {{\n{}_ => false,\n}}\n}}\n}}\n",
        splitters.collect::<String>()
    )
}

#[derive(Clone, Copy)]
enum Binding {
    Slot(u8),
    /// The operands of the node in a slot, from this one on.
    Rest(u8, u8),
}

/// The steps of one variant.
struct VariantSteps<'p> {
    steps: Vec<MatchStep>,
    slots: usize,
    /// How many inner instructions it has so far.
    inner: u8,
    bindings: HashMap<String, Binding>,
    opcodes: &'p mut Pool<String>,
}

impl VariantSteps<'_> {
    fn take_slots(&mut self, pattern: &Pattern) -> Result<u8> {
        self.slots += pattern.operands.len();
        match self.slots <= SLOTS {
            true => Ok((self.slots - pattern.operands.len()) as u8),
            false => pattern.at.error(format_args!("a rule can name at most {SLOTS} nodes")),
        }
    }

    fn check(&mut self, pattern: &Pattern, slot: u8) -> Result<()> {
        let inner = slot != 0;
        match pattern.head {
            Head::Integer(value) => self.steps.push(MatchStep::Equals(slot, value)),
            Head::Generic(op) if inner => self.steps.push(MatchStep::IsOp(slot, op)),
            Head::Target(op) if inner => self.steps.push(MatchStep::IsTargetOp(slot, op)),
            _ => {}
        }
        // The table already picks a generic root by its type.
        if pattern.annotated && (inner || matches!(pattern.head, Head::Target(_))) {
            self.steps.push(MatchStep::HasType(slot, pattern.types));
        }
        if let Some(signature) = &pattern.signature {
            if inner {
                self.steps.push(if pattern.shared { MatchStep::Repeatable(slot) } else { MatchStep::Foldable(slot) });
            }
            if signature.variadic && pattern.rest.is_none() {
                self.steps.push(MatchStep::Arity(slot, pattern.operands.len() as u8));
            }
        }
        self.steps.extend(pattern.predicates.iter().map(|&predicate| MatchStep::Predicate(slot, predicate)));
        if let Some(name) = &pattern.binding
            && let Some(Binding::Slot(earlier)) = self.bindings.insert(name.clone(), Binding::Slot(slot))
        {
            self.steps.push(MatchStep::Same(earlier, slot));
        }
        if let Some(name) = &pattern.rest {
            self.bindings.insert(name.clone(), Binding::Rest(slot, pattern.operands.len() as u8));
        }
        let first = self.take_slots(pattern)?;
        if let Head::Splitter(hook) = pattern.head {
            self.steps.push(MatchStep::Split(slot, hook, first));
        }
        // Operations reject most nodes, so they are tried before variables are fetched.
        let mut operands: Vec<_> = (0..).zip(&pattern.operands).collect();
        operands.sort_by_key(|(_, operand)| matches!(operand.head, Head::Any | Head::Splitter(_)));
        for (index, operand) in operands {
            if pattern.signature.is_some() {
                self.steps.push(MatchStep::Operand(first + index, slot, index));
            }
            self.check(operand, first + index)?;
        }
        Ok(())
    }

    /// Adds the steps of the instructions inside a term. Gives the step that pushes its value, or that ends the rule.
    fn emit(&mut self, term: &Term, root: &Pattern, outermost: bool) -> Result<MatchStep> {
        let (at, name) = (term.head.at, &term.head.text);
        let Some(operands) = &term.operands else {
            let step =
                match (self.bindings.get(name).filter(|_| term.head.kind == Kind::Word), term.run, term.integer()) {
                    (Some(&Binding::Slot(slot)), None, _) if outermost => MatchStep::Alias(slot),
                    _ if outermost => return at.error("expected an instruction with its operands, or a variable"),
                    (Some(&Binding::Slot(slot)), None, _) => MatchStep::Push(slot),
                    (Some(&Binding::Rest(slot, first)), Some((from, to)), _) => {
                        MatchStep::PushOperands(slot, first + from, to.map_or(u8::MAX, |to| first + to))
                    }
                    (None, None, Some(value)) => MatchStep::PushInt(value),
                    _ => return at.error(format_args!("the pattern does not bind `{name}` in this way")),
                };
            return Ok(step);
        };
        let pushes: Vec<MatchStep> =
            operands.iter().map(|operand| self.emit(operand, root, false)).collect::<Result<_>>()?;
        self.steps.extend(pushes);
        let opcode = narrow(self.opcodes.add(std::slice::from_ref(name)))?;
        match term.types.unwrap_or(root.types).iter().collect::<Vec<_>>()[..] {
            _ if outermost => return Ok(MatchStep::Emit(opcode)),
            [vt] if vt != Vt::Void => self.steps.push(MatchStep::EmitInner(opcode, vt)),
            _ => return at.error("an inner instruction needs one result type"),
        }
        self.inner += 1;
        Ok(MatchStep::PushInner(self.inner - 1))
    }

    /// Joins steps, since the matcher's time goes mostly to telling one from the next. An operand of the root that
    /// nothing looks at is not fetched, unless fetching it is what shows that it exists.
    fn shorten(&mut self, has_fixed_arity: bool) {
        let steps = std::mem::take(&mut self.steps);
        let unexamined = |slot: u8| {
            let fetch = steps.iter().find_map(|step| match *step {
                MatchStep::Operand(own, 0, index) if own == slot => Some(index),
                _ => None,
            });
            fetch.filter(|_| has_fixed_arity && !steps.iter().any(|step| examines(*step, slot)))
        };
        for &step in &steps {
            let step = match step {
                MatchStep::Operand(slot, ..) if unexamined(slot).is_some() => continue,
                MatchStep::Push(slot) if let Some(index) = unexamined(slot) => {
                    MatchStep::PushOperands(0, index, index + 1)
                }
                step => step,
            };
            let joined = match (self.steps.last(), step) {
                (Some(&MatchStep::Operand(slot, parent, index)), MatchStep::IsOp(same, op)) if slot == same => {
                    Some(MatchStep::OperandWithOp(slot, parent, index, op))
                }
                (Some(&MatchStep::PushOperands(slot, from, end)), MatchStep::PushOperands(same, start, to))
                    if (slot, end) == (same, start) =>
                {
                    Some(MatchStep::PushOperands(slot, from, to))
                }
                _ => None,
            };
            self.steps.truncate(self.steps.len() - usize::from(joined.is_some()));
            self.steps.push(joined.unwrap_or(step));
        }
    }
}

/// Whether a step needs the node in a slot, other than to push it.
fn examines(step: MatchStep, slot: u8) -> bool {
    use MatchStep::*;
    match step {
        Same(a, b) => a == slot || b == slot,
        Operand(_, own, _) | OperandWithOp(_, own, ..) | Split(own, ..) | PushOperands(own, ..) => own == slot,
        Arity(own, _) | IsOp(own, _) | IsTargetOp(own, _) | HasType(own, _) | Equals(own, _) => own == slot,
        Foldable(own) | Repeatable(own) | Predicate(own, _) | Alias(own) => own == slot,
        Push(_) | PushInt(_) | PushInner(_) | EmitInner(..) | Emit(_) => false,
    }
}
