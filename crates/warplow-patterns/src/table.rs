//! The matcher table: what the pattern compiler writes and the selector reads.
//!
//! It is plain numbers and one string, so it needs no relocations and costs nothing at start-up.

use crate::{Op, Vt, VtSet};
use std::fmt;

/// The most nodes and operands that one rule may name.
pub const SLOTS: usize = 24;

/// A run of bytes in [`Table::text`].
#[derive(Clone, Copy, Debug)]
pub struct Text(pub u32, pub u16);

/// One instruction of the matcher. Slot 0 holds the root. The checks come first; if all pass, the rest run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatchStep {
    /// `(slot, parent, index)`: puts an operand of the node in `parent` into `slot`.
    Operand(u8, u8, u8),
    /// The same, if the operand is this operation.
    OperandWithOp(u8, u8, u8, Op),
    /// `(slot, count)`
    Arity(u8, u8),
    IsOp(u8, Op),
    IsTargetOp(u8, u16),
    HasType(u8, VtSet),
    /// The node is a constant with this value, sign-extended.
    Equals(u8, i32),
    Same(u8, u8),
    /// The node may become part of the root's instruction: it has no other use, and no side effect lies between.
    Foldable(u8),
    /// The node may be computed again by the root's instruction.
    Repeatable(u8),
    Predicate(u8, u16),
    /// `(slot, hook, first)`: a hook of the target takes the node apart, into the slots from `first` on.
    Split(u8, u16, u8),

    /// Adds an operand to the next instruction.
    Push(u8),
    /// `(slot, from, to)`: pushes a run of the node's operands. `to` is `u8::MAX` for all the rest.
    PushOperands(u8, u8, u8),
    PushInt(i32),
    /// Pushes the result of the rule's inner instruction with this number.
    PushInner(u8),
    /// Ends an instruction whose result, of this type, is an operand of a later one.
    EmitInner(u16, Vt),
    /// Ends the instruction that gives the root's results, and the rule.
    Emit(u16),
    /// Ends a rule whose root is the value in this slot under another name.
    Alias(u8),
}

impl MatchStep {
    pub(crate) fn is_check(self) -> bool {
        use MatchStep::*;
        !matches!(self, Push(_) | PushOperands(..) | PushInt(_) | PushInner(_) | EmitInner(..) | Emit(_) | Alias(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    /// Bits numbered as in [`Table::features`].
    pub features: u64,
    /// Its first step in [`Table::steps`].
    pub steps: u16,
    /// How many of its steps are checks.
    pub checks: u8,
    /// The place of an operand of the root, and the operation that it must be. This turns most nodes away at once.
    pub needs: Option<(u8, Op)>,
    /// What the root's first operand may be.
    pub source: VtSet,
    /// It checks nothing but types and features, so its operation is legal.
    pub total: bool,
}

/// What a declared node may do besides computing its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Pure,
    Reads,
    /// It touches no memory, but must run where it stands.
    Pinned,
    Writes,
}

/// How the results of a declared node differ between the lanes of a wave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divergence {
    /// A pure node's differ only if its operands do. Any other's may always differ.
    Usual,
    /// Never, whatever its operands.
    Uniform,
    /// They may, whatever its operands.
    Divergent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Param {
    Value(Vt),
    /// A pointer, of any width.
    Pointer,
    /// An integer constant.
    Immediate,
    /// A pointer into one of the address spaces of this domain.
    PointerIn(u8),
    /// An integer constant of this type, with one of the values of this domain.
    ImmediateIn(Vt, u8),
}

/// Some of the values of a domain, which is what an `immediate` or a `pointer` declares.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub domain: u8,
    pub first: u32,
    pub last: u32,
    pub step: u16,
    /// What the instruction says in place of the number.
    pub text: Option<Text>,
    /// What these values need, besides what the rule does.
    pub features: u64,
}

impl Case {
    pub fn contains(&self, value: u64) -> bool {
        (self.first.into()..=self.last.into()).contains(&value)
            && (value - u64::from(self.first)).is_multiple_of(self.step.into())
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self { first, last, .. } if first == last => write!(f, "{first}"),
            Self { first, last, step: 1, .. } => write!(f, "{first} to {last}"),
            Self { first, last, step, .. } => write!(f, "{first} to {last} in steps of {step}"),
        }
    }
}

/// A node or intrinsic of the target's own.
#[derive(Clone, Copy, Debug)]
pub struct TargetOp {
    pub name: Text,
    pub effect: Effect,
    pub divergence: Divergence,
    /// Where its parameters start in [`Table::params`]; its results follow them.
    pub signature: u16,
    pub params: u8,
    pub results: u8,
}

#[derive(Debug)]
pub struct Table {
    pub text: &'static str,
    pub features: &'static [Text],
    /// The instruction names and templates that rules emit.
    pub opcodes: &'static [Text],
    /// Sorted by name.
    pub target_ops: &'static [TargetOp],
    /// Their indices, each at the first free place from its name's [hash](Self::hash) on.
    pub by_name: &'static [u16],
    pub params: &'static [Param],
    pub cases: &'static [Case],
    /// Where the rules of each root start: by operation and type, then by target operation, then the end.
    pub roots: &'static [u16],
    /// For each root, the best first.
    pub rules: &'static [Rule],
    pub steps: &'static [MatchStep],
}

/// The rules as they are written. It stands apart from the [`Table`], so a program that never shows them lacks them.
#[derive(Debug)]
pub struct RuleTexts {
    pub text: &'static str,
    /// Runs of `text`. Loops make many rules of the same few words, so a rule is spelt in words and not in bytes.
    pub words: &'static [Text],
    /// Indices of `words`.
    pub spellings: &'static [u16],
    /// For each of [`Table::rules`]: the word that is its file, its line, and where its spelling starts and ends.
    pub rules: &'static [(u16, u16, u32, u32)],
}

impl RuleTexts {
    /// A rule's file, its line, and its text with its loops' variables replaced.
    pub fn get(&self, rule: usize) -> (&'static str, u32, String) {
        let (file, line, start, end) = self.rules[rule];
        let word = |&index: &u16| {
            let Text(start, len) = self.words[usize::from(index)];
            &self.text[start as usize..][..len as usize]
        };
        (word(&file), line.into(), self.spellings[start as usize..end as usize].iter().map(word).collect())
    }
}

impl Table {
    pub(crate) const fn generic_root(op: Op, vt: Vt) -> usize {
        op as usize * Vt::ALL.len() + vt as usize
    }

    pub(crate) const fn target_root(op: u16) -> usize {
        Op::ALL.len() * Vt::ALL.len() + op as usize
    }

    #[inline(always)]
    fn rules_at(&self, root: usize) -> &'static [Rule] {
        &self.rules[self.roots[root] as usize..self.roots[root + 1] as usize]
    }

    #[inline]
    pub fn rules_for(&self, op: Op, vt: Vt) -> &'static [Rule] {
        self.rules_at(Self::generic_root(op, vt))
    }

    pub fn rules_for_target(&self, op: u16) -> &'static [Rule] {
        self.rules_at(Self::target_root(op))
    }

    #[inline]
    pub fn text(&self, Text(start, len): Text) -> &'static str {
        &self.text[start as usize..][..len as usize]
    }

    pub fn find_target_op(&self, name: &str) -> Option<u16> {
        // A binary search would touch a dozen cold pages.
        let places = (Self::hash(name)..).map(|place| self.by_name[place % self.by_name.len()]);
        places.take_while(|&op| op != Self::FREE).find(|&op| self.text(self.target_ops[usize::from(op)].name) == name)
    }

    pub(crate) const FREE: u16 = u16::MAX;

    pub(crate) fn hash(name: &str) -> usize {
        name.bytes().fold(0u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)) as usize >> 8
    }

    /// The parameters and the results.
    pub fn signature(&self, op: u16) -> (&'static [Param], &'static [Param]) {
        let op = &self.target_ops[op as usize];
        self.params[op.signature as usize..][..op.params as usize + op.results as usize].split_at(op.params as usize)
    }

    pub fn cases_of(&self, domain: u8) -> impl Iterator<Item = &'static Case> + use<> {
        self.cases.iter().filter(move |case| case.domain == domain)
    }

    /// The set of the features for which `holds` is true.
    pub fn feature_set(&self, holds: impl Fn(&str) -> bool) -> u64 {
        self.features.iter().enumerate().map(|(bit, &name)| u64::from(holds(self.text(name))) << bit).sum()
    }

    pub fn feature_names(&self, set: u64) -> impl Iterator<Item = &'static str> + '_ {
        self.features.iter().enumerate().filter(move |(bit, _)| set >> bit & 1 != 0).map(|(_, &name)| self.text(name))
    }
}
