//! Checks the simulators' arithmetic against an independent implementation, on seeded operands near the edges.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round as Reference};
use warplow_sim::float::{BF16, E4M3, E4M3_FNUZ, E5M2, F16, F32, F64, Format, Round};

const MODES: [(Round, Reference); 5] = [
    (Round::NearestEven, Reference::NearestTiesToEven),
    (Round::NearestAway, Reference::NearestTiesToAway),
    (Round::Zero, Reference::TowardZero),
    (Round::Down, Reference::TowardNegative),
    (Round::Up, Reference::TowardPositive),
];

struct Operands(u64);

impl Operands {
    fn word(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn next(&mut self, format: Format) -> u64 {
        let anchors = [0, format.one(), format.one(), format.largest(false), 1 << format.fraction_bits, self.word()];
        let anchor = anchors[(self.word() % 6) as usize];
        let distance = (self.word() as i64 >> (63 - self.word() % (u64::from(format.fraction_bits) + 4))) as u64;
        format.abs(anchor.wrapping_add(distance)) | (self.word() & format.sign_bit())
    }
}

fn bits<F: Float>(format: Format, value: F) -> u64 {
    if value.is_nan() { format.nan() } else { value.to_bits() as u64 }
}

fn arithmetic<F: Float>(format: Format) {
    let mut operands = Operands(1);
    for _ in 0..4000 {
        let [a, b, c] = [(); 3].map(|()| operands.next(format));
        let [x, y, z] = [a, b, c].map(|value| F::from_bits(value.into()));
        let int = i128::from(operands.word() as i64 >> (operands.word() % 64));
        for (round, reference) in MODES {
            let context = format!("{a:#x} {b:#x} {c:#x} {int} {round:?}");
            assert_eq!(format.add(a, b, round), bits(format, x.add_r(y, reference).value), "{context}");
            assert_eq!(format.mul(a, b, round), bits(format, x.mul_r(y, reference).value), "{context}");
            assert_eq!(format.div(a, b, round), bits(format, x.div_r(y, reference).value), "{context}");
            assert_eq!(format.fma(a, b, c, round), bits(format, x.mul_add_r(y, z, reference).value), "{context}");
            assert_eq!(format.round_int(int, round), bits(format, F::from_i128_r(int, reference).value), "{context}");
        }
    }
}

#[test]
fn arithmetic_is_exact_in_every_mode() {
    arithmetic::<Half>(F16);
    arithmetic::<BFloat>(BF16);
    arithmetic::<Single>(F32);
    arithmetic::<Double>(F64);
}

fn narrowing<F: Float>(to: Format)
where
    Double: FloatConvert<F>,
{
    let mut operands = Operands(2);
    for _ in 0..4000 {
        let near = to.convert(operands.next(to), F64, Round::Zero);
        let a = near ^ (operands.word() & 7) << (50 - to.fraction_bits) ^ operands.word() & 1;
        // No standard says what overflow gives in a format without an infinity.
        if to == E4M3 && F64.to_f64(a).abs() > 448.0 {
            continue;
        }
        for (round, reference) in MODES {
            let want: F = Double::from_bits(a.into()).convert_r(reference, &mut false).value;
            assert_eq!(F64.convert(a, to, round), bits(to, want), "{a:#x} {round:?}");
        }
    }
}

#[test]
fn conversions_round_once() {
    narrowing::<Single>(F32);
    narrowing::<Half>(F16);
    narrowing::<BFloat>(BF16);
    narrowing::<Float8E5M2>(E5M2);
    narrowing::<Float8E4M3FN>(E4M3);
    assert_eq!(E4M3_FNUZ.to_f64(0x7f), 240.0);
    assert_eq!(E4M3_FNUZ.round_f64(-0.0, Round::NearestEven), 0);
}

#[test]
fn square_roots_bracket_the_true_root() {
    let mut operands = Operands(3);
    for _ in 0..4000 {
        let a = F32.abs(operands.next(F32));
        if F32.is_finite(a) {
            let [down, up] = [Round::Down, Round::Up].map(|round| F32.sqrt(a, round));
            let square = |root| F32.to_f64(root) * F32.to_f64(root);
            assert!(square(down) <= F32.to_f64(a) && F32.to_f64(a) <= square(up), "{a:#x}");
            assert_eq!(up - down, u64::from(square(down) != F32.to_f64(a)), "{a:#x}");
        }
        // A root is never halfway between two numbers, so this compares the software path with the host's.
        let a = operands.next(F64);
        assert_eq!(F64.sqrt(a, Round::NearestAway), F64.sqrt(a, Round::NearestEven), "{a:#x}");
    }
}
