//! Tells apart the accesses of one block to shared memory, by variable and by alias scope.

use super::FunctionTranslator;
use crate::Alias;
use smallvec::SmallVec;
use std::sync::Arc;
use warplow_ir::{self as ir, AliasScope, Flags, GlobalId, Type, Value};

/// The low bits of an [`Alias`] stand for variables, and the rest for scopes.
const VARIABLE_BITS: usize = 6;
const SCOPE_BITS: usize = u16::BITS as usize - VARIABLE_BITS;
/// How many additions an address is followed through.
const MOST_OFFSETS: usize = 16;

/// What the bits stand for in the block at hand. Whatever comes when they have run out may overlap anything.
#[derive(Default)]
pub(super) struct AliasBits {
    variables: SmallVec<[GlobalId; VARIABLE_BITS]>,
    /// Each is all the scopes of one domain that some access is in.
    scopes: Vec<Vec<AliasScope>>,
    /// For the whole function: the scopes that every copy into shared memory is in, if they are all in the same.
    of_copies: Option<Arc<[AliasScope]>>,
}

impl FunctionTranslator<'_, '_> {
    /// A copy is an intrinsic that takes a pointer to shared memory and has no result.
    pub(super) fn find_scopes_of_copies(&mut self) {
        let body = self.body;
        let is_copy = |&&call: &&Value| {
            matches!(body.values[call].op, ir::Op::TargetIntrinsic(_))
                && body.values[call].ty == Type::VOID
                && body.values.operands(call).iter().any(|&arg| self.ty(arg).address_space() == Some(ir::SHARED_SPACE))
        };
        let trusted = if body.promises.is_empty() || body.declares_scopes { &[] } else { &body.code[..] };
        let mut all = trusted.iter().filter(is_copy).map(|call| body.promises.get(call).map(|scopes| &scopes.within));
        let common = all.next().flatten().filter(|&first| all.all(|other| other == Some(first))).cloned();
        self.tables.alias_bits.of_copies = common;
    }

    /// The flag, if a read of shared memory excludes those scopes.
    pub(super) fn apart_from_copies(&self, read: Value) -> Flags {
        let is_apart = self
            .tables
            .alias_bits
            .of_copies
            .as_ref()
            .is_some_and(|within| self.body.promises.get(&read).is_some_and(|promises| promises.excludes(within)));
        if is_apart { Flags::APART_FROM_COPIES } else { Flags::empty() }
    }

    pub(super) fn share_out_alias_bits(&mut self) {
        let (bits, body) = (&mut self.tables.alias_bits, self.body);
        bits.variables.clear();
        bits.scopes.clear();
        if body.promises.is_empty() {
            return;
        }
        let scoped = body.insts(self.block).iter().filter_map(|value| body.promises.get(value));
        for of_domain in scoped.flat_map(|scopes| scopes.within.chunk_by(|a, b| a.domain == b.domain)) {
            if bits.scopes.len() < SCOPE_BITS && !bits.scopes.iter().any(|known| known == of_domain) {
                bits.scopes.push(of_domain.to_vec());
            }
        }
    }

    pub(super) fn alias(&mut self, access: Value, pointer: Value) -> Alias {
        if self.ty(pointer).address_space() != Some(ir::SHARED_SPACE) {
            return Alias::default();
        }
        let own = self.variable_bit(pointer).map_or(0, |bit| 1 << bit);
        let mut alias = Alias { own, apart: if own == 0 { 0 } else { ((1 << VARIABLE_BITS) - 1) ^ own } };
        if let Some(scopes) = self.body.promises.get(&access) {
            for (bit, set) in (VARIABLE_BITS..).zip(&self.tables.alias_bits.scopes) {
                let is_within = scopes.within.chunk_by(|a, b| a.domain == b.domain).any(|own| own == set);
                alias.own |= u16::from(is_within) << bit;
                alias.apart |= u16::from(scopes.excludes(set)) << bit;
            }
        }
        alias
    }

    fn variable_bit(&mut self, pointer: Value) -> Option<usize> {
        let values = &self.body.values;
        let base_of = |&sum: &Value| matches!(values[sum].op, ir::Op::PtrAdd { .. }).then(|| values.operands(sum)[0]);
        let root = std::iter::successors(Some(pointer), base_of).take(MOST_OFFSETS).last()?;
        let ir::Op::Global(id) = values[root].op else { return None };
        // Dynamic arrays all start at one address, and a variable with a given address may lie over another.
        let (module, known) = (self.b.module, &mut self.tables.alias_bits.variables);
        let variable = module.globals[id].as_variable()?;
        if variable.initializer.is_none() || variable.address.is_some() || module.types.size(variable.ty) == 0 {
            return None;
        }
        if !known.contains(&id) && known.len() < VARIABLE_BITS {
            known.push(id);
        }
        known.iter().position(|&other| other == id)
    }
}
