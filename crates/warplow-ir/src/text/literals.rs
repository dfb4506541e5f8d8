//! Integer and floating-point literals, in the spellings of every LLVM.

use super::cursor::Cursor;
use crate::{Error, Kind, Result};
use rustc_apfloat::{Float, Round, ieee};

impl Cursor<'_> {
    /// A decimal integer, modulo 2^64.
    #[inline(always)]
    pub(super) fn decimal(&mut self) -> Result<u64> {
        let negative = self.peek() == b'-';
        let start = self.at() + usize::from(negative);
        let (mut value, mut at) = (0u64, start);
        while let digit @ 0..=9 = self.byte(at).wrapping_sub(b'0') {
            value = value.wrapping_mul(10).wrapping_add(digit.into());
            at += 1;
        }
        if at == start || matches!(self.byte(at), b'.' | b'x') {
            return Err(self.expected("an integer"));
        }
        self.move_to(at);
        Ok(if negative { value.wrapping_neg() } else { value })
    }

    /// An integer in any spelling, as the little-endian bytes of an integer of `bits` bits.
    pub(super) fn integer_bytes(&mut self, bits: u32) -> Result<Vec<u8>> {
        let (prefix, radix) = match self.rest() {
            [b'u' | b's', b'0', b'x', ..] => (3, 16),
            [b'-', ..] => (1, 10),
            _ => (0, 10),
        };
        let mut bytes = vec![0u8; bits.div_ceil(8) as usize];
        let (mut end, mut used) = (self.at() + prefix, 0);
        while let Some(mut carry) = char::from(self.byte(end)).to_digit(radix) {
            used = bytes.len().min(used + 1);
            for byte in &mut bytes[..used] {
                carry += u32::from(*byte) * radix;
                (*byte, carry) = (carry as u8, carry >> 8);
            }
            end += 1;
        }
        if end == self.at() + prefix || matches!(self.byte(end), b'.' | b'x') {
            return Err(self.expected("an integer"));
        }
        match self.peek() {
            b'-' => {
                let mut carry = true;
                bytes.iter_mut().for_each(|byte| (*byte, carry) = (!*byte).overflowing_add(carry.into()));
            }
            // The highest set bit of a signed hexadecimal is its sign.
            b's' => {
                if let Some(top) = bytes.iter().rposition(|&byte| byte != 0) {
                    bytes[top] |= 0xff << bytes[top].ilog2();
                    bytes[top + 1..].fill(0xff);
                }
            }
            _ => {}
        }
        if let Some(top) = bytes.last_mut() {
            *top &= 0xff >> (bits.wrapping_neg() % 8);
        }
        self.move_to(end);
        Ok(bytes)
    }

    pub(super) fn at_float(&self) -> bool {
        matches!(self.rest(), [b'0'..=b'9' | b'-' | b'+', ..] | [b'f', b'0', b'x', ..])
    }

    /// The bits of a float of the given kind.
    pub(super) fn float(&mut self, kind: Kind) -> Result<u128> {
        let rest = self.rest();
        if let [b'0', b'.', b'0', b'0', b'0', b'0', b'0', b'0', b'e', b'+', b'0', b'0', b',' | b')' | b'\n', ..] = rest
        {
            self.advance(12);
            return Ok(0);
        }
        if let Some([b'0', b'x', digits @ .., b',' | b')' | b'\n' | b' ']) = self.bytes::<19>(self.at())
            && let Some(double) =
                digits.iter().try_fold(0, |bits, &digit| Some(bits << 4 | u64::from(char::from(digit).to_digit(16)?)))
            && let Some(bits) = narrow_exactly(double, kind)
        {
            self.advance(18);
            return Ok(bits);
        }
        let in_literal = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'+' | b'-');
        let mut length = rest.iter().take(2000).take_while(|byte| in_literal(byte)).count();
        if rest[..length].ends_with(b"nan") && rest.get(length) == Some(&b'(') {
            length += 1 + rest[length + 1..].iter().take(40).take_while(|byte| in_literal(byte)).count();
            length += usize::from(rest.get(length) == Some(&b')'));
        }
        let literal = std::str::from_utf8(&rest[..length]).unwrap_or_default();
        let Some(bits) = parse_float(literal, kind) else {
            let name = format!("{kind:?}").to_lowercase();
            return Err(Error::at(self.pos(), format!("`{literal}` is not a constant of type `{name}`")));
        };
        self.advance(length);
        Ok(bits)
    }
}

/// The widths of the exponent and of the stored significand.
fn format(kind: Kind) -> (u32, u32) {
    match kind {
        Kind::Half => (5, 10),
        Kind::BFloat => (8, 7),
        Kind::Float => (8, 23),
        Kind::Double => (11, 52),
        _ => (15, 112),
    }
}

fn parse_float(literal: &str, kind: Kind) -> Option<u128> {
    let (exponent_bits, fraction_bits) = format(kind);
    let width = 1 + exponent_bits + fraction_bits;
    let hex = |digits: &str, width: u32| {
        let bits = u128::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        (u128::BITS - bits.leading_zeros() <= width).then_some(bits)
    };
    match literal.as_bytes() {
        [b'f', b'0', b'x', ..] => return hex(&literal[3..], width),
        [b'0', b'x', b'H', ..] => return hex(&literal[3..], 16).filter(|_| kind == Kind::Half),
        [b'0', b'x', b'R', ..] => return hex(&literal[3..], 16).filter(|_| kind == Kind::BFloat),
        // The low half comes first.
        [b'0', b'x', b'L', ..] => {
            return hex(&literal[3..], 128).filter(|_| kind == Kind::Fp128).map(|bits| bits.rotate_left(64));
        }
        [b'0', b'x', digits @ ..] if !digits.contains(&b'.') => {
            return narrow_exactly(hex(&literal[2..], 64)? as u64, kind);
        }
        _ => {}
    }

    let magnitude = literal.strip_prefix(['+', '-']).unwrap_or(literal);
    let sign = u128::from(literal.starts_with('-')) << (width - 1);
    let (infinity, quiet) = (((1u128 << exponent_bits) - 1) << fraction_bits, 1u128 << (fraction_bits - 1));
    let payload = |prefix| hex(magnitude.strip_prefix(prefix)?.strip_suffix(')')?, fraction_bits - 1);
    let rounded = match (magnitude.as_bytes().first()?, kind) {
        (b'i', _) if magnitude == "inf" => infinity,
        (b'q', _) if magnitude == "qnan" => infinity | quiet,
        (b'n', _) => infinity | quiet | payload("nan(0x")?,
        (b's', _) => infinity | payload("snan(0x").filter(|&bits| bits != 0)?,
        (first, _) if !first.is_ascii_digit() || !magnitude.contains('.') => return None,
        (_, Kind::Float) if !magnitude.starts_with("0x") => magnitude.parse::<f32>().ok()?.to_bits().into(),
        (_, Kind::Double) if !magnitude.starts_with("0x") => magnitude.parse::<f64>().ok()?.to_bits().into(),
        (_, Kind::Half) => round::<ieee::Half>(magnitude)?,
        (_, Kind::BFloat) => round::<ieee::BFloat>(magnitude)?,
        (_, Kind::Float) => round::<ieee::Single>(magnitude)?,
        (_, Kind::Double) => round::<ieee::Double>(magnitude)?,
        _ => round::<ieee::Quad>(magnitude)?,
    };
    Some(sign | rounded)
}

fn round<F: Float>(magnitude: &str) -> Option<u128> {
    Some(F::from_str_r(magnitude, Round::NearestTiesToEven).ok()?.value.to_bits())
}

/// A double as a float of another kind, if that holds it exactly. A NaN keeps its payload and stays signalling.
fn narrow_exactly(double: u64, kind: Kind) -> Option<u128> {
    match kind {
        Kind::Double => return Some(double.into()),
        Kind::Fp128 => return None,
        _ => {}
    }
    let (exponent_bits, fraction_bits) = format(kind);
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let top = (1 << exponent_bits) - 1;
    let (exponent, significand, extra_shift) = match exponent - 1023 + top / 2 {
        _ if exponent == 0x7ff => (top, fraction, 0),
        _ if double << 1 == 0 => (0, 0, 0),
        rebiased if rebiased >= top => return None,
        rebiased if rebiased <= 0 => (0, fraction | 1 << 52, (1 - rebiased) as u32),
        rebiased => (rebiased, fraction, 0),
    };
    let shift = 52 - fraction_bits + extra_shift;
    let kept = significand.checked_shr(shift).filter(|kept| kept << shift == significand)?;
    Some((((double >> 63) << exponent_bits | exponent as u64) << fraction_bits | kept).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_in_every_spelling() {
        for (literal, kind, bits) in [
            ("1.500000e+00", Kind::Float, Some(0x3fc0_0000)),
            ("-0.0", Kind::Half, Some(0x8000)),
            ("1.0", Kind::BFloat, Some(0x3f80)),
            ("1.0", Kind::Fp128, Some(0x3fff << 112)),
            ("0x1.8p1", Kind::Double, Some(3f64.to_bits().into())),
            ("0x3FB99999A0000000", Kind::Float, Some(0.1f32.to_bits().into())),
            ("0x3FB999999999999A", Kind::Float, None),
            ("0x36A0000000000000", Kind::Float, Some(1)),
            ("0x3690000000000000", Kind::Float, None),
            ("0x47F0000000000000", Kind::Float, None),
            ("0xFFF0000020000000", Kind::Float, Some(0xff80_0001)),
            ("0x3FF0000000000000", Kind::Half, Some(0x3c00)),
            ("0xH3C00", Kind::Half, Some(0x3c00)),
            ("0xH3C00", Kind::BFloat, None),
            ("0xL00000000000000013FFF000000000000", Kind::Fp128, Some(0x3fff << 112 | 1)),
            ("f0xBCDAC9B8", Kind::Float, Some(0xbcda_c9b8)),
            ("f0xBCDAC9B8", Kind::Half, None),
            ("-inf", Kind::Half, Some(0xfc00)),
            ("+qnan", Kind::Float, Some(0x7fc0_0000)),
            ("+nan(0x3F)", Kind::BFloat, Some(0x7fff)),
            ("-snan(0x1)", Kind::Float, Some(0xff80_0001)),
            ("1", Kind::Float, None),
        ] {
            assert_eq!(parse_float(literal, kind), bits, "{literal} as {kind:?}");
        }
    }

    #[test]
    fn wide_integers() {
        let bytes = |text: &str, bits| Cursor::new(text.as_bytes(), 0).integer_bytes(bits).unwrap();
        assert_eq!(bytes("-170141183460469231731687303715884105728", 128), i128::MIN.to_le_bytes());
        assert_eq!(bytes("-1", 65), [255, 255, 255, 255, 255, 255, 255, 255, 1]);
        assert_eq!(bytes("u0x1234", 24), [0x34, 0x12, 0]);
        assert_eq!(bytes("s0x0008", 16), [0xf8, 0xff]);
    }
}
