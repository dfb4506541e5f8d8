//! Integer and bitwise operations of one lane. Bits of a result above its width are dropped when it is written.

use super::number::Number;
use super::scalar::{extract, leading_bits, trailing_zeros};
use super::vector::{Function, Lane};
use crate::float::F32;

impl Lane {
    #[inline]
    fn x(&self) -> i128 {
        self.from.value(self.a)
    }

    #[inline]
    fn y(&self) -> i128 {
        self.from.value(self.b)
    }

    /// The third source has the result's type.
    #[inline]
    fn z(&self) -> i128 {
        self.to.value(self.c)
    }

    /// An exact result: saturated with `clamp`, and otherwise wrapped. The mask bit says whether it did not fit.
    #[inline]
    fn fit(&mut self, exact: i128) -> u64 {
        self.bit = self.to.value(exact as u64) != exact;
        if self.clamp { self.to.saturate(exact) } else { exact as u64 }
    }

    #[inline]
    fn shift(&self, raw: u64) -> u32 {
        raw as u32 & (self.from.bits - 1)
    }

    /// The third source plus a function of each pair of packed elements.
    fn accumulate(&mut self, signed: [bool; 2], term: fn(i128, i128) -> i128) -> u64 {
        let element =
            |raw, side: usize, index| Number { signed: signed[side], ..self.from }.value(self.from.element(raw, index));
        let sum: i128 =
            (0..32 / self.from.bits).map(|index| term(element(self.a, 0, index), element(self.b, 1, index))).sum();
        self.to.bits = 32;
        self.fit(self.z() + sum)
    }

    /// Four sums of differences, of the second source from each window on the first. Each adds a part of the third.
    fn slide(&self, skips_zeros: bool) -> u64 {
        let byte = |raw, index| self.from.element(raw, index);
        let counted = || (0..4).filter(|&index| !skips_zeros || byte(self.b, index) != 0);
        let sum = |start| counted().map(|index| byte(self.a, start + index).abs_diff(byte(self.b, index))).sum::<u64>();
        (0..4).map(|start| ((sum(start) + self.to.element(self.c, start)) & 0xffff) << (16 * start)).sum()
    }

    fn float(&self, value: u64) -> u64 {
        F32.round_int(value.into(), self.round)
    }
}

pub(super) fn function(stem: &str, from: Number) -> Option<Function> {
    Some(match stem {
        // v_pk_mov_b32 joins the selected low halves of its sources; a plain move has zero for a second source.
        "mov" if from.bits == 32 => |l| l.a & 0xffff_ffff | l.b << 32,
        "mov" | "movreld" | "movrels" | "movrelsd" | "movrelsd_2" | "accvgpr_read" | "accvgpr_write"
        | "accvgpr_mov" => |l| l.a,
        "cndmask" => |l| if l.bit { l.b } else { l.a },

        "add" | "add_nc" | "add_co" | "add_co_ci" => |l| l.fit(l.x() + l.y() + i128::from(l.bit)),
        "sub" | "sub_nc" | "sub_co" | "sub_co_ci" => |l| l.fit(l.x() - l.y() - i128::from(l.bit)),
        "subrev" | "subrev_nc" | "subrev_co" | "subrev_co_ci" => |l| l.fit(l.y() - l.x() - i128::from(l.bit)),
        "mul" => |l| l.fit(l.x() * l.y()),
        "mul_lo" => |l| l.a.wrapping_mul(l.b),
        "mul_hi" => |l| ((l.x() * l.y()) >> 32) as u64,
        "mad" | "mad_legacy" => |l| {
            let exact = l.x() * l.y() + l.z();
            let result = l.fit(exact);
            l.bit = exact >> 64 & 1 == 1;
            result
        },
        "add3" => |l| l.a + l.b + l.c,
        "xad" => |l| (l.a ^ l.b) + l.c,
        "add_lshl" => |l| (l.a + l.b) << l.shift(l.c),
        "lshl_add" if from.bits == 64 => |l| (l.a << (l.b & 7)).wrapping_add(l.c),
        "lshl_add" => |l| (l.a << l.shift(l.b)) + l.c,
        "min" => |l| l.x().min(l.y()) as u64,
        "max" => |l| l.x().max(l.y()) as u64,
        "min3" => |l| l.x().min(l.y()).min(l.z()) as u64,
        "max3" => |l| l.x().max(l.y()).max(l.z()) as u64,
        "minmax" => |l| l.x().min(l.y()).max(l.z()) as u64,
        "maxmin" => |l| l.x().max(l.y()).min(l.z()) as u64,
        "med3" => |l| l.z().clamp(l.x().min(l.y()), l.x().max(l.y())) as u64,

        "not" => |l| !l.a,
        "and" => |l| l.a & l.b,
        "or" => |l| l.a | l.b,
        "xor" => |l| l.a ^ l.b,
        "xnor" => |l| !(l.a ^ l.b),
        "or3" => |l| l.a | l.b | l.c,
        "xor3" => |l| l.a ^ l.b ^ l.c,
        "bitop3" => |l| {
            let term =
                |row: u8| [(l.a, 4), (l.b, 2), (l.c, 1)].map(|(raw, bit)| if row & bit == 0 { !raw } else { raw });
            (0..8).filter(|row| l.table >> row & 1 == 1).map(term).fold(0, |all, [a, b, c]| all | a & b & c)
        },
        "prng" => |l| next_random(l.a as u32).into(),
        "ashr_pk" => |l| l.to.saturate(l.x() >> l.shift(l.c)) | l.to.saturate(l.y() >> l.shift(l.c)) << 8,
        "and_or" => |l| l.a & l.b | l.c,
        "lshl_or" => |l| l.a << l.shift(l.b) | l.c,
        "lshlrev" => |l| l.b << l.shift(l.a),
        "lshrrev" | "ashrrev" => |l| (l.y() >> l.shift(l.a)) as u64,
        "bfi" => |l| l.a & l.b | !l.a & l.c,
        "bfe" => |l| extract(l.from, l.a, l.shift(l.b), l.shift(l.c)),
        "bfm" => |l| ((1 << l.shift(l.a)) - 1) << l.shift(l.b),
        "bfrev" => |l| l.a.reverse_bits() >> 32,
        "alignbit" => |l| (l.a << 32 | l.b) >> l.shift(l.c),
        "alignbyte" => |l| (l.a << 32 | l.b) >> (8 * (l.c & 3)),
        "perm" => |l| (0..4).map(|byte| permuted_byte(l.a << 32 | l.b, l.c >> (8 * byte) & 0xff) << (8 * byte)).sum(),
        "ctz" => |l| trailing_zeros(l.a),
        "clz" | "cls" => |l| leading_bits(l.from, l.a),
        "bcnt" => |l| u64::from(l.a.count_ones()) + l.b,
        "mbcnt_lo" => |l| u64::from((l.a & ((1 << l.index) - 1)).count_ones()) + l.b,
        "mbcnt_hi" => |l| u64::from((l.a << 32 & ((1 << l.index) - 1)).count_ones()) + l.b,

        "cvt" => |l| l.x() as u64,
        "cvt_pk" => |l| l.to.saturate(l.x()) | l.to.saturate(l.y()) << 16,
        "sat_pk" => |l| l.to.saturate(l.x()) | l.to.saturate(l.from.value(l.a >> 16)) << 8,
        "cvt_f32_ubyte0" => |l| l.float(l.a & 0xff),
        "cvt_f32_ubyte1" => |l| l.float(l.a >> 8 & 0xff),
        "cvt_f32_ubyte2" => |l| l.float(l.a >> 16 & 0xff),
        "cvt_f32_ubyte3" => |l| l.float(l.a >> 24),

        "dot2" | "dot4" | "dot8" | "dot2c" | "dot4c" | "dot8c" if from.sign_varies => {
            |l| l.accumulate([l.neg & 1 != 0, l.neg & 2 != 0], |x, y| x * y)
        }
        "dot2" | "dot4" | "dot8" | "dot2c" | "dot4c" | "dot8c" => |l| l.accumulate([l.from.signed; 2], |x, y| x * y),
        "sad" => |l| l.accumulate([false; 2], |x, y| (x - y).abs()),
        "sad_hi" => |l| l.accumulate([false; 2], |x, y| (x - y).abs() << 16),
        "msad" => |l| l.accumulate([false; 2], |x, y| if y == 0 { 0 } else { (x - y).abs() }),
        "qsad_pk" => |l| l.slide(false),
        "mqsad_pk" => |l| l.slide(true),
        "lerp" => |l| {
            let byte = |raw, index| l.from.element(raw, index);
            (0..4).map(|index| (byte(l.a, index) + byte(l.b, index) + (byte(l.c, index) & 1)) >> 1 << (8 * index)).sum()
        },
        _ => return None,
    })
}

/// `v_prng_b32`.
pub(super) fn next_random(state: u32) -> u32 {
    state << 1 ^ (197 * (state >> 31))
}

fn permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..=7 => bytes >> (8 * selector) & 0xff,
        8..=11 => (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}
