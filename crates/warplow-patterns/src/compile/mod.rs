//! The pattern compiler: lex and expand loops, parse, check types, order the rules, and write the table.

mod check;
mod generate;
mod lex;
mod order;
mod parse;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::{env, fmt, fs};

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

/// Compiles pattern files to Rust source that defines `TABLE`, a constant in `node` for each declared node, and
/// the dispatch to the methods of the target's `Hooks`.
pub fn compile(sources: &[Source]) -> Result<String> {
    let mut file = parse::Items::default();
    for source in sources {
        parse::parse(&lex::lex(source)?, &mut file)?;
    }
    let scope = check::Scope::new(&file)?;
    let rules = file.rules.iter().map(|rule| scope.check(rule)).collect::<Result<Vec<_>>>()?;
    generate::generate(&scope, &order::order(&rules)?)
}

/// For build scripts: compiles every file of `folder` to `patterns.rs` in `OUT_DIR`.
pub fn build(folder: &str) -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut sources = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "pat") {
            sources.push(Source { name: path.display().to_string(), text: fs::read_to_string(&path)? });
        }
    }
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("patterns.rs"), compile(&sources)?)?)
}
