//! The instruction templates of the pattern files, each cut into pieces when it is first used.
//!
//! | Directive | Stands for |
//! | --- | --- |
//! | `$0`, `$1` | an operand, as an immediate if PTX has one for it |
//! | `$0..2`, `$1..` | a run of operands, in registers |
//! | `$case2` | an immediate that has a domain: the text of its case, or else its value |
//! | `$case2?$3..4` | a comma and the second operand, unless the first is zero |
//! | `$d`, `$d1`, `$results` | the results (in braces if several), one result, the results without braces |
//! | `$ftz`, `$rn` | `.ftz` if the function flushes subnormals of that type; `.rn` if the node may not be contracted |
//! | `$space`, `$width` | the state space in the node's immediate; the width of the first operand |
//! | `$cta_space` | the same space, for an instruction that takes `.shared::cta` and not `.shared` |
//! | `$access`, `$type` | a memory access's ordering, scope and space; its vector length and element type |
//! | `$address`, `$values` | the first two operands as base and offset; the others, in braces if several |
//! | `$fence `, `$acquire` | the fences that an access needs before it, and a load after it |
//! | `$symbol`, `$bytes` | the name that the node stands for; a `prmt` selector from the last two operands |
//! | `$unterminated` | the end of a template that takes no semicolon |
//!
//! The pattern compiler turns the names of a declaration's parameters into the first three forms. The directives for
//! branches, calls, fences and inline assembly stand for whole statements.

use super::instruction::number;
use super::text::Short;
use crate::hooks::TABLE;
use std::ops::{Index, Range};

#[derive(Clone, Copy, Debug)]
pub enum Directive {
    Nothing,
    /// The result and the operands, which end a template that has no space.
    Listed,
    Source(u8),
    Sources(u8, Option<u8>),
    Case(u8),
    /// The places of the flag and of the operand.
    Optional(u8, u8),
    Unterminated,
    Result(u8),
    Results {
        in_braces: bool,
    },
    Flush,
    Round,
    Space,
    CtaSpace,
    Width,
    Access,
    AccessType,
    Address,
    Values,
    LeadingFence,
    TrailingFence,
    Name,
    Bytes,
    Whole(Statement),
}

/// What writes whole lines, or nothing.
#[derive(Clone, Copy, Debug)]
pub enum Statement {
    Fence,
    Jump,
    Branch,
    JumpTable,
    OpenCall,
    Call,
    CloseCall,
    Asm,
}

/// A piece is some text and the directive after it.
#[derive(Default)]
pub struct Templates {
    pieces: Vec<(Short, Directive)>,
    /// By opcode: where its pieces start and end. It is empty until they are cut.
    spans: Vec<[u16; 2]>,
}

impl Index<usize> for Templates {
    type Output = (Short, Directive);

    #[inline]
    fn index(&self, index: usize) -> &Self::Output {
        &self.pieces[index]
    }
}

impl Templates {
    #[inline]
    pub fn pieces_of(&mut self, opcode: u16) -> Range<usize> {
        let [start, end] = match self.spans.get(usize::from(opcode)) {
            Some(&span) if span[1] != 0 => span,
            _ => self.cut(opcode.into()),
        };
        start.into()..end.into()
    }

    /// A template is one indented line, unless it is a whole statement's directive.
    #[cold]
    fn cut(&mut self, opcode: usize) -> [u16; 2] {
        let (template, start) = (TABLE.text(TABLE.opcodes[opcode]).as_bytes(), self.pieces.len());
        if self.spans.is_empty() {
            self.spans = vec![[0; 2]; TABLE.opcodes.len()];
            self.pieces.reserve(128);
        }
        if let Some((directive @ Directive::Whole(_), [])) = template.strip_prefix(b"$").map(parse) {
            self.pieces.push((Short::new(b""), directive));
            self.spans[opcode] = [start as u16, start as u16 + 1];
            return self.spans[opcode];
        }
        let line = [b"\t", template].concat();
        let (mut rest, mut has_space) = (&line[..], false);
        while !rest.is_empty() {
            let length = rest.iter().take(Short::CAPACITY).take_while(|&&byte| byte != b'$').count();
            let text = &rest[..length];
            let (directive, after) =
                rest[length..].strip_prefix(b"$").map_or((Directive::Nothing, &rest[length..]), parse);
            self.pieces.push((Short::new(text), directive));
            (has_space, rest) = (has_space || text.contains(&b' '), after);
        }
        match self.pieces[start..].last_mut() {
            _ if has_space => {}
            Some((_, last @ Directive::Nothing)) => *last = Directive::Listed,
            _ => self.pieces.push((Short::new(b""), Directive::Listed)),
        }
        self.spans[opcode] = [start as u16, self.pieces.len() as u16];
        self.spans[opcode]
    }
}

/// The directive at the start of `text`, and what follows it.
fn parse(text: &[u8]) -> (Directive, &[u8]) {
    use Directive::*;
    let (name, rest) =
        text.split_at(text.iter().take_while(|&&byte| byte.is_ascii_lowercase() || byte == b'_').count());
    let (index, rest) = number(rest);
    let directive = match (name, index) {
        (b"", Some(first)) => match rest.strip_prefix(b"..").map(number) {
            Some((end, rest)) => return (Sources(first as u8, end.map(|end| end as u8)), rest),
            None => Source(first as u8),
        },
        (b"case", Some(flag)) => match rest.strip_prefix(b"?$").map(parse) {
            Some((Sources(operand, _), rest)) => return (Optional(flag as u8, operand), rest),
            _ => Case(flag as u8),
        },
        (b"unterminated", _) => Unterminated,
        (b"d", Some(index)) => Result(index as u8),
        (b"d" | b"results", _) => Results { in_braces: name == b"d" },
        (b"ftz", _) => Flush,
        (b"rn", _) => Round,
        (b"space", _) => Space,
        (b"cta_space", _) => CtaSpace,
        (b"width", _) => Width,
        (b"access", _) => Access,
        (b"type", _) => AccessType,
        (b"address", _) => Address,
        (b"values", _) => Values,
        (b"fence", _) => return (LeadingFence, &rest[1..]),
        (b"acquire", _) => TrailingFence,
        (b"whole_fence", _) => Whole(Statement::Fence),
        (b"symbol", _) => Name,
        (b"bytes", _) => Bytes,
        (b"jump", _) => Whole(Statement::Jump),
        (b"branch", _) => Whole(Statement::Branch),
        (b"jump_table", _) => Whole(Statement::JumpTable),
        (b"open_call", _) => Whole(Statement::OpenCall),
        (b"call", _) => Whole(Statement::Call),
        (b"close_call", _) => Whole(Statement::CloseCall),
        (b"asm", _) => Whole(Statement::Asm),
        _ => unreachable!("unknown directive in `{}`", String::from_utf8_lossy(text)),
    };
    (directive, rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_template_is_understood_and_all_fit_the_table() {
        let mut templates = Templates::default();
        assert!((0..TABLE.opcodes.len()).all(|opcode| !templates.pieces_of(opcode as u16).is_empty()));
        assert!(u16::try_from(templates.pieces.len()).is_ok());
    }
}
