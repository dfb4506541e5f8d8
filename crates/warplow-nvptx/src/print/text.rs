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
numbers!(u8 u32 u64 usize i64);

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
