//! Lines of instructions, with comments, labels and named numbers.

use std::borrow::Cow;
use std::collections::HashMap;

use super::integer;
use crate::{Error, Isa};

/// For each label, its definitions in order: the line and the offset in words. Only a numeric one has several.
#[derive(Default)]
struct Labels<'a>(HashMap<&'a str, Vec<(usize, i64)>>);

impl<'a> Labels<'a> {
    fn define(&mut self, label: &'a str, line: usize, offset: i64) -> Result<(), Error> {
        let definitions = self.0.entry(label).or_default();
        definitions.push((line, offset));
        if definitions.len() > 1 && !is_numeric(label) {
            return Err(Error::Syntax(format!("label `{label}` is defined twice")));
        }
        Ok(())
    }

    /// `1b` is the last `1:` before the instruction of this line, and `1f` the next after it.
    fn find(&self, name: &str, line: usize) -> Option<i64> {
        let Some(number) = name.strip_suffix(['b', 'f']).filter(|number| is_numeric(number)) else {
            return Some(self.0.get(name)?[0].1);
        };
        let definitions = self.0.get(number)?;
        let next = definitions.partition_point(|definition| definition.0 <= line);
        Some(definitions.get(next.checked_sub(name.ends_with('b').into())?)?.1)
    }
}

impl Isa {
    /// Assembles lines of instructions, `label:`s, and `name = value` or `.set name, value`. Only a branch can name a
    /// label. Comments start with `;`, `//` or a leading `#`, or lie between `/*` and `*/`.
    pub fn assemble(self, text: &str) -> Result<Vec<u8>, Error> {
        let text = Self::without_comments(text);
        let (mut labels, mut code) = (Labels::default(), Vec::new());
        // No instruction's length depends on a label, so the first pass finds them all.
        for first_pass in [true, false] {
            code.clear();
            let mut numbers = Numbers::default();
            for (index, mut line) in text.lines().map(str::trim).enumerate().filter(|(_, line)| !line.starts_with('#'))
            {
                let at_line = |error| Error::AtLine(index + 1, Box::new(error));
                let here = code.len() as i64 / 4;
                while let Some((label, rest)) = Self::split_label(line) {
                    if first_pass {
                        labels.define(label, index, here).map_err(at_line)?;
                    }
                    line = rest;
                }
                let distance =
                    |label: &str| if first_pass { Some(0) } else { Some(labels.find(label, index)? - here - 1) };
                if let Some((name, value)) = Numbers::assignment(line) {
                    let fault = || at_line(Error::Syntax(format!("the value of `{name}` is not a constant integer")));
                    numbers.set(name, numbers.evaluate(value).ok_or_else(fault)?);
                } else if line.starts_with('.') {
                    let name = line.split_whitespace().next().unwrap_or(line);
                    return Err(at_line(Error::Syntax(format!("the directive `{name}` is not supported"))));
                } else if !line.is_empty() {
                    let bundle = self.parse_with_labels(&numbers.substitute(line), &distance).map_err(at_line)?;
                    code.extend(self.encode_bundle(&bundle)?.bytes());
                }
            }
        }
        Ok(code)
    }

    /// The label that a line starts with, and the rest.
    pub fn split_label(line: &str) -> Option<(&str, &str)> {
        line.split_once(':').map(|(label, rest)| (label.trim_end(), rest.trim())).filter(|(label, _)| is_name(label))
    }

    /// A comment that starts with `#` stays.
    pub fn without_comments(mut text: &str) -> String {
        let mut kept = String::with_capacity(text.len());
        while let Some(at) = text.find([';', '/', '"']) {
            kept += &text[..at];
            text = match &text.as_bytes()[at..] {
                [b';', ..] | [b'/', b'/', ..] => text[at..].trim_start_matches(|c| c != '\n'),
                [b'"', inside @ ..] => {
                    let mut is_escaped = false;
                    let ends = |&byte: &u8| {
                        let was_escaped = std::mem::replace(&mut is_escaped, false);
                        is_escaped = byte == b'\\' && !was_escaped;
                        byte == b'\n' || byte == b'"' && !was_escaped
                    };
                    let end = inside.iter().position(ends).map_or(text.len(), |length| at + length + 2);
                    kept += &text[at..end];
                    &text[end..]
                }
                [b'/', b'*', ..] => {
                    kept.push(' ');
                    // One that is never closed stays, and is refused as an operand.
                    let Some((_, rest)) = text[at + 2..].split_once("*/") else { return kept + &text[at..] };
                    rest
                }
                _ => {
                    kept.push('/');
                    &text[at + 1..]
                }
            };
        }
        kept + text
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.$".contains(c)
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_in_name)
}

fn is_numeric(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The numbers that have been given names.
#[derive(Default)]
pub struct Numbers<'a>(HashMap<&'a str, i64>);

impl<'a> Numbers<'a> {
    /// The name and the value's text, if the line is `name = value`, `.set name, value` or `.equ name, value`.
    pub fn assignment(line: &str) -> Option<(&str, &str)> {
        let (name, value) = match line.split_once(char::is_whitespace) {
            Some((".set" | ".equ", rest)) => rest.split_once(','),
            _ => line.split_once('='),
        }?;
        Some((name.trim(), value)).filter(|(name, _)| is_name(name) && !name.starts_with(|c: char| c.is_ascii_digit()))
    }

    pub fn set(&mut self, name: &'a str, value: i64) {
        self.0.insert(name, value);
    }

    /// Those that a text names, with repeats.
    pub fn named_in(&self, text: &str) -> impl Iterator<Item = (&'a str, i64)> {
        text.split(|c| !is_in_name(c))
            .filter_map(|word| self.0.get_key_value(word))
            .map(|(&name, &value)| (name, value))
    }

    /// The value of an integer expression.
    pub fn evaluate(&self, text: &str) -> Option<i64> {
        integer(&self.substitute(text))
    }

    /// Writes out each named number. A word before a colon, outside brackets, is a modifier's name.
    pub fn substitute<'t>(&self, line: &'t str) -> Cow<'t, str> {
        if self.0.is_empty() {
            return line.into();
        }
        let (mut text, mut in_brackets) = (String::new(), false);
        for piece in line.split_inclusive(|c| !is_in_name(c)) {
            let (word, end) = piece.split_at(piece.trim_end_matches(|c| !is_in_name(c)).len());
            match self.0.get(word).filter(|_| end != ":" || in_brackets) {
                Some(value) => text.extend([&format!("({value})"), end]),
                None => text += piece,
            }
            in_brackets = end == "[" || in_brackets && end != "]";
        }
        text.into()
    }
}
