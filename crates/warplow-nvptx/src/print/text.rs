//! Appending to the output without the formatting machinery, which would cost more than selection does.

pub trait Piece {
    fn append_to(self, out: &mut Vec<u8>);
}

impl Piece for &str {
    #[inline(always)]
    fn append_to(self, out: &mut Vec<u8>) {
        match *self.as_bytes() {
            // The commonest separators are then stored at once, wherever they are written.
            [only] => out.push(only),
            [first, second] => out.extend([first, second]),
            ref bytes => out.extend_from_slice(bytes),
        }
    }
}

impl Piece for &[u8] {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

impl Piece for u64 {
    #[inline(never)]
    fn append_to(self, out: &mut Vec<u8>) {
        match self {
            ..10 => out.push(b'0' + self as u8),
            10..100 => out.extend([b'0' + self as u8 / 10, b'0' + self as u8 % 10]),
            _ => append_long(out, self),
        }
    }
}

#[inline(never)]
fn append_long(out: &mut Vec<u8>, number: u64) {
    if number >= 10_000 {
        return out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
    }
    let (digits, count) = four_digits(number as u32);
    append_start(out, digits.to_le_bytes(), count);
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Piece for $ty {
            #[inline]
            fn append_to(self, out: &mut Vec<u8>) {
                (self as u64).append_to(out);
            }
        }
    )*};
}
numbers!(u8 u32 usize);

/// The digits of a number below 10,000, the first in the lowest byte, and how many they are. All are found at once:
/// first the pairs, then each.
#[inline(always)]
pub fn four_digits(number: u32) -> (u32, usize) {
    let pairs = (number / 100) | (number % 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0xf_000f;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 24).trailing_zeros() / 8;
    ((digits | 0x3030_3030) >> (8 * zeros), 4 - zeros as usize)
}

impl Piece for i64 {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        if self < 0 {
            out.push(b'-');
        }
        self.unsigned_abs().append_to(out);
    }
}

impl<const N: usize> Piece for [u8; N] {
    #[inline(always)]
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend(self);
    }
}

/// A copy of a fixed size needs no call of `memcpy`, so all the bytes are written and the spare ones taken back.
#[inline(always)]
pub fn append_start<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], len: usize) {
    let end = out.len() + len;
    out.extend(bytes);
    out.truncate(end);
}

/// A few bytes of text.
#[derive(Clone, Copy)]
pub struct Short([u8; Self::CAPACITY], u8);

impl Short {
    pub const CAPACITY: usize = 16;

    pub const fn new(text: &[u8]) -> Self {
        let mut bytes = [0; Self::CAPACITY];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text);
        Self(bytes, text.len() as u8)
    }
}

impl Piece for Short {
    #[inline(always)]
    fn append_to(self, out: &mut Vec<u8>) {
        append_start(out, self.0, self.1.into());
    }
}

/// A number in so many hexadecimal digits.
pub struct Hex(pub u64, pub u32);

impl Piece for Hex {
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend((0..self.1).rev().map(|digit| b"0123456789ABCDEF"[(self.0 >> (4 * digit)) as usize & 15]));
    }
}

/// `put!(out, "ld.b", 32)` appends each piece to `out`, a `&mut Vec<u8>`.
macro_rules! put {
    ($out:expr, $($piece:expr),+ $(,)?) => {{
        $($crate::print::text::Piece::append_to($piece, $out);)+
    }};
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_are_written_in_decimal() {
        let powers = (0..10).flat_map(|power| [10u32.pow(power) - 1, 10u32.pow(power)]);
        for number in (0..20_000).chain((0..u32::MAX).step_by(99_991)).chain(powers) {
            let mut text = Vec::new();
            put!(&mut text, number);
            assert_eq!(text, number.to_string().as_bytes());
        }
    }
}
