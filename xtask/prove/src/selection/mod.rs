//! That the instructions which a selection pattern emits compute what it matches.

mod amd;
mod hooks;
mod ptx;
mod simulate;

pub use simulate::simulate;

use crate::claims::{Case, Claim};
use crate::logic::symbol::{assume, each, explore};
use crate::logic::term::{Term, any, truth, variable, word};
use crate::semantics::graph::target_node;
use crate::semantics::{Machine, Type, Value, is_on_integers, is_well_typed, with_carry};
use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use warplow_patterns::algebra::Level;
use warplow_patterns::selection::{Head, Output, Pattern, Rule, rules};
use warplow_patterns::{Op, Vt, read_sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Vendor {
    Amd,
    Nvidia,
}

/// What instructions see besides their operands.
struct State {
    /// The carry or borrow that the last one left, if it is known.
    carry: Option<Term>,
    /// On AMD, which bit of a mask is this lane's.
    lane: Term,
    /// The masks so far, each with that bit.
    masks: Vec<(Term, Term)>,
}

impl State {
    fn new(carry: Option<Term>, lane: Term) -> Self {
        Self { carry, lane, masks: Vec::new() }
    }

    /// The bits of the other lanes are anything.
    fn mask_of(&mut self, flag: Term) -> Term {
        let others = variable(&format!("other lanes {}", self.masks.len()), 64) & !(word(1) << self.lane);
        self.masks.push((others | flag.resize(64) << self.lane, flag));
        self.masks[self.masks.len() - 1].0
    }

    fn flag_of(&self, mask: Term) -> Term {
        self.masks.iter().find(|known| known.0 == mask).map_or((mask.resize(64) >> self.lane).bit(0), |known| known.1)
    }
}

impl Vendor {
    fn execute(self, name: &str, operands: &[Term], state: &mut State) -> Result<Term> {
        let execute = if self == Self::Amd { amd::execute } else { ptx::execute };
        execute(name, operands, state).with_context(|| format!("the prover has no meaning for `{name}` here"))
    }
}

/// All of `integer.pat`, and any other rule that has only the generic operations on integers.
fn integer_rules() -> Result<Vec<(Vendor, Rule)>> {
    fn is_integer(pattern: &Pattern) -> bool {
        match pattern.head {
            Head::Generic(op) => (op == Op::Const || is_on_integers(op)) && pattern.operands.iter().all(is_integer),
            Head::Any | Head::Integer(_) => true,
            Head::Target(_) | Head::Splitter(_) => false,
        }
    }
    let mut all = Vec::new();
    for (vendor, folder) in
        [(Vendor::Amd, "crates/warplow-amdgpu/patterns"), (Vendor::Nvidia, "crates/warplow-nvptx/patterns")]
    {
        let rules = rules(&read_sources(folder.as_ref())?)?.into_iter();
        all.extend(
            rules.filter(|it| it.position.contains("integer.pat") || is_integer(&it.pattern)).map(|it| (vendor, it)),
        );
    }
    Ok(all)
}

pub fn claims() -> Result<Vec<Claim>> {
    let claim = |(vendor, rule): (Vendor, Rule)| {
        let (subject, name) = (rule.position.clone(), rule.text.clone());
        let cases = move || Ok(instances(vendor, &rule)?.into_iter().map(|instance| instance.0).collect());
        Claim { subject, ..Claim::as_it_is(name, cases) }
    };
    Ok(integer_rules()?.into_iter().map(claim).collect())
}

/// An instruction and its operands.
type Issued = (String, Vec<Term>);

/// The rule at each of its types, and for each thing that its splitters may give.
fn instances(vendor: Vendor, rule: &Rule) -> Result<Vec<(Case, Vec<Issued>)>> {
    let lanes = if rule.features.iter().any(|feature| feature == "wave32") { 5 } else { 6 };
    let mut all = Vec::new();
    for (premise, outcome) in explore(|| {
        let state = State::new(None, variable("lane", lanes).resize(64));
        let mut instance = Instance { vendor, state, named: FxHashMap::default(), issued: Vec::new(), unnamed: 0 };
        let Some(root) = instance.bind(&rule.pattern, None)? else { return anyhow::Ok(None) };
        Ok(Some((instance.case(&root, &rule.output)?, instance.issued)))
    }) {
        all.extend(outcome?.map(|(case, issued)| (Case { premise, ..case }, issued)));
    }
    ensure!(!all.is_empty(), "it applies at no type");
    Ok(all)
}

/// A pattern with its types settled.
struct Node<'a> {
    head: &'a Head,
    vt: Vt,
    /// Unless it is an operation.
    value: Option<Term>,
    operands: Vec<Node<'a>>,
}

struct Instance {
    vendor: Vendor,
    state: State,
    /// Each variable's value, and the register that holds it.
    named: FxHashMap<String, (Term, Term)>,
    issued: Vec<Issued>,
    unnamed: u32,
}

impl Instance {
    /// `like` is the type that it has if it can. `None` if the types of this run do not fit together.
    fn bind<'a>(&mut self, pattern: &'a Pattern, like: Option<Vt>) -> Result<Option<Node<'a>>> {
        let types: Vec<_> = pattern.types.iter().collect();
        let vt = like.filter(|vt| types.contains(vt)).unwrap_or_else(|| each(&types));
        let mut node = Node { head: &pattern.head, vt, value: None, operands: Vec::new() };
        self.unnamed += 1;
        let name = pattern.binding.clone().unwrap_or_else(|| format!("operand {}", self.unnamed));
        match &pattern.head {
            Head::Any | Head::Generic(Op::Const) => {
                node.value = Some(self.name(&name, variable(&name, vt.bits().max(1))));
            }
            &Head::Integer(value) => node.value = Some(word(i64::from(value) as u64).resize(vt.bits())),
            Head::Splitter(splitter) => {
                let names: Vec<_> = pattern.operands.iter().filter_map(|operand| operand.binding.clone()).collect();
                let (value, parts) = hooks::split(splitter, &names[0])?;
                node.value = Some(value.resize(vt.bits()));
                names.iter().zip(parts).for_each(|(name, part)| _ = self.name(name, part));
            }
            head => {
                let op = if let &Head::Generic(op) = head { op } else { Op::Target };
                let converts = (Op::Trunc as u8..=Op::Pack as u8).contains(&(op as u8));
                for operand in &pattern.operands {
                    let like = if converts { node.operands.first().map(|first| first.vt) } else { Some(vt) };
                    let Some(operand) = self.bind(operand, like)? else { return Ok(None) };
                    node.operands.push(operand);
                }
                // The builder makes no conversion that changes nothing.
                let (from, to) = (Type::int(node.operands[0].vt.bits()), Type::int(vt.bits()));
                if is_well_typed(op, Level::Ir, from, to) == truth(false) {
                    return Ok(None);
                }
                if let (Op::SExtInReg, Some(count)) = (op, node.operands.last().and_then(|count| count.value)) {
                    assume(!count.is(vt.bits().into()));
                }
            }
        }
        for predicate in &pattern.predicates {
            assume(hooks::predicate(predicate, &node)?);
        }
        Ok(Some(node))
    }

    /// On AMD a flag is one bit of a mask, and a value of 16 bits is half of a register. The rest is anything.
    fn name(&mut self, name: &str, value: Term) -> Term {
        let register = match (self.vendor, value.width()) {
            (Vendor::Amd, 1) => self.state.mask_of(value),
            (Vendor::Amd, 16) => variable(&format!("above {name}"), 16).above(value),
            _ => value,
        };
        self.named.insert(name.into(), (value, register));
        value
    }

    fn emit(&mut self, output: &Output) -> Result<Term> {
        match output {
            &Output::Integer(value) => Ok(word(i64::from(value) as u64)),
            Output::Variable(name) => Ok(self.named.get(name).with_context(|| format!("`{name}` is not bound"))?.1),
            Output::Instruction(name, operands) => {
                let operands = operands.iter().map(|operand| self.emit(operand)).collect::<Result<Vec<_>>>()?;
                self.issued.push((name.clone(), operands.clone()));
                self.vendor.execute(name, &operands, &mut self.state)
            }
        }
    }

    fn case(&mut self, root: &Node, output: &Output) -> Result<Case> {
        self.state.carry = root.operands.last().filter(|last| last.vt == Vt::Glue).and_then(|glue| glue.value);
        let (register, width) = (self.emit(output)?, root.vt.bits().max(1));
        ensure!(register.width() >= width, "the result is too narrow");
        let is_mask = self.vendor == Vendor::Amd && root.vt == Vt::I1;
        let mut result = if is_mask { self.state.flag_of(register) } else { register.resize(width) };
        if let Head::Generic(Op::AddFirst | Op::AddNext | Op::SubFirst | Op::SubNext) = root.head {
            result = self.state.carry.context("it leaves no carry")?.above(result);
        }
        let (mut ways, mut shown) =
            (Vec::new(), Vec::from_iter(self.named.iter().map(|(name, it)| (name.clone(), it.1))));
        shown.sort();
        for (_, way) in explore(|| {
            let mut machine = Machine::replaced_by(&Machine::new(Level::Dag), result);
            anyhow::Ok((value(root, &mut machine)?, machine.undefined))
        }) {
            let (wanted, undefined) = way?;
            shown.extend(ways.is_empty().then(|| ("the pattern gives".into(), wanted)));
            ways.push(undefined | wanted.equals(result));
        }
        shown.push(("the instructions give".into(), result));
        Ok(Case { label: format!("for {}", root.vt.name()), premise: truth(true), conclusion: any(ways), shown })
    }
}

/// A carry is above the sum. That of a branch is its condition.
fn value(node: &Node, machine: &mut Machine) -> Result<Term> {
    let operands = node.operands.iter().map(|operand| value(operand, machine)).collect::<Result<Vec<_>>>()?;
    let mut apply = |op, to, operands: Vec<Term>| {
        let (from, values) = (Type::int(operands[0].width()), operands.into_iter().map(Value::from));
        anyhow::Ok(machine.apply(op, word(0), from, Type::int(to), &Vec::from_iter(values))?.bits)
    };
    match (node.value, node.head) {
        (Some(value), _) => Ok(value),
        (_, Head::Generic(Op::Branch)) => Ok(operands[0]),
        (_, Head::Generic(op @ (Op::AddFirst | Op::AddNext | Op::SubFirst | Op::SubNext))) => {
            let (adds, carry) = (matches!(op, Op::AddFirst | Op::AddNext), operands.get(2).copied());
            let (sum, carry) = with_carry(adds, operands[0], operands[1], carry.unwrap_or(truth(false)));
            Ok(carry.above(sum))
        }
        (_, &Head::Generic(op)) if node.vt == Vt::V2I16 && !matches!(op, Op::Select | Op::Bitcast) => {
            let mut lane = |from| apply(op, 16, operands.iter().map(|operand| operand.bits(from, 16)).collect());
            Ok(lane(16)?.above(lane(0)?))
        }
        (_, &Head::Generic(op)) => apply(op, node.vt.bits(), operands),
        (_, Head::Target(name)) => target_node(name, &operands),
        (_, head) => unreachable!("{head:?} has a value"),
    }
}

/// One of the ten comparisons, by a manual's name for it.
fn compare(name: &str, signed: bool, a: Term, b: Term) -> Option<Term> {
    let less = if signed { Term::slt } else { Term::ult };
    Some(match name {
        "eq" => a.equals(b),
        "ne" | "lg" => !a.equals(b),
        "lt" => less(a, b),
        "le" => !less(b, a),
        "gt" => less(b, a),
        "ge" => !less(a, b),
        _ => return None,
    })
}

/// From its parts, the lowest first.
fn joined(parts: impl IntoIterator<Item = Term>) -> Option<Term> {
    parts.into_iter().reduce(|low, high| high.above(low))
}
