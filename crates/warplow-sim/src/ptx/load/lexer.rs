//! Tokens, and the constant expressions made of them.

use std::fmt::Display;

use crate::Error;
use crate::float::{F32, F64, Round};
use crate::ptx::code::line_at;
use crate::ptx::types::Type;

const MAX_NESTING: u32 = 64;

type Operator = fn(i64, i64) -> Option<i64>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'s> {
    Name(&'s str),
    /// A directive or modifier, without its dot.
    Dot(&'s str),
    Number(&'s str),
    String,
    Mark(char),
    End,
}

#[derive(Clone, Copy, Debug)]
pub enum Constant {
    Int(u64),
    Single(u32),
    Double(f64),
}

impl Constant {
    /// Its bits as an operand of type `ty`.
    pub fn bits(self, ty: Type) -> u64 {
        let round = Round::NearestEven;
        match (self, ty.format().filter(|_| !ty.packed)) {
            (Self::Int(value), _) if ty == Type::PRED => u64::from(value != 0),
            (Self::Int(value), Some(format @ (F32 | F64))) => format.round_int((value as i64).into(), round),
            (Self::Int(value), _) => value,
            (Self::Single(bits), Some(F64)) => F32.convert(bits.into(), F64, round),
            (Self::Single(bits), _) => bits.into(),
            (Self::Double(value), _) if ty.bits == 64 => value.to_bits(),
            (Self::Double(value), format) => format.unwrap_or(F32).round_f64(value, round),
        }
    }
}

/// A position in the text, with the token there. It is cheap to copy, to look ahead or to come back later.
#[derive(Clone, Copy)]
pub struct Cursor<'s> {
    pub text: &'s str,
    pub token: Token<'s>,
    pub start: usize,
    end: usize,
}

impl<'s> Cursor<'s> {
    pub fn new(text: &'s str) -> Self {
        let mut cursor = Self { text, token: Token::End, start: 0, end: 0 };
        cursor.advance();
        cursor
    }

    /// Moves on, and returns the token that was passed.
    pub fn advance(&mut self) -> Token<'s> {
        let mut rest = &self.text[self.end..];
        loop {
            rest = rest.trim_start();
            rest = match rest.as_bytes() {
                [b'/', b'/', ..] => rest.split_once('\n').map_or("", |(_, after)| after),
                [b'/', b'*', ..] => rest[2..].split_once("*/").map_or("", |(_, after)| after),
                _ => break,
            };
        }
        let (token, len) = scan(rest);
        self.start = self.text.len() - rest.len();
        self.end = self.start + len;
        std::mem::replace(&mut self.token, token)
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::Module(format!("line {}: {cause}", line_at(self.text, self.start)))
    }

    pub fn expected(&self, what: impl Display) -> Error {
        match self.token {
            Token::End => self.error(format_args!("expected {what}, but the text ends")),
            _ => {
                self.error(format_args!("expected {what}, found `{}`", self.text[self.start..self.end].escape_debug()))
            }
        }
    }

    pub fn eat(&mut self, mark: char) -> bool {
        let found = self.token == Token::Mark(mark);
        if found {
            self.advance();
        }
        found
    }

    pub fn expect(&mut self, mark: char) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(format_args!("`{mark}`"))) }
    }

    pub fn eat_dot(&mut self) -> Option<&'s str> {
        let Token::Dot(word) = self.token else { return None };
        self.advance();
        Some(word)
    }

    pub fn name(&mut self) -> Result<&'s str, Error> {
        let Token::Name(name) = self.token else { return Err(self.expected("a name")) };
        self.advance();
        Ok(name)
    }

    /// Parses `item, item, ...` up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: char,
        mut item: impl FnMut(&mut Self) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(',') {
                return Err(self.expected(format_args!("`,` or `{close}`")));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Moves to the next of `marks`.
    pub fn skip_to(&mut self, marks: &[char]) -> Result<(), Error> {
        loop {
            match self.token {
                Token::Mark(mark) if marks.contains(&mark) => return Ok(()),
                Token::End => return Err(self.expected(format_args!("`{}`", marks[0]))),
                _ => self.advance(),
            };
        }
    }

    pub fn skip_past(&mut self, mark: char) -> Result<(), Error> {
        self.skip_to(&[mark])?;
        self.expect(mark)
    }

    /// Passes the next `{`, and everything up to its `}`.
    pub fn skip_braces(&mut self) -> Result<(), Error> {
        self.skip_past('{')?;
        let mut depth = 1usize;
        while depth > 0 {
            self.skip_to(&['}', '{'])?;
            depth = if self.advance() == Token::Mark('{') { depth + 1 } else { depth - 1 };
        }
        Ok(())
    }

    /// Passes the arguments of `.file` or `.loc`, which end without a semicolon.
    pub fn skip_debug_arguments(&mut self) {
        loop {
            match self.token {
                Token::Name("function_name") => {
                    self.advance();
                }
                Token::Number(_) | Token::String | Token::Mark(',' | '+') | Token::Name("inlined_at") => {}
                _ => return,
            }
            self.advance();
        }
    }

    /// A plain number, such as a size or a count.
    pub fn count(&mut self) -> Result<u64, Error> {
        match self.literal()? {
            Constant::Int(value) => Ok(value),
            _ => Err(self.error("expected an integer")),
        }
    }

    fn literal(&mut self) -> Result<Constant, Error> {
        let constant = match self.token {
            Token::Name("WARP_SZ") => Some(Constant::Int(32)),
            Token::Number(text) => parse_number(text),
            _ => None,
        };
        let constant = constant.ok_or_else(|| self.expected("a number"))?;
        self.advance();
        Ok(constant)
    }

    /// The `+4`, `+-4` or `-4` that may follow a name.
    pub fn offset(&mut self) -> Result<u64, Error> {
        if !matches!(self.token, Token::Mark('+' | '-')) {
            return Ok(0);
        }
        match self.constant()? {
            Constant::Int(offset) => Ok(offset),
            _ => Err(self.error("an offset must be an integer")),
        }
    }

    pub fn constant(&mut self) -> Result<Constant, Error> {
        self.binary(0, 0)
    }

    fn binary(&mut self, min_precedence: u32, depth: u32) -> Result<Constant, Error> {
        let mut left = self.unary(depth)?;
        while let Token::Mark(mark) = self.token {
            let (precedence, apply): (u32, Operator) = match mark {
                '|' => (1, |a, b| Some(a | b)),
                '^' => (2, |a, b| Some(a ^ b)),
                '&' => (3, |a, b| Some(a & b)),
                '<' => (4, |a, b| a.checked_shl(b.try_into().ok()?)),
                '>' => (4, |a, b| a.checked_shr(b.try_into().ok()?)),
                '+' => (5, |a, b| Some(a.wrapping_add(b))),
                '-' => (5, |a, b| Some(a.wrapping_sub(b))),
                '*' => (6, |a, b| Some(a.wrapping_mul(b))),
                '/' => (6, i64::checked_div),
                _ => break,
            };
            if precedence <= min_precedence {
                break;
            }
            self.advance();
            if matches!(mark, '<' | '>') {
                self.expect(mark)?;
            }
            let result = match (left, self.binary(precedence, depth + 1)?) {
                (Constant::Int(a), Constant::Int(b)) => apply(a as i64, b as i64),
                _ => None,
            };
            left = Constant::Int(result.ok_or_else(|| self.error("cannot evaluate this expression"))? as u64);
        }
        Ok(left)
    }

    fn unary(&mut self, depth: u32) -> Result<Constant, Error> {
        if depth > MAX_NESTING {
            return Err(self.error("the expression is nested too deeply"));
        }
        if self.eat('(') {
            let value = self.binary(0, depth + 1)?;
            return self.expect(')').map(|()| value);
        }
        let Token::Mark(mark @ ('+' | '-' | '~' | '!')) = self.token else { return self.literal() };
        self.advance();
        Ok(match (mark, self.unary(depth + 1)?) {
            ('+', value) => value,
            ('-', Constant::Int(value)) => Constant::Int(value.wrapping_neg()),
            ('-', Constant::Single(bits)) => Constant::Single(bits ^ 1 << 31),
            ('-', Constant::Double(value)) => Constant::Double(-value),
            ('~', Constant::Int(value)) => Constant::Int(!value),
            ('!', Constant::Int(value)) => Constant::Int(u64::from(value == 0)),
            _ => return Err(self.error(format_args!("`{mark}` needs an integer"))),
        })
    }
}

/// The token that `text` starts with, and its length.
fn scan(text: &str) -> (Token<'_>, usize) {
    let bytes = text.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$');
    let run = |keep: &dyn Fn(usize) -> bool| (1..bytes.len()).find(|&index| !keep(index)).unwrap_or(bytes.len());
    match text.chars().next() {
        None => (Token::End, 0),
        Some('.') => {
            let len = run(&|index| is_word(bytes[index]) || bytes[index] == b':');
            (Token::Dot(&text[1..len]), len)
        }
        Some('0'..='9') => {
            let decimal = !bytes.get(1).is_some_and(|byte| b"xXfFdD".contains(byte));
            let len = run(&|index| match bytes[index] {
                b'+' | b'-' => decimal && matches!(bytes[index - 1], b'e' | b'E'),
                byte => byte.is_ascii_alphanumeric() || byte == b'.',
            });
            (Token::Number(&text[..len]), len)
        }
        Some('"') => {
            let mut len = 1;
            while len < bytes.len() && bytes[len] != b'"' {
                len += if bytes[len] == b'\\' { 2 } else { 1 };
            }
            (Token::String, bytes.len().min(len + 1))
        }
        Some(_) if is_word(bytes[0]) || bytes[0] == b'%' => {
            let len = run(&|index| is_word(bytes[index]));
            (Token::Name(&text[..len]), len)
        }
        Some(mark) => (Token::Mark(mark), mark.len_utf8()),
    }
}

fn parse_number(text: &str) -> Option<Constant> {
    let int = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => Constant::Int(int(&text[2..], 16)?),
        [b'0', b'b' | b'B', ..] => Constant::Int(int(&text[2..], 2)?),
        [b'0', b'f' | b'F', digits @ ..] if digits.len() == 8 => Constant::Single(int(&text[2..], 16)? as u32),
        [b'0', b'd' | b'D', digits @ ..] if digits.len() == 16 => {
            Constant::Double(f64::from_bits(int(&text[2..], 16)?))
        }
        _ if text.contains(['.', 'e', 'E']) => Constant::Double(text.parse().ok()?),
        [b'0', ..] => Constant::Int(int(text, 8)?),
        _ => Constant::Int(int(text, 10)?),
    })
}
