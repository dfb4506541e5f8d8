//! The metadata as a tree, which an object holds as MessagePack and assembly as YAML.

use rmp::encode::{self, ByteBuf};
use std::fmt::Write;

pub enum Document {
    Number(u64),
    Flag(bool),
    /// A word of the format's own, which needs no quoting.
    Word(&'static str),
    Text(Vec<u8>),
    List(Vec<Document>),
    /// In order of key, which is how the assembler writes a map.
    Map(Vec<(&'static str, Document)>),
}

impl From<u32> for Document {
    fn from(number: u32) -> Self {
        Self::Number(number.into())
    }
}

impl Document {
    pub fn map(mut entries: Vec<(&'static str, Self)>) -> Self {
        entries.sort_by_key(|entry| entry.0);
        Self::Map(entries)
    }

    pub fn to_message_pack(&self) -> Vec<u8> {
        let mut out = ByteBuf::new();
        self.pack(&mut out);
        out.into_vec()
    }

    /// Writing to a `ByteBuf` cannot fail.
    fn pack(&self, out: &mut ByteBuf) {
        match self {
            Self::Number(number) => _ = encode::write_uint(out, *number),
            Self::Flag(flag) => _ = encode::write_bool(out, *flag),
            Self::Word(word) => _ = encode::write_str(out, word),
            Self::Text(text) => {
                _ = encode::write_str_len(out, text.len() as u32);
                out.as_mut_vec().extend(text);
            }
            Self::List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.pack(out));
            }
            Self::Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    _ = encode::write_str(out, key);
                    value.pack(out);
                }
            }
        }
    }

    /// Writes what follows a key or a dash, with any further lines at `indent`.
    pub fn write_yaml(&self, indent: usize, out: &mut String) {
        match self {
            Self::Number(number) => _ = write!(out, " {number}"),
            Self::Flag(flag) => _ = write!(out, " {flag}"),
            Self::Word(word) => _ = write!(out, " {word}"),
            Self::Text(text) => {
                // Without the tag, the assembler takes a name such as "1" or "no" for a number or a flag.
                *out += " !str \"";
                for character in String::from_utf8_lossy(text).chars() {
                    match character {
                        '_' | '.' | '-' | '+' | ':' | '0'..='9' | 'A'..='Z' | 'a'..='z' => out.push(character),
                        _ => _ = write!(out, "\\U{:08x}", u32::from(character)),
                    }
                }
                out.push('"');
            }
            Self::List(items) if items.is_empty() => *out += " []",
            Self::List(items) => {
                for item in items {
                    _ = write!(out, "\n{:indent$}-", "");
                    item.write_yaml(indent + 2, out);
                }
            }
            Self::Map(entries) => {
                for (key, value) in entries {
                    _ = if out.ends_with('-') && indent > 0 {
                        write!(out, " {key}:")
                    } else {
                        write!(out, "\n{:indent$}{key}:", "")
                    };
                    value.write_yaml(indent + 2, out);
                }
            }
        }
    }
}
