//! Calls of functions, intrinsics and inline assembly.

use super::Reader;
use super::attributes::{AttributeList, Site};
use super::cursor::{Name, to_string, unescape_into};
use crate::build::attributes::Facts;
use crate::build::check_bundle;
use crate::build::intrinsics::{IntrinsicCall, Meaning};
use crate::build::metadata::names_register;
use crate::{CallSite, Compound, Effects, Error, Flags, InlineAsm, Op, ParamAttrs, Pos, Result, Span, Type, Value};
use smallvec::SmallVec;

pub(super) struct NamedIntrinsic {
    meaning: Meaning,
    /// The signature and position of its first call.
    first_call: (Type, Pos),
}

enum Callee<'a> {
    Intrinsic(&'a [u8]),
    Asm(InlineAsm),
    Value(Value),
}

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, tail: Flags, pos: Pos) -> Result<Option<Value>> {
        let flags = self.flags();
        let (mut result_attrs, mut space) = (ParamAttrs::default(), 0);
        if !matches!(self.text.rest(), [b'i', b'0'..=b'9', ..] | [b'v', b'o', ..] | [b'f', b'l', ..]) {
            let convention = self.convention()?;
            self.ir.check_call_convention(convention, pos)?;
            result_attrs = self.param_attributes()?;
            space = self.address_space()?.unwrap_or(0);
        }
        let written = self.ty()?;
        let result = self.ir.module.types.signature(written).map_or(written, |signature| signature.0);
        let range = self.check_range(result)?;
        let mut attributes = AttributeList::default();
        let callee = self.callee(space, &mut attributes)?;

        let base = self.ir.stack.len();
        let mut params = SmallVec::<[ParamAttrs; 8]>::new();
        let mut register = None;
        self.text.expect(b'(')?;
        self.list(b')', |this| {
            if this.ellipsis()? {
                return Err(Error::at(pos, "forwarding variadic arguments is not supported"));
            }
            let ty = this.ty()?;
            let attrs = this.param_attributes()?;
            this.check_range(ty)?;
            if !matches!(callee, Callee::Asm(_)) {
                params.push(attrs);
            }
            let argument = match callee {
                _ if ty != Type::METADATA => this.value(ty)?,
                Callee::Intrinsic(name) if names_register(name) => {
                    register = Some(this.node()?);
                    this.ir.undef(ty)
                }
                _ => this.metadata_operand()?,
            };
            this.ir.stack.push(argument);
            Ok(())
        })?;
        if matches!(self.text.peek(), b'#' | b'"' | b'a'..=b'z') {
            self.function_attributes(&mut attributes, false)?;
        }
        if self.text.peek() == b'[' {
            self.operand_bundles(matches!(callee, Callee::Intrinsic(b"llvm.assume")))?;
        }

        match callee {
            Callee::Intrinsic(name) => {
                let meaning = match self.intrinsics.get(name) {
                    Some(known) => known.meaning,
                    None => {
                        let first_call = (self.call_signature(written, result, base, pos)?, pos);
                        let meaning = self.ir.intrinsic_named(&to_string(name), pos);
                        self.intrinsics.entry(name).or_insert(NamedIntrinsic { meaning, first_call }).meaning
                    }
                };
                let call =
                    self.ir.intrinsic_call(meaning, IntrinsicCall { result, base, params: &params, flags, pos })?;
                if let Some((call, node)) = call.zip(register) {
                    self.note_register(call, node);
                }
                self.ir.promise_range(call, range, pos);
                Ok(call)
            }
            Callee::Asm(asm) => {
                let id = self.ir.body.asms.push(asm);
                let value = self.ir.emit_stacked(Op::Asm(id), result, base, flags, pos);
                self.attributes.note_site(self.bodies.len(), Site::Asm(id, value), &attributes);
                Ok(Some(value))
            }
            Callee::Value(callee) => {
                let signature = self.call_signature(written, result, base, pos)?;
                let (params, effects) = (params.into_vec(), Effects::Any);
                let site = CallSite { signature, result: result_attrs, params, effects, no_return: false };
                let (id, call) = self.ir.call(site, callee, base, flags | tail, pos);
                self.attributes.note_site(self.bodies.len(), Site::Call(id, call), &attributes);
                self.ir.promise_range(Some(call), range, pos);
                Ok(Some(call))
            }
        }
    }

    fn operand_bundles(&mut self, are_assumptions: bool) -> Result<()> {
        if are_assumptions {
            return self.text.skip_brackets();
        }
        self.text.expect(b'[')?;
        self.list(b']', |this| {
            let pos = this.text.pos();
            check_bundle(this.text.string()?, pos)?;
            this.text.skip_brackets()
        })
    }

    /// A call may write its whole signature, or only its result.
    fn call_signature(&mut self, written: Type, result: Type, base: usize, pos: Pos) -> Result<Type> {
        if written != result {
            return Ok(written);
        }
        let params = self.ir.stack[base..].iter().map(|&argument| self.ir.type_of(argument)).collect();
        self.ir.intern(Compound::Function { result, params, variadic: false }, pos)
    }

    /// An intrinsic need not be declared, but one that is must be called as it is declared.
    pub(super) fn check_intrinsic_declarations(&self) -> Result<()> {
        for &(name, declared) in &self.symbols.declared_intrinsics {
            match self.intrinsics.get(name).map(|known| known.first_call) {
                Some((called, pos)) if called != declared => {
                    return Err(self.ir.mismatch(pos, "this call", called, declared));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn callee(&mut self, space: u32, attributes: &mut AttributeList) -> Result<Callee<'a>> {
        if let [b'@', b'l', b'l', b'v', b'm', b'.', ..] | [b'@', b'"', b'l', b'l', b'v', b'm', b'.', ..] =
            self.text.rest()
            && let Name::Text(name) = self.text.name()?
        {
            return Ok(Callee::Intrinsic(name));
        }
        if !self.text.eat_word("asm") {
            return self.value(Type::ptr(space)).map(Callee::Value);
        }
        let side_effect = self.text.eat_word("sideeffect");
        let _ = ["alignstack", "inteldialect", "unwind"].map(|word| self.text.eat_word(word));
        let template = self.pooled_string()?;
        self.text.expect(b',')?;
        let constraints = self.pooled_string()?;
        attributes.facts |= Facts::of_asm(side_effect, &self.ir.body.values.bytes[constraints.range()]);
        Ok(Callee::Asm(InlineAsm { template, constraints, effects: Effects::Any }))
    }

    fn pooled_string(&mut self) -> Result<Span> {
        let bytes = &mut self.ir.body.values.bytes;
        let start = bytes.len();
        unescape_into(self.text.string()?, bytes);
        Ok(Span { start: start as u32, len: (bytes.len() - start) as u32 })
    }
}
