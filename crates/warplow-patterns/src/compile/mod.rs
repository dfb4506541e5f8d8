//! The pattern compiler: lex and expand loops, parse, check types, order the rules, and write the table.

pub mod algebra;
mod check;
mod forms;
mod generate;
mod groups;
mod lex;
mod order;
mod outputs;
mod parse;
pub mod selection;
#[cfg(test)]
mod tests;

pub use forms::{FormOperand, IntrinsicForm, intrinsic_forms};
pub use outputs::{Argument, Instruction, Output};

use std::path::Path;
use std::{env, fmt, fs, io};

/// A pattern file.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Position<'a> {
    file: &'a str,
    line: usize,
    column: usize,
}

impl fmt::Display for Position<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Position<'_> {
    fn error<T>(self, cause: impl fmt::Display) -> Result<T> {
        Err(Error(format!("{self}: {cause}")))
    }
}

/// A fault in a pattern file, as `file:line:column: cause`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// A build script that returns this error prints it with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

type Result<T> = std::result::Result<T, Error>;

/// Compiles pattern files to Rust source that defines `TABLE`, `RULE_TEXTS`, a constant in `node` for each declared
/// node, and the dispatch to the methods of the target's `Hooks`.
pub fn compile(sources: &[Source]) -> Result<String> {
    Ok(source_and_opcodes(sources)?.0)
}

fn source_and_opcodes(sources: &[Source]) -> Result<(String, Vec<String>)> {
    with_rules(sources, |scope, rules| generate::generate(scope, &order::order(rules)?))
}

fn with_rules<T>(
    sources: &[Source],
    consume: impl for<'a> FnOnce(&check::Scope<'a>, &[check::CheckedRule<'a>]) -> Result<T>,
) -> Result<T> {
    let mut file = parse::Items::default();
    for source in sources {
        parse::parse(&lex::lex(source)?, &mut file)?;
    }
    let scope = check::Scope::new(&file)?;
    consume(&scope, &file.rules.iter().map(|rule| scope.check(rule)).collect::<Result<Vec<_>>>()?)
}

/// Shows `check` what each rule emits. Its first complaint becomes an error at that rule.
pub fn check_outputs(
    sources: &[Source],
    mut check: impl FnMut(&Output) -> std::result::Result<(), String>,
) -> Result<()> {
    with_rules(sources, |scope, rules| {
        rules.iter().try_for_each(|rule| check(&scope.output(rule)?).or_else(|cause| rule.output.head.at.error(cause)))
    })
}

/// The pattern files of `folder`, in the order of their names.
pub fn read_sources(folder: &Path) -> io::Result<Vec<Source>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "pat") {
            sources.push(Source { name: path.display().to_string(), text: fs::read_to_string(&path)? });
        }
    }
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(sources)
}

/// For build scripts: compiles every file of `folder` to `patterns.rs` in `OUT_DIR`. Gives the names of the table's
/// opcodes.
pub fn build(folder: &str) -> std::result::Result<Vec<String>, Box<dyn std::error::Error>> {
    let (table, opcodes) = source_and_opcodes(&read_sources(Path::new(folder))?)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("patterns.rs"), table)?;
    Ok(opcodes)
}
