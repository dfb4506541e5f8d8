//! The bitstream container: nested blocks of records, each a code and a list of numbers.
//!
//! Reading past the end gives zeros, and is noticed once the record is over, so no field is checked by itself.

use super::{UNITS_PER_BYTE, malformed};
use crate::{Pos, Result};
use std::rc::Rc;

/// One field of an abbreviation.
#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u8),
    Variable(u8),
    Char6,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

/// The layout of a record. The first field is its code.
struct Abbreviation {
    fields: Vec<Field>,
    tail: Tail,
}

/// Where a block's content is, in bits.
#[derive(Clone, Copy)]
pub struct Extent {
    pub id: u64,
    start: usize,
    end: usize,
    /// Of the number that starts each entry.
    width: u8,
}

impl Extent {
    pub fn bytes(&self) -> usize {
        (self.end - self.start) / 8
    }
}

pub enum Entry {
    /// With its code. The operands are in the caller's vector.
    Record(u64),
    /// A nested block, which has been stepped over.
    Block(Extent),
    End,
}

/// The abbreviations that `BLOCKINFO` gives to each kind of block.
#[derive(Default)]
pub struct BlockInfo(Vec<(u64, Rc<Abbreviation>)>);

/// A position in one block.
pub struct Stream<'a> {
    bytes: &'a [u8],
    bit: usize,
    end: usize,
    width: u8,
    abbreviations: Vec<Rc<Abbreviation>>,
    /// The start of the latest entry.
    pub pos: Pos,
    /// Of the latest record that had one.
    pub blob: &'a [u8],
}

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// More than any LLVM defines in one block. Entering a block takes time in proportion.
const MAX_SHARED_ABBREVIATIONS: usize = 256;
/// A literal field takes no bits, so without a limit a record could be far larger than its encoding.
const MAX_FIELDS: u64 = 64;

impl<'a> Stream<'a> {
    /// The level that holds the outermost blocks. `bytes` start with the magic number.
    pub fn outermost(bytes: &'a [u8]) -> Self {
        Self::enter(bytes, Extent { id: u64::MAX, start: 32, end: 8 * bytes.len(), width: 2 }, &BlockInfo::default())
    }

    pub fn enter(bytes: &'a [u8], block: Extent, info: &BlockInfo) -> Self {
        let abbreviations = info.0.iter().filter(|entry| entry.0 == block.id).map(|entry| entry.1.clone()).collect();
        let Extent { start: bit, end, width, .. } = block;
        Self { bytes, bit, end, width, abbreviations, pos: position(bit), blob: &[] }
    }

    /// Fields with no blocks or records around them.
    pub fn bare(bytes: &'a [u8]) -> Self {
        Self { bit: 0, ..Self::outermost(bytes) }
    }

    pub fn bits_left(&self) -> usize {
        self.end.saturating_sub(self.bit)
    }

    /// The next 57 bits or more.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.bit / 8..).unwrap_or_default();
        rest.first_chunk().map_or_else(|| padded(rest), |word| u64::from_le_bytes(*word)) >> (self.bit % 8)
    }

    /// At most 32 bits.
    #[inline(always)]
    fn fixed(&mut self, width: u8) -> u64 {
        let value = self.peek() & ((1 << width) - 1);
        self.bit += usize::from(width);
        value
    }

    /// A number in chunks of `width` bits, whose top bit says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let mut chunk = self.fixed(width);
        let (mut value, mut shift) = (chunk & (more - 1), width - 1);
        while chunk & more != 0 && shift < 64 {
            chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
        }
        value
    }

    #[inline(always)]
    fn field(&mut self, field: Field) -> u64 {
        match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => CHAR6[self.fixed(6) as usize].into(),
        }
    }

    /// The length of a list whose items take at least a bit each.
    #[inline(always)]
    fn length(&mut self) -> Result<usize> {
        let length = self.variable(6);
        if length > self.bits_left() as u64 { Err(self.overrun()) } else { Ok(length as usize) }
    }

    #[cold]
    fn overrun(&self) -> Box<crate::Error> {
        malformed(self.pos, "it ends in the middle of a record or block")
    }

    #[inline]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        loop {
            match self.next_or_abbreviation(operands)? {
                Some(entry) => return Ok(entry),
                None => {
                    let abbreviation = self.abbreviation()?;
                    self.abbreviations.push(abbreviation);
                }
            }
        }
    }

    /// The code of the next record, passing over nested blocks; nothing at the end of this block.
    pub fn record(&mut self, operands: &mut Vec<u64>) -> Result<Option<u64>> {
        loop {
            match self.next(operands)? {
                Entry::Record(code) => return Ok(Some(code)),
                Entry::Block(_) => {}
                Entry::End => return Ok(None),
            }
        }
    }

    /// Nothing, if the definition of an abbreviation is next.
    #[inline(always)]
    fn next_or_abbreviation(&mut self, operands: &mut Vec<u64>) -> Result<Option<Entry>> {
        self.pos = position(self.bit);
        operands.clear();
        let entry = match self.fixed(self.width) {
            0 => Entry::End,
            1 => Entry::Block(self.nested_block()?),
            2 => return Ok(None),
            3 => {
                let (code, length) = (self.variable(6), self.length()?);
                operands.extend((0..length).map(|_| self.variable(6)));
                Entry::Record(code)
            }
            id => Entry::Record(self.abbreviated(id as usize - 4, operands)?),
        };
        if self.bit > self.end { Err(self.overrun()) } else { Ok(Some(entry)) }
    }

    #[inline(always)]
    fn abbreviated(&mut self, index: usize, operands: &mut Vec<u64>) -> Result<u64> {
        let abbreviation = self.abbreviations.get(index).cloned();
        let abbreviation = abbreviation.ok_or_else(|| malformed(self.pos, "an abbreviation is not defined"))?;
        let code = self.field(abbreviation.fields[0]);
        operands.extend(abbreviation.fields[1..].iter().map(|&field| self.field(field)));
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(field) => {
                let length = self.length()?;
                operands.extend((0..length).map(|_| self.field(field)));
            }
            Tail::Blob => {
                let (length, start) = (self.length()?, self.bit.next_multiple_of(32) / 8);
                self.blob = self.bytes.get(start..start + length).ok_or_else(|| self.overrun())?;
                self.bit = (8 * (start + length)).next_multiple_of(32);
            }
        }
        Ok(code)
    }

    fn nested_block(&mut self) -> Result<Extent> {
        let (id, width) = (self.variable(8), self.variable(4));
        self.bit = self.bit.next_multiple_of(32);
        let words = self.fixed(32);
        if !(2..=32).contains(&width) || words > self.bits_left() as u64 / 32 {
            return Err(self.overrun());
        }
        let start = self.bit;
        self.bit += 32 * words as usize;
        Ok(Extent { id, start, end: self.bit, width: width as u8 })
    }

    fn abbreviation(&mut self) -> Result<Rc<Abbreviation>> {
        let (mut fields, mut tail, mut in_array) = (Vec::new(), Tail::None, false);
        let (count, invalid) = (self.variable(5), malformed(self.pos, "an abbreviation is not valid"));
        for left in (0..count.min(MAX_FIELDS)).rev() {
            let field = match if self.fixed(1) == 1 { None } else { Some(self.fixed(3)) } {
                None => Field::Literal(self.variable(8)),
                Some(encoding @ (1 | 2)) => match (encoding, self.variable(5)) {
                    (_, 0) => Field::Literal(0),
                    (1, width @ ..=32) => Field::Fixed(width as u8),
                    (2, width @ 2..=32) => Field::Variable(width as u8),
                    _ => return Err(invalid),
                },
                Some(4) => Field::Char6,
                Some(3) if left == 1 => {
                    in_array = true;
                    continue;
                }
                Some(5) if left == 0 && !in_array => {
                    tail = Tail::Blob;
                    continue;
                }
                _ => return Err(invalid),
            };
            match field {
                _ if !in_array => fields.push(field),
                Field::Literal(1..) => return Err(invalid),
                _ => tail = Tail::Array(field),
            }
        }
        if fields.is_empty() || count > MAX_FIELDS { Err(invalid) } else { Ok(Rc::new(Abbreviation { fields, tail })) }
    }

    /// Reads this stream as a `BLOCKINFO` block.
    pub fn block_info(mut self) -> Result<BlockInfo> {
        const SET_BLOCK: u64 = 1;
        let (mut info, mut operands, mut block) = (Vec::new(), Vec::new(), None);
        loop {
            match (self.next_or_abbreviation(&mut operands)?, block) {
                (Some(Entry::End), _) => return Ok(BlockInfo(info)),
                (Some(Entry::Record(SET_BLOCK)), _) => block = operands.first().copied(),
                (Some(_), _) => {}
                (None, Some(block)) if info.len() < MAX_SHARED_ABBREVIATIONS => {
                    info.push((block, self.abbreviation()?))
                }
                (None, _) => return Err(malformed(self.pos, "an abbreviation is out of place")),
            }
        }
    }
}

fn position(bit: usize) -> Pos {
    Pos((bit / (8 / UNITS_PER_BYTE)) as u32)
}

#[cold]
fn padded(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// The operands of a record, taken from the front.
pub struct Record<'r> {
    pub rest: &'r [u64],
    pub pos: Pos,
}

impl<'r> Record<'r> {
    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.rest.split_off_first().copied()
    }

    #[inline(always)]
    pub fn take(&mut self) -> Result<u64> {
        self.optional().ok_or_else(|| self.too_short())
    }

    #[inline(always)]
    pub fn take_array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.rest.split_first_chunk().ok_or_else(|| self.too_short())?;
        self.rest = rest;
        Ok(*first)
    }

    pub fn take_many(&mut self, count: u64) -> Result<&'r [u64]> {
        self.rest.split_off(..count as usize).ok_or_else(|| self.too_short())
    }

    /// Passes over a range of integers that are `bits` wide.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.take().map(|both| (both >> 32) + (both & 0xffff_ffff))? } else { 2 };
        self.take_many(words).map(drop)
    }

    /// An operand that later versions of LLVM added; zero if it is not there.
    pub fn at(&self, index: usize) -> u64 {
        self.rest.get(index).copied().unwrap_or(0)
    }

    #[cold]
    fn too_short(&self) -> Box<crate::Error> {
        malformed(self.pos, "a record has too few operands")
    }
}

pub fn chars(operands: &[u64]) -> impl Iterator<Item = u8> {
    operands.iter().map(|&operand| operand as u8)
}

pub fn string(operands: &[u64]) -> String {
    String::from_utf8_lossy(&chars(operands).collect::<Vec<_>>()).into_owned()
}

/// A number whose lowest bit is its sign. Minus zero is the most negative.
#[inline]
pub fn signed(encoded: u64) -> u64 {
    match encoded {
        1 => 1 << 63,
        _ if encoded & 1 == 1 => (encoded >> 1).wrapping_neg(),
        _ => encoded >> 1,
    }
}
