//! A position in the source, and the tokens that can be taken from it.
//!
//! There is no token stream. The grammar nearly always knows what must come next, so it asks for just that. The cursor
//! always rests on the first byte of a token: whatever takes a token also skips the space after it.

use crate::{Error, Pos, Result};
use std::borrow::Cow;

/// What follows a `%` or `@`. Text is as written, without its quotes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(&'a [u8]),
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Text(text) => f.write_str(&String::from_utf8_lossy(text)),
        }
    }
}

const WORD: u8 = 1;
const NAME: u8 = 2;
const SPACE: u8 = 4;
const NESTS: u8 = 8;
/// Space, or what may start a comment.
const SKIPPED: u8 = 16;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            b' ' | b'\t' | b'\r' | b'\n' => SPACE | SKIPPED,
            b';' | b'/' => NESTS | SKIPPED,
            b'!' | b'"' | b'(' | b')' | b'{' | b'}' | b'[' | b']' => NESTS,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
fn is(byte: u8, class: u8) -> bool {
    CLASSES[usize::from(byte)] & class != 0
}

#[cold]
fn padded<const N: usize>(source: &[u8], at: usize) -> [u8; N] {
    std::array::from_fn(|index| source.get(at + index).copied().unwrap_or(0))
}

/// A one in each of eight bytes.
pub(super) const ONES: u64 = u64::MAX / 255;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub source: &'a [u8],
    offset: u32,
    /// The byte at `offset`, or zero at the end.
    next: u8,
}

impl<'a> Cursor<'a> {
    /// Rests on the first token at or after `at`.
    pub fn new(source: &'a [u8], at: usize) -> Self {
        let mut cursor = Self { source, offset: 0, next: 0 };
        cursor.move_to(at);
        cursor
    }

    #[inline(always)]
    pub fn pos(&self) -> Pos {
        Pos(self.offset)
    }

    #[inline(always)]
    pub fn at(&self) -> usize {
        self.offset as usize
    }

    /// Moves to exactly `at`.
    #[inline(always)]
    pub fn jump_to(&mut self, at: usize) {
        (self.offset, self.next) = (at as u32, self.byte(at));
    }

    /// Moves within a token.
    #[inline(always)]
    pub fn step(&mut self, bytes: usize) {
        self.jump_to(self.at() + bytes);
    }

    /// The bytes from `at`, with zeros past the end. One bounds check serves for all of them.
    #[inline(always)]
    pub fn window<const N: usize>(&self, at: usize) -> [u8; N] {
        self.bytes(at).map_or_else(|| padded(self.source, at), |bytes| *bytes)
    }

    #[inline(always)]
    pub fn bytes<const N: usize>(&self, at: usize) -> Option<&'a [u8; N]> {
        // The source is shorter than 4 GiB; saying so spares a check for overflow.
        let at = at as u32 as usize;
        self.source.get(at..at + N)?.first_chunk()
    }

    /// Zero past the end.
    #[inline(always)]
    pub fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.next
    }

    #[inline(always)]
    pub fn peek_second(&self) -> u8 {
        self.byte(self.at() + 1)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.source.get(self.at()..).unwrap_or_default()
    }

    /// Moves to the first token at or after `at`.
    #[inline(always)]
    pub fn move_to(&mut self, at: usize) {
        // Branches that are predicted at each caller beat arithmetic, which would chain one token's loads to the next.
        match self.bytes(at) {
            Some(&[b' ', next]) if !is(next, SKIPPED) => (self.offset, self.next) = (at as u32 + 1, next),
            Some(&[next, _]) if !is(next, SKIPPED) => (self.offset, self.next) = (at as u32, next),
            _ => self.skip_space(at),
        }
    }

    /// Mostly, this is the end of a line and the indentation of the next.
    #[inline(never)]
    fn skip_space(&mut self, at: usize) {
        match self.source.get(at..at + 4) {
            Some(&[b'\n', b' ', b' ', next]) if !is(next, SKIPPED) => (self.offset, self.next) = (at as u32 + 3, next),
            _ => self.skip_any_space(at),
        }
    }

    #[inline(never)]
    fn skip_any_space(&mut self, at: usize) {
        self.jump_to(self.end_of_space(at));
    }

    #[inline]
    fn end_of_space(&self, mut at: usize) -> usize {
        loop {
            // LLVM pads a label to the column of its comment.
            while self.bytes(at) == Some(b"        ") {
                at += 8;
            }
            at = self.end_of(at, SPACE);
            let rest = self.source.get(at..).unwrap_or_default();
            match rest {
                [b';', ..] => at += memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', comment @ ..] => match memchr::memmem::find(comment, b"*/") {
                    Some(length) => at += length + 4,
                    None => return at,
                },
                _ => return at,
            }
        }
    }

    #[inline(always)]
    fn end_of(&self, mut at: usize, class: u8) -> usize {
        loop {
            match self.window::<8>(at).into_iter().position(|byte| !is(byte, class)) {
                Some(length) => return at + length,
                None => at += 8,
            }
        }
    }

    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.move_to(self.at() + bytes);
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        let (word, at) = (word.as_bytes(), self.at());
        word.first() == Some(&self.next)
            && self.source.get(at..at + word.len()) == Some(word)
            && !is(self.byte(at + word.len()), WORD)
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word.as_bytes())) }
    }

    /// The keyword under the cursor, which may be empty.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        self.source.get(self.at()..self.end_of(self.at(), WORD)).unwrap_or_default()
    }

    /// Takes the keyword under the cursor if `meaning` knows it.
    #[inline(always)]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let known = meaning(word)?;
        self.advance(word.len());
        Some(known)
    }

    /// The value of the digits from `at`, which saturates, and their end.
    #[inline(always)]
    pub fn digits(&self, at: usize) -> (u64, usize) {
        self.few_digits(at).map_or_else(|| self.any_digits(at), |(value, end)| (value.into(), end))
    }

    /// The same for one to seven digits that are not at the very end. They are converted at once, without a branch on
    /// their number: pairs of digits, then pairs of pairs, then the two halves.
    #[inline(always)]
    pub fn few_digits(&self, at: usize) -> Option<(u32, usize)> {
        let bytes = u64::from_le_bytes(*self.bytes(at)?) ^ (ONES * u64::from(b'0'));
        let others = (bytes.wrapping_add(ONES * 0x76) | bytes) & (ONES * 0x80);
        let bits = others.trailing_zeros() - 7;
        if !(8..=56).contains(&bits) {
            return None;
        }
        let pairs = ((bytes << (64 - bits)).wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let halves = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        Some(((halves.wrapping_mul(10_000 << 32 | 1) >> 32) as u32, at + bits as usize / 8))
    }

    #[inline(never)]
    fn any_digits(&self, mut at: usize) -> (u64, usize) {
        let mut value = 0u64;
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            value = value.saturating_mul(10).saturating_add(digit.into());
            at += 1;
        }
        (value, at)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        let (value, end) = self.digits(self.at());
        if end == self.at() {
            return Err(self.expected("a number"));
        }
        self.move_to(end);
        Ok(value)
    }

    #[inline(always)]
    pub fn small_number(&mut self) -> Result<u32> {
        let pos = self.pos();
        u32::try_from(self.number()?).map_err(|_| Error::at(pos, "this number is too large"))
    }

    /// The name after the sigil under the cursor.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        if self.peek_second().is_ascii_digit()
            && let (number, end) = self.digits(self.at() + 1)
            && number < u64::from(u32::MAX)
        {
            self.move_to(end);
            return Ok(Name::Number(number as u32));
        }
        self.text_name().map(Name::Text)
    }

    /// Takes `%7 = `, as LLVM prints it, if that is next.
    #[inline(always)]
    pub fn numbered_result(&mut self) -> Option<u32> {
        let (number, end) = self.few_digits(self.at() + 1)?;
        let &[b' ', b'=', b' ', next @ b'a'..=b'z'] = self.bytes(end)? else { return None };
        (self.offset, self.next) = (end as u32 + 3, next);
        Some(number)
    }

    fn text_name(&mut self) -> Result<&'a [u8]> {
        self.step(1);
        if self.peek() == b'"' {
            return self.string();
        }
        let (start, end) = (self.at(), self.end_of(self.at(), NAME));
        if start == end || self.peek().is_ascii_digit() {
            return Err(self.expected("a name"));
        }
        self.move_to(end);
        Ok(&self.source[start..end])
    }

    /// Takes `name:`, if that is next.
    pub fn label(&mut self) -> Option<Name<'a>> {
        let (name, end) = if self.peek() == b'"' {
            let length = memchr::memchr(b'"', &self.rest()[1..])?;
            (Name::Text(&self.rest()[1..=length]), self.at() + length + 2)
        } else {
            let (end, (number, digits_end)) = (self.end_of(self.at(), NAME), self.digits(self.at()));
            let text = self.source.get(self.at()..end).filter(|text| !text.is_empty())?;
            let numbered = digits_end == end && number < u64::from(u32::MAX);
            (if numbered { Name::Number(number as u32) } else { Name::Text(text) }, end)
        };
        (self.byte(end) == b':').then(|| {
            self.move_to(end + 1);
            name
        })
    }

    /// The text of `!"..."`, with its escapes.
    pub fn metadata_string(&mut self) -> Result<&'a [u8]> {
        self.step(1);
        self.string()
    }

    /// The text between a pair of quotes, with its escapes.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        let [b'"', rest @ ..] = self.rest() else { return Err(self.expected("a string")) };
        let length = memchr::memchr(b'"', rest).ok_or_else(|| Error::at(self.pos(), "this string does not end"))?;
        self.advance(length + 2);
        Ok(&rest[..length])
    }

    /// Skips from an opening bracket to just after its partner.
    pub fn skip_brackets(&mut self) -> Result<()> {
        self.skip_brackets_with(|_, _| {})
    }

    /// The same, and calls `note` with the number and offset of each `!N` on the way.
    #[inline]
    pub fn skip_brackets_with(&mut self, mut note: impl FnMut(u32, u32)) -> Result<()> {
        if !matches!(self.peek(), b'(' | b'{' | b'[') {
            return Err(self.expected("an opening bracket"));
        }
        let (start, mut depth) = (self.pos(), 0u32);
        loop {
            let Some(plain) = self.rest().iter().position(|&byte| is(byte, NESTS)) else {
                return Err(Error::at(start, "this bracket is not closed"));
            };
            self.step(plain);
            match self.peek() {
                b'"' => drop(self.string()?),
                b'!' if self.peek_second().is_ascii_digit() => {
                    let (number, end) = self.digits(self.at() + 1);
                    note(number.min(u32::MAX.into()) as u32, self.offset);
                    self.jump_to(end);
                }
                b'!' => self.step(1),
                b';' | b'/' => self.jump_to(self.end_of_space(self.at()).max(self.at() + 1)),
                b'(' | b'{' | b'[' => {
                    depth += 1;
                    self.step(1);
                }
                _ if depth > 1 => {
                    depth -= 1;
                    self.step(1);
                }
                _ => {
                    self.advance(1);
                    return Ok(());
                }
            }
        }
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Box<Error> {
        self.expected(&format!("`{}`", String::from_utf8_lossy(token)))
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Error> {
        let found = match self.rest() {
            [] => "the end of the file".to_owned(),
            [byte, ..] if !byte.is_ascii_graphic() => format!("the byte {byte:#04x}"),
            [first, ..] => {
                let starts_name = is(*first, NAME) || matches!(first, b'%' | b'@' | b'!' | b'#');
                let end = if starts_name { self.end_of(self.at() + 1, NAME) } else { self.at() + 1 };
                format!("`{}`", String::from_utf8_lossy(&self.source[self.at()..end.min(self.at() + 60)]))
            }
        };
        Error::at(Pos(self.at().min(self.source.len()) as u32), format!("expected {what}, found {found}"))
    }
}

/// Replaces `\\` and `\XX`.
pub(super) fn unescape(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\\', text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut bytes = Vec::with_capacity(text.len());
    unescape_into(text, &mut bytes);
    Cow::Owned(bytes)
}

pub(super) fn unescape_into(mut text: &[u8], bytes: &mut Vec<u8>) {
    while let Some(plain) = memchr::memchr(b'\\', text) {
        bytes.extend_from_slice(&text[..plain]);
        text = &text[plain..];
        let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
        let (byte, length) = match (digit(1), digit(2)) {
            (Some(high), Some(low)) => ((high * 16 + low) as u8, 3),
            _ => (b'\\', if text.get(1) == Some(&b'\\') { 2 } else { 1 }),
        };
        bytes.push(byte);
        text = &text[length..];
    }
    bytes.extend_from_slice(text);
}

pub(super) fn to_string(text: &[u8]) -> String {
    // Checking is quicker than mending.
    String::from_utf8(unescape(text).into_owned())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}
