//! Tokens, and the expansion of `for` loops, which is a substitution in tokens.

use super::{Position, Result, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A name or a number.
    Word,
    Quoted,
    Punctuation,
    End,
}

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: String,
    pub at: Position<'a>,
    /// White space comes before it.
    pub is_spaced: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.kind != Kind::Quoted && self.text == text
    }
}

/// The tokens of a file with its loops expanded, then `End`.
pub fn lex(source: &Source) -> Result<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut at = Position { file: &source.name, line: 1, column: 1 };
    for (index, line) in source.text.lines().enumerate() {
        let mut rest = line.trim_start();
        while !rest.is_empty() && !rest.starts_with("//") {
            at = Position { line: index + 1, column: line.len() - rest.len() + 1, ..at };
            let Some((kind, len)) = measure(rest) else { return at.error("unexpected character or unclosed string") };
            let text = if kind == Kind::Quoted { &rest[1..len - 1] } else { &rest[..len] };
            let is_spaced = at.column == 1 || line[..at.column - 1].ends_with(char::is_whitespace);
            tokens.push(Token { kind, text: text.to_owned(), at, is_spaced });
            rest = rest[len..].trim_start();
        }
    }
    let mut expanded = Vec::new();
    expand(&tokens, &mut expanded)?;
    expanded.push(Token { kind: Kind::End, text: String::new(), at, is_spaced: false });
    Ok(expanded)
}

/// Tokens as one line of text.
pub fn spell(tokens: &[Token]) -> String {
    let spell = |token: &Token| {
        let (space, quote) =
            (if token.is_spaced { " " } else { "" }, if token.kind == Kind::Quoted { "\"" } else { "" });
        format!("{space}{quote}{}{quote}", token.text)
    };
    // A loop may have left an `if` with no features.
    tokens.iter().map(spell).collect::<String>().trim_start().replace(" if =>", " =>")
}

fn measure(text: &str) -> Option<(Kind, usize)> {
    if let Some(quoted) = text.strip_prefix('"') {
        return Some((Kind::Quoted, quoted.find('"')? + 2));
    }
    let symbols = ["=>", "->", "...", "..", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||"];
    if let Some(symbol) = symbols.iter().find(|symbol| text.starts_with(**symbol)) {
        return Some((Kind::Punctuation, symbol.len()));
    }
    if text.starts_with(['(', ')', '[', ']', '{', '}', ',', ';', ':', '@', '*', '|', '=', '+', '&', '^', '~', '!'])
        || text.starts_with("< ")
    {
        return Some((Kind::Punctuation, 1));
    }
    let in_word = |c: char| c.is_ascii_alphanumeric() || "_.<>-".contains(c);
    let word = &text[..text.find(|c| !in_word(c)).unwrap_or(text.len())];
    Some((Kind::Word, word.find("..").unwrap_or(word.len()))).filter(|_| !word.is_empty())
}

fn expand<'a>(mut tokens: &[Token<'a>], out: &mut Vec<Token<'a>>) -> Result<()> {
    while let [first, rest @ ..] = tokens {
        tokens = rest;
        if !first.is("for") {
            if first.kind == Kind::Word && first.text.contains('<') {
                return first.at.error(format_args!("`{}` names a variable that no loop binds", first.text));
            }
            out.push(first.clone());
            continue;
        }
        let Some((open, close)) = body_of(rest) else { return first.at.error("this loop has no `{ ... }`") };
        for bindings in bindings(first, &rest[..open])? {
            let mut body = Vec::new();
            // In a row of an inner loop, a variable stays one value.
            let (mut in_header, mut in_row) = (false, false);
            for token in &rest[open + 1..close] {
                in_header = token.is("for") || (in_header && !token.is("{"));
                in_row = in_header && (token.is("(") || (in_row && !token.is(")")));
                substitute(token, &bindings, in_row, &mut body)?;
            }
            expand(&body, out)?;
        }
        tokens = &rest[close + 1..];
    }
    Ok(())
}

/// Outside a string, a variable may stand for any number of tokens: several features, some parameters, or nothing.
fn substitute<'a>(
    token: &Token<'a>,
    bindings: &[(String, String)],
    whole: bool,
    out: &mut Vec<Token<'a>>,
) -> Result<()> {
    let named = bindings.iter().filter(|(name, _)| token.text.contains(name));
    let text = named.fold(token.text.clone(), |text, (name, value)| text.replace(name, value));
    if whole || token.kind != Kind::Word {
        out.push(Token { text, ..*token });
        return Ok(());
    }
    let (mut rest, mut is_spaced) = (text.trim_start(), token.is_spaced);
    while !rest.is_empty() {
        let Some((kind, len)) = measure(rest) else { return token.at.error(format_args!("`{text}` is not tokens")) };
        out.push(Token { kind, text: rest[..len].to_owned(), at: token.at, is_spaced });
        (is_spaced, rest) = (rest[len..].starts_with(' '), rest[len..].trim_start());
    }
    Ok(())
}

fn body_of(tokens: &[Token]) -> Option<(usize, usize)> {
    let open = tokens.iter().position(|token| token.is("{"))?;
    let mut depth = 0;
    let len = tokens[open..].iter().position(|token| {
        depth += i32::from(token.is("{")) - i32::from(token.is("}"));
        depth == 0
    })?;
    Some((open, open + len))
}

/// Every combination of the values in a header such as `a in x y, (b c) in (1 2) (3 4)`.
fn bindings(keyword: &Token, header: &[Token]) -> Result<Vec<Vec<(String, String)>>> {
    let mut combinations = vec![Vec::new()];
    for binder in header.split(|token| token.is(",")) {
        let Some(split) = binder.iter().position(|token| token.is("in")) else {
            return keyword.at.error("expected `in` in this loop");
        };
        let names: Vec<_> = binder[..split].iter().filter(|token| token.kind == Kind::Word).collect();
        let values = &binder[split + 1..];
        let rows: Vec<Vec<_>> = match names.len() {
            1 => values.iter().map(|value| vec![value]).collect(),
            _ => values
                .split_inclusive(|token| token.is(")"))
                .map(|row| row.iter().filter(|token| token.kind != Kind::Punctuation).collect())
                .collect(),
        };
        if let Some(row) = rows.iter().find(|row| row.len() != names.len()) {
            return row
                .first()
                .map_or(keyword.at, |token| token.at)
                .error(format_args!("expected {} values", names.len()));
        }
        let extend = |outer: &Vec<(String, String)>, row: &Vec<&Token>| {
            let inner = names.iter().zip(row).map(|(name, value)| (format!("<{}>", name.text), value.text.clone()));
            outer.iter().cloned().chain(inner).collect()
        };
        combinations = combinations.iter().flat_map(|outer| rows.iter().map(move |row| extend(outer, row))).collect();
    }
    Ok(combinations)
}
