//! Cuts the text into functions and sections of data.

use rustc_hash::FxHashMap;
use warplow_amdgpu_isa::{Isa, Numbers};
use warplow_ir::Linkage;

/// What directives say of a symbol, before or after its label.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub linkage: Option<Linkage>,
    pub is_hidden: bool,
    pub is_function: bool,
}

pub struct Function<'a> {
    pub name: &'a str,
    pub align: u64,
    pub text: String,
}

pub struct Data<'a> {
    pub name: &'a str,
    pub is_writable: bool,
    pub align: u64,
    pub bytes: Vec<u8>,
}

pub enum Target<'a> {
    /// An index into [`Assembly::data`], and an offset.
    Data(usize, u64),
    Symbol(&'a str),
}

#[derive(Default)]
pub struct Assembly<'a> {
    pub numbers: Numbers<'a>,
    pub marks: FxHashMap<&'a str, Marks>,
    pub functions: Vec<Function<'a>>,
    pub data: Vec<Data<'a>>,
    pub aliases: Vec<(&'a str, Target<'a>)>,
    /// The section at hand, if it is not of code, and those that `.pushsection` has left.
    pub(super) section: Option<usize>,
    pub(super) left: Vec<Option<usize>>,
    pub(super) sections: FxHashMap<&'a str, usize>,
    pub(super) data_bytes: usize,
    /// What the next function is to be aligned to.
    pub(super) code_align: Option<u64>,
}

/// The first word of a line, and the rest.
pub fn head(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(first, rest)| (first, rest.trim()))
}

impl<'a> Assembly<'a> {
    /// `text` has no comments. `is_declared` says whether the IR has a name.
    pub fn read(text: &'a str, is_declared: impl Fn(&str) -> bool) -> Result<Self, String> {
        let (mut assembly, lines) =
            (Self::default(), || text.lines().map(str::trim).filter(|line| !line.starts_with('#')));
        lines().for_each(|line| assembly.note_marks(line));
        for line in lines() {
            assembly
                .line(line, &is_declared)
                .map_err(|cause| format!("{cause}, in `{}`", line.chars().take(60).collect::<String>()))?;
        }
        Ok(assembly)
    }

    fn line(&mut self, mut line: &'a str, is_declared: &impl Fn(&str) -> bool) -> Result<(), String> {
        let is_symbol = |this: &Self, name| {
            is_declared(name) || this.marks.get(name).is_some_and(|it| it.linkage.is_some() || it.is_function)
        };
        while let Some((name, rest)) = Isa::split_label(line) {
            match self.section {
                Some(_) if name.starts_with(|c: char| c.is_ascii_digit()) => {}
                Some(section) => {
                    self.aliases.push((name, Target::Data(section, self.data[section].bytes.len() as u64)))
                }
                None if is_symbol(self, name) => self.functions.push(Function {
                    name,
                    align: self.code_align.take().unwrap_or(4),
                    text: format!("{name}: "),
                }),
                None => self.code(&format!("{name}: "))?,
            }
            line = rest;
        }
        match Numbers::assignment(line) {
            Some((name, value)) => match self.numbers.evaluate(value) {
                Some(_) if is_symbol(self, name) => return Err("a number cannot be a symbol of the object".into()),
                Some(value) => self.numbers.set(name, value),
                None => self.aliases.push((name, Target::Symbol(value.trim()))),
            },
            None if line.starts_with('.') => self.directive(line)?,
            None if line.is_empty() => {}
            None => self.code(&(self.numbers.substitute(line) + "\n"))?,
        }
        Ok(())
    }

    fn code(&mut self, text: &str) -> Result<(), &'static str> {
        match self.functions.last_mut() {
            Some(_) if self.code_align.is_some() => Err("alignment inside a function is not supported"),
            Some(function) if self.section.is_none() => {
                function.text += text;
                Ok(())
            }
            _ => Err("code must follow the label of a function, in a section of code"),
        }
    }
}
