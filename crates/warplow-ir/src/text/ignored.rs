//! Values inside metadata. Most are of no use to a back end, so they are checked against their types and not kept.

use super::Reader;
use crate::{Kind, Result};

impl Reader<'_> {
    /// Checks a node from its `!`.
    pub(super) fn check_node(&mut self) -> Result<()> {
        let (start, kind) = (self.text, self.text.window::<4>(self.text.at()));
        if kind.starts_with(b"!{") {
            self.text.advance(2);
            return self.nested(|this| this.list(b'}', Self::check_operand));
        }
        self.node()?;
        // Of the specialised nodes, only these hold values.
        let field: &[u8] = match &kind {
            b"!DIT" if start.rest().starts_with(b"!DITemplateValue") => b" value: ",
            b"!DID" => b" extraData: ",
            b"!DIA" if start.rest().starts_with(b"!DIArgList(") => {
                self.text.move_to(start.at() + "!DIArgList(".len());
                return self.nested(|this| this.list(b')', Self::check_operand));
            }
            _ => return Ok(()),
        };
        // The field comes after the node's name, in which any text may stand.
        let (end, text) = (self.text, &start.source[start.at()..self.text.at()]);
        let after_name = memchr::memrchr(b'"', text).unwrap_or(0);
        let fields = text[after_name..].split(|&byte| byte == b')' || byte == b';').next().unwrap_or_default();
        if let Some(offset) = fields.windows(field.len()).position(|window| window == field) {
            self.text.move_to(start.at() + after_name + offset + field.len());
            if self.text.peek() != b'!' {
                self.check_operand()?;
            }
            self.text = end;
        }
        Ok(())
    }

    /// Checks `#dbg_value(...)` or one of its kin.
    pub(super) fn check_debug_record(&mut self) -> Result<()> {
        self.text.name()?;
        self.text.expect(b'(')?;
        self.list(b')', Self::check_operand)
    }

    pub(super) fn check_operand(&mut self) -> Result<()> {
        match (self.text.peek(), self.text.peek_second()) {
            (b'!', b'0'..=b'9') => {
                self.node()?;
                let next: [u8; 5] = self.text.window(self.text.at());
                self.hints.has_short_offsets |= next.starts_with(b", i") && next != *b", i64";
                Ok(())
            }
            (b'!', b'"') => self.text.metadata_string().map(drop),
            (b'!', _) => self.check_node(),
            _ if self.text.eat_word("null") => Ok(()),
            _ => self.check_typed_value(),
        }
    }

    fn check_typed_value(&mut self) -> Result<()> {
        let ty = self.ty()?;
        if self.text.peek() == b'%' && !self.ir.in_constant {
            return self.check_local(ty);
        }
        if self.small_literal(ty)?.is_some() || self.text.eat_word("poison") || self.text.eat_word("undef") {
            return Ok(());
        }
        // An intrinsic is not among the globals.
        if ty.kind() == Kind::Ptr && self.text.rest().starts_with(b"@llvm.") {
            return self.text.name().map(drop);
        }
        let kept = std::mem::take(&mut self.ir.body);
        let checked = self.value(ty).map(drop);
        self.ir.body = kept;
        checked
    }
}
