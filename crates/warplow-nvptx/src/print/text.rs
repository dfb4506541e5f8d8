//! Appending to the output without the formatting machinery, which would cost more than selection does.

pub trait Piece {
    fn append_to(self, out: &mut Vec<u8>);
}

impl Piece for &str {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
    }
}

impl Piece for &[u8] {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl Piece for $ty {
            #[inline]
            fn append_to(self, out: &mut Vec<u8>) {
                itoa::Buffer::new().format(self).append_to(out);
            }
        }
    )*};
}
numbers!(u8 u64 usize);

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

impl Piece for u32 {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        if self >= 10_000 {
            return u64::from(self).append_to(out);
        }
        let (digits, count) = four_digits(self);
        append_start(out, digits.to_le_bytes(), count);
    }
}

impl Piece for i64 {
    fn append_to(self, out: &mut Vec<u8>) {
        match u32::try_from(self) {
            Ok(small) => small.append_to(out),
            Err(_) => itoa::Buffer::new().format(self).append_to(out),
        }
    }
}

impl<const N: usize> Piece for [u8; N] {
    #[inline]
    fn append_to(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self);
    }
}

/// A copy of a fixed size needs no call of `memcpy`, so all the bytes are written and the spare ones taken back.
#[inline(always)]
pub fn append_start<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// A few bytes of text.
#[derive(Clone, Copy)]
pub struct Short([u8; Self::CAPACITY], u8);

impl Short {
    pub const CAPACITY: usize = 16;

    pub fn new(text: &[u8]) -> Self {
        Self(std::array::from_fn(|index| text.get(index).copied().unwrap_or(0)), text.len() as u8)
    }
}

impl Piece for Short {
    #[inline]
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
