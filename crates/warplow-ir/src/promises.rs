//! What the front end promises of one instruction: its alias scopes, the type that it accesses, and its range.
//!
//! The back ends want only the scopes of accesses to shared memory. The rest is read
//! [for the optimiser](crate::Reading::keeps_promises).

use crate::Value;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// Both vendors give it this number.
pub const SHARED_SPACE: u32 = 3;

/// A scope and its domain, by the numbers of their nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AliasScope {
    pub domain: u64,
    pub scope: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Promises {
    /// `!alias.scope`, sorted.
    pub within: Arc<[AliasScope]>,
    /// `!noalias`, sorted.
    pub excluded: Arc<[AliasScope]>,
    /// `!tbaa`: the names of the types from the root down to the one accessed.
    pub type_path: Arc<[String]>,
    /// `!range` or `range`: the first value and the one after the last, which may wrap. Any other result is poison.
    pub range: Option<[u64; 2]>,
}

impl Promises {
    /// Whether, in some domain, this excludes all the scopes that another access is `within`.
    pub fn excludes(&self, within: &[AliasScope]) -> bool {
        let is_excluded = |set: &[AliasScope]| set.iter().all(|scope| self.excluded.binary_search(scope).is_ok());
        within.chunk_by(|a, b| a.domain == b.domain).any(is_excluded)
    }

    /// Whether neither access can read what the other has written.
    pub fn has_other_type_than(&self, other: &Self) -> bool {
        let mut pairs = self.type_path.iter().zip(&*other.type_path);
        pairs.next().is_some_and(|(root, other)| root == other) && pairs.any(|(own, other)| own != other)
    }

    pub fn without_scopes(&self) -> Self {
        Self { within: Arc::default(), excluded: Arc::default(), ..self.clone() }
    }
}

/// Most instructions have no entry.
pub type PromiseTable = FxHashMap<Value, Promises>;
