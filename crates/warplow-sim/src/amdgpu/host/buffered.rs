//! Buffered `printf`. The buffer has the number of bytes in use, the number that there is room for, and then a record
//! for each call. The metadata holds the formats.

use super::{Packed, Print, TOO_FEW};
use crate::Error;
use crate::memory::{Memory, read_le};
use crate::printf::{self, Arguments};

const ROOM: u32 = 1 << 20;

pub(super) fn allocate(memory: &mut Memory) -> Result<u64, Error> {
    let buffer = memory.allocate("the buffer of `printf`".into(), 8 + u64::from(ROOM), 8)?;
    memory.write(buffer + 4, 4).map_err(Error::Module)?.copy_from_slice(&ROOM.to_le_bytes());
    Ok(buffer)
}

pub(super) fn print(buffer: u64, formats: &[String], memory: &Memory, print: Print) -> Result<(), String> {
    let mut records = memory.read(buffer + 8, read_le(memory.read(buffer, 4)?) as usize)?;
    // OpenCL numbers its formats from 1.
    let is_hip = formats.iter().any(|format| format.starts_with("0:0:"));
    while let Some(first) = records.split_off(..4).map(read_le) {
        let text = if is_hip { hip(first, formats, &mut records)? } else { opencl(first, formats, &mut records)? };
        print(is_hip && first & 1 == 1, text);
    }
    Ok(())
}

const UNKNOWN: &str = "a record has a format that the metadata lacks";

/// The first word has the stream, whether the format is named by its hash, and the size of the record.
fn hip(first: u64, formats: &[String], records: &mut &[u8]) -> Result<String, String> {
    let mut values = Packed(records.split_off(..((first >> 2) as usize).wrapping_sub(4)).ok_or(TOO_FEW)?);
    if first & 2 == 0 {
        return values.format();
    }
    let prefix = format!("0:0:{:x},", values.integer(8)?);
    printf::format(formats.iter().find_map(|format| format.strip_prefix(&prefix)).ok_or(UNKNOWN)?, &mut values)
}

/// The first word is the number of a format, which is written `number:count:size:...:text`.
fn opencl(number: u64, formats: &[String], records: &mut &[u8]) -> Result<String, String> {
    let prefix = format!("{number}:");
    let mut rest = formats.iter().find_map(|format| format.strip_prefix(&prefix)).ok_or(UNKNOWN)?;
    let mut field = || {
        let (digits, after) = rest.split_once(':')?;
        rest = after;
        digits.parse::<usize>().ok()
    };
    let values = (0..field().ok_or(UNKNOWN)?).map(|_| records.split_off(..field()?));
    let mut values: Vec<&[u8]> = values.collect::<Option<_>>().ok_or(TOO_FEW)?;
    values.reverse();
    let escapes = [
        ("\\72", ":"),
        ("\\a", "\x07"),
        ("\\b", "\x08"),
        ("\\f", "\x0c"),
        ("\\n", "\n"),
        ("\\r", "\r"),
        ("\\v", "\x0b"),
    ];
    let format = escapes.into_iter().fold(rest.to_owned(), |text, (escape, character)| text.replace(escape, character));
    printf::format(&format, &mut Listed(values))
}

/// The bytes of each value, the last first.
struct Listed<'a>(Vec<&'a [u8]>);

impl Arguments for Listed<'_> {
    fn integer(&mut self, _size: usize) -> Result<u64, String> {
        self.0.pop().map(|bytes| read_le(&bytes[..bytes.len().min(8)])).ok_or_else(|| TOO_FEW.into())
    }

    fn float(&mut self) -> Result<f64, String> {
        match (self.0.last().map(|bytes| bytes.len()), self.integer(8)?) {
            (Some(8), bits) => Ok(f64::from_bits(bits)),
            (Some(4), bits) => Ok(f32::from_bits(bits as u32).into()),
            _ => Err("the simulator prints only `float` and `double`".into()),
        }
    }

    fn string(&mut self, limit: usize) -> Result<String, String> {
        let bytes = self.0.pop().ok_or(TOO_FEW)?.iter().copied().take_while(|&byte| byte != 0);
        Ok(String::from_utf8_lossy(&bytes.take(limit).collect::<Vec<_>>()).into_owned())
    }

    fn split_vector(&mut self, lanes: usize) -> Result<(), String> {
        let bytes = self.0.pop().ok_or(TOO_FEW)?;
        self.0.extend(bytes.chunks((bytes.len() / lanes.next_power_of_two()).max(1)).take(lanes).rev());
        Ok(())
    }
}
