//! Makes the commuted forms of each rule, ranks the rules of each root, and rejects those that can never match.

use super::Result;
use super::check::{CheckedRule, Head, Pattern};
use crate::{Table, Vt, VtSet};
use std::collections::BTreeMap;

/// One way round of a rule.
#[derive(Clone, Debug)]
pub struct Variant<'a> {
    pub rule: &'a CheckedRule<'a>,
    pub pattern: Pattern<'a>,
}

/// The variants for each root of the table, best first: by priority, then size, then place in the files.
pub fn order<'a>(rules: &'a [CheckedRule<'a>]) -> Result<BTreeMap<usize, Vec<Variant<'a>>>> {
    let mut ranked: Vec<_> = rules.iter().collect();
    ranked.sort_by_key(|rule| std::cmp::Reverse((rule.priority, rule.pattern.size(), rule.features.count_ones())));
    let mut roots = BTreeMap::<_, Vec<Variant>>::new();
    for rule in ranked {
        let (mut reachable, mut hidden_by) = (false, rule.pattern.at);
        for pattern in rule.pattern.commuted() {
            for (root, vt) in pattern.roots() {
                let better = roots.entry(root).or_default();
                let mut pattern = pattern.clone();
                pattern.types = vt.map_or(pattern.types, |vt| VtSet::of(&[vt]));
                match better.iter().find(|other| other.hides(rule, &pattern)) {
                    Some(other) => hidden_by = other.pattern.at,
                    None => {
                        reachable = true;
                        better.push(Variant { rule, pattern });
                    }
                }
            }
        }
        if !reachable {
            return rule
                .pattern
                .at
                .error(format_args!("this rule is unreachable: the one at {hidden_by} always matches first"));
        }
    }
    Ok(roots)
}

impl Variant<'_> {
    fn hides(&self, rule: &CheckedRule, pattern: &Pattern) -> bool {
        self.rule.features & !rule.features == 0 && !self.pattern.repeats_a_variable() && self.pattern.covers(pattern)
    }
}

impl<'a> Pattern<'a> {
    fn size(&self) -> usize {
        usize::from(self.head != Head::Any)
            + self.predicates.len()
            + self.operands.iter().map(Self::size).sum::<usize>()
    }

    fn roots(&self) -> Vec<(usize, Option<Vt>)> {
        match self.head {
            Head::Generic(op) => self.types.iter().map(|vt| (Table::generic_root(op, vt), Some(vt))).collect(),
            Head::Target(op) => vec![(Table::target_root(op), None)],
            _ => Vec::new(),
        }
    }

    /// This pattern with every choice of order for its commutative operations.
    fn commuted(&self) -> Vec<Self> {
        let mut forms = vec![self.clone()];
        for (index, operand) in self.operands.iter().enumerate() {
            let choices = operand.commuted();
            let with = |form: &Self, choice: &Self| {
                let mut form = form.clone();
                form.operands[index] = choice.clone();
                form
            };
            forms = forms.iter().flat_map(|form| choices.iter().map(move |choice| with(form, choice))).collect();
        }
        if self.signature.as_ref().is_some_and(|signature| signature.commutative) && self.operands.len() >= 2 {
            for index in 0..forms.len() {
                forms.push(forms[index].clone());
                forms.last_mut().into_iter().for_each(|form| form.operands.swap(0, 1));
            }
        }
        forms
    }

    /// Whether this matches every node that `other` matches.
    fn covers(&self, other: &Self) -> bool {
        let as_general = other.types.and(self.types) == other.types
            && self.predicates.iter().all(|predicate| other.predicates.contains(predicate));
        let operands_fit = if self.rest.is_some() {
            self.operands.len() <= other.operands.len()
        } else {
            self.operands.len() == other.operands.len() && other.rest.is_none()
        };
        let same_shape = self.head == other.head
            && (self.shared || !other.shared)
            && operands_fit
            && self.operands.iter().zip(&other.operands).all(|(mine, theirs)| mine.covers(theirs));
        as_general && (self.head == Head::Any || same_shape)
    }

    pub fn repeats_a_variable(&self) -> bool {
        let (mut pending, mut seen) = (vec![self], Vec::new());
        while let Some(pattern) = pending.pop() {
            if pattern.binding.as_ref().is_some_and(|name| seen.contains(&name)) {
                return true;
            }
            seen.extend(&pattern.binding);
            pending.extend(&pattern.operands);
        }
        false
    }
}
