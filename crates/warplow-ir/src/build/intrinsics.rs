//! Calls of `llvm.*` functions, from the spellings of every LLVM to one form.

use super::Builder;
use super::upgrades::{self, Upgrade};
use crate::{Align, CastOp, Effects, Error, Flags, Intrinsic, MemOp, Op, ParamAttrs, Pos, Reduction, Result};
use crate::{TargetIntrinsic, TargetIntrinsicId, Type, Value};

#[derive(Clone, Copy)]
pub enum Meaning {
    Generic(Intrinsic),
    Target(TargetIntrinsicId),
    /// With how many arguments it has when an alignment is among them, and which that is.
    Masked(fn(Align) -> Intrinsic, usize, usize),
    Memory(MemOp),
    /// Nothing to a back end. A result is undefined.
    Hint,
    Marker(Intrinsic),
    ScopeDeclaration,
    FirstOperand,
    Constant(u64),
    ObjectSize,
    Trap,
    FromHalfBits,
    ToHalfBits,
    Upgrade(Upgrade),
}

pub struct IntrinsicCall<'p> {
    pub result: Type,
    /// Where the arguments start on the stack.
    pub base: usize,
    pub params: &'p [ParamAttrs],
    pub flags: Flags,
    pub pos: Pos,
}

/// The name without `llvm.` and without the types that follow it.
fn stem(name: &str) -> &str {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let starts_types = |suffix: &str| {
        matches!(suffix.as_bytes(), [b'i' | b'f' | b'v' | b'p' | b'a', b'0'..=b'9', ..])
            || ["bf16", "sl_", "s_", "float", "double", "half"].iter().any(|start| suffix.starts_with(start))
    };
    let end = name.match_indices('.').map(|dot| dot.0).find(|&dot| starts_types(&name[dot + 1..]));
    &name[..end.unwrap_or(name.len())]
}

fn generic_meaning(name: &str) -> Option<Meaning> {
    if let Some(name) = name.strip_prefix("llvm.nvvm.") {
        return upgrades::nvidia(name);
    }
    if let Some(name) = name.strip_prefix("llvm.amdgcn.") {
        return upgrades::amd(name);
    }
    // LLVM 9 to 11 had a `v2` in the names of the ordered reductions.
    let name = name.replace("reduce.v2.", "reduce.");
    let stem = stem(&name);
    let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
    if let Some(reduction) = stem.strip_prefix("vector.reduce.") {
        let reduction = Reduction::named(reduction.as_bytes())?;
        return Some(Meaning::Generic(Intrinsic::Reduce(reduction)));
    }
    Some(match stem {
        "memcpy" | "memcpy.inline" => Meaning::Memory(MemOp::Copy),
        "memmove" => Meaning::Memory(MemOp::Move),
        "memset" | "memset.inline" => Meaning::Memory(MemOp::Set),
        "masked.load" => Meaning::Masked(Intrinsic::MaskedLoad, 4, 1),
        "masked.gather" => Meaning::Masked(Intrinsic::MaskedGather, 4, 1),
        "masked.expandload" => Meaning::Masked(Intrinsic::MaskedExpandLoad, usize::MAX, 1),
        "masked.store" => Meaning::Masked(Intrinsic::MaskedStore, 4, 2),
        "masked.scatter" => Meaning::Masked(Intrinsic::MaskedScatter, 4, 2),
        "masked.compressstore" => Meaning::Masked(Intrinsic::MaskedCompressStore, usize::MAX, 2),
        "rint" | "nearbyint" => Meaning::Generic(Intrinsic::RoundEven),
        "llround" => Meaning::Generic(Intrinsic::LRound),
        "llrint" => Meaning::Generic(Intrinsic::LRint),
        "ubsantrap" => Meaning::Trap,
        "convert.from.fp16" => Meaning::FromHalfBits,
        "convert.to.fp16" => Meaning::ToHalfBits,
        "assume" => Meaning::Marker(Intrinsic::Assume),
        "lifetime.start" => Meaning::Marker(Intrinsic::LifetimeStart),
        "lifetime.end"
        | "invariant.start"
        | "invariant.end"
        | "dbg.declare"
        | "dbg.value"
        | "dbg.label"
        | "dbg.assign"
        | "dbg.addr"
        | "donothing"
        | "sideeffect"
        | "prefetch"
        | "va_end"
        | "var.annotation"
        | "codeview.annotation"
        | "pseudoprobe"
        | "fake.use"
        | "convergence.entry"
        | "convergence.anchor" => Meaning::Hint,
        "noalias.scope.decl" => Meaning::ScopeDeclaration,
        "expect"
        | "expect.with.probability"
        | "ssa.copy"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "invariant.group.barrier"
        | "annotation"
        | "ptr.annotation"
        | "threadlocal.address" => Meaning::FirstOperand,
        "is.constant" => Meaning::Constant(0),
        "allow.runtime.check" | "allow.ubsan.check" | "widenable.condition" => Meaning::Constant(1),
        "objectsize" => Meaning::ObjectSize,
        _ => Meaning::Generic(Intrinsic::named(stem)?),
    })
}

/// A string that an intrinsic takes as metadata. No code is made for any rounding but the default.
pub fn check_string_argument(text: &[u8], pos: Pos) -> Result<()> {
    match text.strip_prefix(b"round.") {
        None | Some(b"tonearest" | b"dynamic") => Ok(()),
        Some(_) => Err(Error::at(pos, format!("the rounding mode `{}` is not supported", text.escape_ascii()))),
    }
}

impl Builder {
    /// Readers ask once for each name.
    pub fn intrinsic_named(&mut self, name: &str, pos: Pos) -> Meaning {
        generic_meaning(name).unwrap_or_else(|| Meaning::Target(self.target_intrinsic(name, pos)))
    }

    pub(super) fn target_intrinsic(&mut self, name: &str, pos: Pos) -> TargetIntrinsicId {
        let new =
            || self.module.target_intrinsics.push(TargetIntrinsic { name: name.into(), effects: Effects::Any, pos });
        *self.target_intrinsics.entry(name.into()).or_insert_with(new)
    }

    pub fn intrinsic_call(&mut self, meaning: Meaning, call: IntrinsicCall) -> Result<Option<Value>> {
        let IntrinsicCall { result, base, params, mut flags, pos } = call;
        let malformed = || Error::at(pos, "this call does not fit the signature of its intrinsic");
        let count = self.stack.len() - base;
        let argument = |this: &Self, index: usize| this.stack.get(base + index).copied().ok_or_else(malformed);
        let immediate = |this: &Self, index| this.body.values.as_bits(argument(this, index)?).ok_or_else(malformed);
        let alignment = |index: usize| params.get(index).and_then(|param| param.align);
        let small_integer = !result.is_vector() && result.int_bits().is_some_and(|bits| bits <= 64);

        let op = match meaning {
            Meaning::Generic(intrinsic) => Op::Intrinsic(intrinsic),
            Meaning::Target(id) => Op::TargetIntrinsic(id),
            Meaning::Trap => {
                self.stack.truncate(base);
                Op::Intrinsic(Intrinsic::Trap)
            }
            Meaning::Masked(intrinsic, old_count, index) if count == old_count => {
                let bytes = immediate(self, index)?;
                self.stack.remove(base + index);
                Op::Intrinsic(intrinsic(Align::from_log2(bytes.max(1).trailing_zeros())))
            }
            Meaning::Masked(intrinsic, _, index) => Op::Intrinsic(intrinsic(alignment(index - 1).unwrap_or_default())),
            Meaning::Memory(op) if count == 4 || count == 5 => {
                // Before LLVM 7, the alignment of both pointers was the fourth argument.
                let shared = if count == 5 { immediate(self, 3)?.max(1).trailing_zeros() } else { 0 };
                let [dest_align, source_align] = [0, 1].map(|at| alignment(at).unwrap_or(Align::from_log2(shared)));
                flags.set(Flags::VOLATILE, immediate(self, count - 1)? != 0);
                self.stack.truncate(base + 3);
                Op::MemOp { op, dest_align, source_align }
            }
            _ => {
                let value = match meaning {
                    Meaning::Marker(marker) if self.keeps_promises && result == Type::VOID => {
                        self.emit_marker(marker, base, pos);
                        None
                    }
                    Meaning::Hint | Meaning::Marker(_) => (result != Type::VOID).then(|| self.undef(result)),
                    Meaning::ScopeDeclaration => {
                        self.body.declares_scopes = true;
                        (result != Type::VOID).then(|| self.undef(result))
                    }
                    Meaning::FirstOperand if self.type_of(argument(self, 0)?) == result => {
                        Some(self.same_value(argument(self, 0)?, pos))
                    }
                    Meaning::Constant(bits) if small_integer => Some(self.bits(result, bits)),
                    Meaning::ObjectSize if small_integer => {
                        let wants_minimum = immediate(self, 1)? != 0;
                        Some(self.bits(result, if wants_minimum { 0 } else { u64::MAX }))
                    }
                    Meaning::FromHalfBits => {
                        let half = self.emit(Op::Cast(CastOp::Bitcast), Type::HALF, [argument(self, 0)?], flags, pos);
                        Some(self.emit(Op::Cast(CastOp::FpExt), result, [half], flags, pos))
                    }
                    Meaning::ToHalfBits => {
                        let half = self.emit(Op::Cast(CastOp::FpTrunc), Type::HALF, [argument(self, 0)?], flags, pos);
                        Some(self.emit(Op::Cast(CastOp::Bitcast), result, [half], flags, pos))
                    }
                    Meaning::Upgrade(upgrade) => {
                        let value = self.upgrade(upgrade, &call).filter(|&value| self.type_of(value) == result);
                        Some(value.ok_or_else(malformed)?)
                    }
                    _ => return Err(malformed()),
                };
                self.stack.truncate(base);
                return Ok(value);
            }
        };
        Ok(Some(self.emit_stacked(op, result, base, flags, pos)))
    }
}
