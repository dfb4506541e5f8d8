//! The directives for symbols, sections, alignment and data.

use super::read::{Assembly, Data, head};
use warplow_amdgpu_isa::Isa;
use warplow_ir::Linkage;

/// Of all sections together.
const MOST_BYTES: usize = 64 << 20;
const MOST_ALIGNMENT: u64 = 1 << 20;

type Verdict = Result<(), String>;

impl<'a> Assembly<'a> {
    pub(super) fn note_marks(&mut self, mut line: &'a str) {
        while let Some((_, rest)) = Isa::split_label(line) {
            line = rest;
        }
        let (directive, rest) = head(line);
        for name in rest.split(',').map(str::trim) {
            match directive {
                ".globl" | ".global" => {
                    _ = self.marks.entry(name).or_default().linkage.get_or_insert(Linkage::External)
                }
                ".weak" => self.marks.entry(name).or_default().linkage = Some(Linkage::Weak),
                ".hidden" => self.marks.entry(name).or_default().is_hidden = true,
                ".type" => return self.marks.entry(name).or_default().is_function = rest.ends_with("function"),
                _ => return,
            }
        }
    }

    pub(super) fn directive(&mut self, line: &'a str) -> Verdict {
        let (directive, rest) = head(line);
        let items: Vec<&str> = rest.split(',').map(str::trim).filter(|_| !rest.is_empty()).collect();
        let number = |index: usize, default: Option<i64>| {
            let value = items.get(index).map_or(default, |item| self.numbers.evaluate(item));
            value.ok_or_else(|| format!("operand {} is not a constant integer", index + 1))
        };
        match directive {
            ".globl" | ".global" | ".weak" | ".hidden" | ".protected" | ".local" | ".type" | ".size" | ".ident" => {}
            ".text" | ".data" | ".bss" | ".rodata" if items.is_empty() => self.enter(directive, None),
            ".section" | ".pushsection" if !items.is_empty() => {
                self.left.extend((directive == ".pushsection").then_some(self.section));
                self.enter(items[0].trim_matches('"'), items.get(1).copied());
            }
            ".popsection" => self.section = self.left.pop().ok_or("no section was pushed")?,
            ".p2align" => {
                return self.align(
                    1u64.checked_shl(number(0, None)? as u32).unwrap_or(0),
                    number(1, Some(0))?,
                    items.len(),
                );
            }
            ".balign" | ".align" => return self.align(number(0, None)? as u64, number(1, Some(0))?, items.len()),
            ".zero" | ".space" | ".skip" => return self.repeat(&[number(1, Some(0))? as u8], number(0, None)?),
            ".fill" => {
                let (size, value) = (number(1, Some(1))?.clamp(0, 8) as usize, u64::from(number(2, Some(0))? as u32));
                return self.repeat(&value.to_le_bytes()[..size], number(0, None)?);
            }
            ".ascii" | ".asciz" | ".string" => {
                let bytes = strings(rest, directive != ".ascii").ok_or("this is not a list of strings")?;
                return self.repeat(&bytes, 1);
            }
            _ => {
                let mut bytes = Vec::new();
                for (index, item) in items.iter().enumerate() {
                    let malformed = |_| format!("`{item}` is not a number");
                    let (bits, size) = match directive {
                        ".byte" => (number(index, None)?, 1),
                        ".short" | ".2byte" => (number(index, None)?, 2),
                        ".long" | ".int" | ".4byte" => (number(index, None)?, 4),
                        ".quad" | ".8byte" => (number(index, None)?, 8),
                        ".float" | ".single" => (item.parse::<f32>().map_err(malformed)?.to_bits().into(), 4),
                        ".double" => (item.parse::<f64>().map_err(malformed)?.to_bits() as i64, 8),
                        _ => break,
                    };
                    if size < 8 && !(-1 << (8 * size - 1)..1 << (8 * size)).contains(&bits) {
                        return Err(format!("`{item}` does not fit"));
                    }
                    bytes.extend(&bits.to_le_bytes()[..size]);
                }
                return if bytes.is_empty() {
                    Err(format!("the directive `{directive}` is not supported"))
                } else {
                    self.repeat(&bytes, 1)
                };
            }
        }
        Ok(())
    }

    /// Without flags, the name says what a section is for.
    fn enter(&mut self, name: &'a str, flags: Option<&str>) {
        let is_part_of =
            |section: &str| name.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let has = |flag: char| flags.is_some_and(|flags| flags.contains(flag));
        self.section = (!is_part_of(".text") && !has('x')).then(|| {
            *self.sections.entry(name).or_insert_with(|| {
                let is_writable = has('w') || is_part_of(".data") || is_part_of(".bss");
                self.data.push(Data { name, is_writable, align: 1, bytes: Vec::new() });
                self.data.len() - 1
            })
        });
    }

    fn align(&mut self, bytes: u64, filler: i64, operands: usize) -> Verdict {
        if !bytes.is_power_of_two() || bytes > MOST_ALIGNMENT || operands > 2 {
            return Err("an alignment must be a power of two of at most 1 MiB, without a limit on its padding".into());
        }
        let Some(section) = self.section.map(|section| &mut self.data[section]) else {
            self.code_align = self.code_align.max(Some(bytes).filter(|&bytes| bytes > 4));
            return Ok(());
        };
        let length = section.bytes.len() as u64;
        section.align = section.align.max(bytes);
        self.repeat(&[filler as u8], (length.next_multiple_of(bytes) - length) as i64)
    }

    fn repeat(&mut self, bytes: &[u8], count: i64) -> Verdict {
        let section = self.section.ok_or("data in a section of code is not supported")?;
        let length = usize::try_from(count).ok().and_then(|count| count.checked_mul(bytes.len()));
        let length = length
            .filter(|&length| length <= MOST_BYTES - self.data_bytes)
            .ok_or("there can be only 64 MiB of data")?;
        self.data_bytes += length;
        self.data[section].bytes.extend(bytes.iter().cycle().take(length));
        Ok(())
    }
}

/// The bytes of `"a", "b"`, perhaps with a zero after each.
fn strings(text: &str, terminates: bool) -> Option<Vec<u8>> {
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    loop {
        rest = rest.trim_ascii_start().strip_prefix(b"\"")?;
        loop {
            let digits = |rest: &mut &[u8], radix: u32, most: usize| {
                let count = rest.iter().take(most).take_while(|&&byte| char::from(byte).is_digit(radix)).count();
                u8::from_str_radix(std::str::from_utf8(rest.split_off(..count)?).ok()?, radix).ok()
            };
            bytes.push(match *rest.split_off_first()? {
                b'"' => break,
                b'\\' if rest.first()?.is_ascii_digit() => digits(&mut rest, 8, 3)?,
                b'\\' => match *rest.split_off_first()? {
                    b'x' => digits(&mut rest, 16, 2)?,
                    letter => b"\x08\x0c\n\r\t\"\\"[b"bfnrt\"\\".iter().position(|&known| known == letter)?],
                },
                byte => byte,
            });
        }
        bytes.extend(terminates.then_some(0));
        match rest.trim_ascii_start() {
            [] => return Some(bytes),
            more => rest = more.strip_prefix(b",")?,
        }
    }
}
