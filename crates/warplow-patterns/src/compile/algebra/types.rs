//! The types at which an algebraic rule applies, and their inference.

use crate::op::T;
use crate::{Op, Vt, VtSet};

/// The two forms of code. They type some operations differently, and only the IR has poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Ir,
    Dag,
}

/// A set of types: those of the DAG, and three kinds that only the IR has. There, a vector of floats counts as a pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types(pub u32);

impl Types {
    /// The integers of under 64 bits that are no [`Vt`].
    pub const ODD: Self = Self(1 << 16);
    pub const POINTER: Self = Self(1 << 17);
    pub const OTHER: Self = Self(1 << 18);
    pub const ALL: Self = Self::from_set(VtSet::VALUE).or(Self::ODD).or(Self::POINTER).or(Self::OTHER);
    pub const FLOAT: Self = Self::from_set(VtSet::FLOAT);
    /// The scalar integers of up to 64 bits.
    pub const INT: Self = Self::from_set(VtSet::INT).or(Self::of(Vt::I1)).or(Self::ODD);
    /// Those whose constants rules can read and make.
    pub const CONSTANT: Self = Self(Self::ALL.0 & !Self::OTHER.0 & !Self::of(Vt::I128).0);

    pub const fn of(vt: Vt) -> Self {
        Self(1 << vt as u32)
    }

    pub const fn from_set(set: VtSet) -> Self {
        Self(set.0 as u32)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Those that the DAG has.
    pub fn value_types(self) -> impl Iterator<Item = Vt> {
        VtSet(self.0 as u16).iter()
    }

    /// The type, if it holds just one.
    pub fn only(self) -> Option<Vt> {
        self.value_types().find(|&vt| self == Self::of(vt))
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "int" => Some(Self::INT),
            "ptr" => Some(Self::POINTER),
            _ => Vt::ALL.into_iter().find(|vt| vt.name() == name).map(Self::of),
        }
    }
}

/// Classes of values that have one type, as a union-find forest.
#[derive(Clone, Debug, Default)]
pub(super) struct Classes {
    parents: Vec<usize>,
    types: Vec<Types>,
}

impl Classes {
    pub fn add(&mut self, types: Types) -> usize {
        self.parents.push(self.types.len());
        self.types.push(types);
        self.types.len() - 1
    }

    /// The first member of a class stands for it.
    pub fn find(&self, class: usize) -> usize {
        if self.parents[class] == class { class } else { self.find(self.parents[class]) }
    }

    pub fn types(&self, class: usize) -> Types {
        self.types[self.find(class)]
    }

    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn narrow(&mut self, class: usize, types: Types) {
        let class = self.find(class);
        self.types[class].0 &= types.0;
    }

    pub fn unite(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.narrow(a.min(b), self.types[a.max(b)]);
        self.parents[a.max(b)] = a.min(b);
    }

    /// Applies an operation's signature. No rule is for pairs of integers.
    pub fn constrain(&mut self, op: Op, level: Level, result: usize, operands: &[usize]) {
        let signature = op.signature();
        let allowed = |set: VtSet| match level {
            _ if set == VtSet::VALUE => Types::ALL,
            Level::Dag => Types(Types::from_set(set).0 & !Types::of(Vt::V2I16).0),
            Level::Ir if !set.contains(Vt::I32) => Types::from_set(set),
            Level::Ir => Types::INT,
        };
        let variable = self.add(allowed(signature.variable));
        for (&class, &set) in operands.iter().zip(&signature.params).chain([(&result, &signature.result)]) {
            // In the IR, a shift's amount and a count of bits have the type of the value.
            if set == T || (level == Level::Ir && set == VtSet::of(&[Vt::I32])) {
                self.unite(class, variable);
            } else {
                self.narrow(class, allowed(set));
            }
        }
    }

    /// Lets a comparison's operands be pointers, which only a rule that says so is for.
    pub fn is_pointer(&self, class: usize) -> bool {
        self.types(class) == Types::POINTER
    }
}
