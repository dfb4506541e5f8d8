//! The templates of inline assembly: text, in which a `$` starts an operand or a special code.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmPiece<'a> {
    Text(&'a [u8]),
    /// `$0` or `${0}`, with outputs before inputs. The modifiers `a`, `c` and `r` change nothing.
    Operand {
        index: usize,
        change: Option<AsmChange>,
    },
    /// `${:uid}`: a number that keeps this statement's labels from another's.
    Uid,
    /// `${:comment}`: what starts a comment.
    Comment,
    /// `${:private}`: what starts the name of a local label.
    Private,
}

/// What a modifier does to an integer constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AsmChange {
    /// `n`
    Negate,
    /// `s`: the shift that makes up a rotation of a word.
    Complement,
}

impl AsmChange {
    pub fn apply(self, value: i64) -> i64 {
        value.wrapping_neg() & if self == Self::Negate { -1 } else { 31 }
    }
}

/// A `$` that stands for nothing. It holds as much of the template as was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AsmTemplateError {
    NoOperand(String),
    Modifier(String),
}

impl fmt::Display for AsmTemplateError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (text, fault) = match self {
            Self::NoOperand(text) => (text, "which names no operand"),
            Self::Modifier(text) => (text, "whose modifier is not supported"),
        };
        write!(f, "inline assembly has `{}`, {fault}", text.escape_debug())
    }
}

/// The pieces of a template that has so many operands. An error is the last item.
#[inline]
pub fn asm_pieces(mut rest: &[u8], operands: usize) -> impl Iterator<Item = Result<AsmPiece<'_>, AsmTemplateError>> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest {
            [] => return None,
            [b'$', b'$', ..] => (Ok(AsmPiece::Text(b"$")), 2),
            [b'$', ..] => reference(rest, operands),
            // Most text stands between two operands.
            [_, b'$', ..] => (Ok(AsmPiece::Text(&rest[..1])), 1),
            [_, _, b'$', ..] => (Ok(AsmPiece::Text(&rest[..2])), 2),
            _ => {
                let length = memchr::memchr(b'$', rest).unwrap_or(rest.len());
                (Ok(AsmPiece::Text(&rest[..length])), length)
            }
        };
        rest = if piece.is_ok() { &rest[length..] } else { &[] };
        Some(piece)
    })
}

/// What the `$` at the start of `text` stands for, and its length.
#[inline]
fn reference(text: &[u8], operands: usize) -> (Result<AsmPiece<'_>, AsmTemplateError>, usize) {
    let count_digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let (inside, length) = match text {
        [_, b'{', braced @ ..] if let Some(end) = memchr::memchr(b'}', braced) => (&braced[..end], end + 3),
        _ => {
            let length = 1 + count_digits(&text[1..]);
            (&text[1..length], length)
        }
    };
    let (digits, modifier) = inside.split_at(count_digits(inside));
    let index = digits.iter().fold(0usize, |n, digit| n.saturating_mul(10).saturating_add(usize::from(digit - b'0')));
    let piece = match (digits, modifier) {
        (b"", b":uid") => Ok(AsmPiece::Uid),
        (b"", b":comment") => Ok(AsmPiece::Comment),
        (b"", b":private") => Ok(AsmPiece::Private),
        // What follows a bare `$` helps to find it.
        (b"", b"") => Err(AsmTemplateError::NoOperand(excerpt(text, 8))),
        _ if digits.is_empty() || index >= operands => Err(AsmTemplateError::NoOperand(excerpt(text, length))),
        (_, b"" | b":a" | b":c" | b":r") => Ok(AsmPiece::Operand { index, change: None }),
        (_, b":n") => Ok(AsmPiece::Operand { index, change: Some(AsmChange::Negate) }),
        (_, b":s") => Ok(AsmPiece::Operand { index, change: Some(AsmChange::Complement) }),
        _ => Err(AsmTemplateError::Modifier(excerpt(text, length))),
    };
    (piece, length)
}

#[cold]
fn excerpt(text: &[u8], length: usize) -> String {
    String::from_utf8_lossy(&text[..length.min(text.len()).min(40)]).into_owned()
}

#[cfg(test)]
mod tests {
    use super::AsmPiece::*;
    use super::*;

    #[test]
    fn each_form_is_read() {
        let pieces: Result<Vec<_>, _> =
            asm_pieces(b"a $10,${1}${0:n}$$0${2:c}${:uid}${:comment}${:private}b", 11).collect();
        let operand = |index, is_negated: bool| Operand { index, change: is_negated.then_some(AsmChange::Negate) };
        let expected = [
            Text(b"a "),
            operand(10, false),
            Text(b","),
            operand(1, false),
            operand(0, true),
            Text(b"$"),
            Text(b"0"),
            operand(2, false),
            Uid,
            Comment,
            Private,
            Text(b"b"),
        ];
        assert_eq!(pieces.unwrap(), expected);
    }

    #[test]
    fn a_dollar_that_stands_for_nothing_ends_the_template() {
        let last = |text: &str| asm_pieces(text.as_bytes(), 2).last().unwrap().unwrap_err();
        let cases = [
            ("$2; x", "$2"),
            ("x$", "$"),
            ("${0", "${0"),
            ("${} $0", "${} $0"),
            ("${:x}y", "${:x}"),
            ("$18446744073709551616", "$18446744073709551616"),
        ];
        for (text, shown) in cases {
            assert_eq!(last(text), AsmTemplateError::NoOperand(shown.into()));
        }
        assert_eq!(last("${1:x} $0"), AsmTemplateError::Modifier("${1:x}".into()));
    }
}
