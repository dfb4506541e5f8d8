"""Prints the constants and polynomials of the math library.

    python3 xtask/math/coefficients.py | rustfmt > crates/warplow-codegen/src/legalize/math/coefficients.rs

Each polynomial interpolates the tail of a Taylor series at Chebyshev nodes, which is within a bit or so of the best
one of its degree. The arithmetic is on fractions.
"""

import math
import struct
from collections.abc import Callable
from fractions import Fraction

PRECISION = 1400
TWO_OVER_PI_WORDS = 19
SERIES_TERMS = 40


def inverse_tangent(reciprocal: int, hyperbolic: bool = False) -> Fraction:
    """atan or atanh of 1 / reciprocal."""
    total, power, n = 0, (1 << PRECISION) // reciprocal, 0
    while power:
        total += power // (2 * n + 1) * (1 if hyperbolic or n % 2 == 0 else -1)
        power //= reciprocal * reciprocal
        n += 1
    return Fraction(total, 1 << PRECISION)


PI = 16 * inverse_tangent(5) - 4 * inverse_tangent(239)
LN_2 = 2 * inverse_tangent(3, hyperbolic=True)
LN_10 = 3 * LN_2 + 2 * inverse_tangent(9, hyperbolic=True)

Tail = Callable[[Fraction], Fraction]


def series(term: Callable[[int], Fraction]) -> Tail:
    return lambda x: sum((term(n) * x**n for n in range(SERIES_TERMS)), Fraction(0))


def atan_tail(z: Fraction) -> Fraction:
    """By Euler's series for atan(x) / x, which converges at 1 too."""
    ratio, term, total = z / (1 + z), 1 / (1 + z), Fraction(0)
    for n in range(1, 4 * SERIES_TERMS):
        total += term
        term = Fraction(round(term * ratio * 2 * n / (2 * n + 1) * 2**200), 2**200)
    return (total - 1) / z


def interpolate(function: Tail, low: float, high: float, count: int) -> list[Fraction]:
    """The coefficients, from the constant one up."""
    cosines = (math.cos(math.pi * (index + 0.5) / count) for index in range(count))
    nodes = [Fraction(round((low + high + (high - low) * cosine) * 2**23), 2**24) for cosine in cosines]
    differences = [function(node) for node in nodes]
    for order in range(1, count):
        for index in reversed(range(order, count)):
            differences[index] = (differences[index] - differences[index - 1]) / (nodes[index] - nodes[index - order])
    result: list[Fraction] = []
    for node, difference in zip(reversed(nodes), reversed(differences), strict=True):
        result = [lower - node * own for lower, own in zip([difference, *result], [*result, Fraction(0)], strict=True)]
    return result


def single(value: Fraction) -> str:
    """The shortest spelling of the nearest float."""
    image = struct.pack("f", float(value))
    spellings = (f"{struct.unpack('f', image)[0]:.{digits}e}" for digits in range(9))
    return repr(float(next(text for text in spellings if struct.pack("f", float(text)) == image)))


# The name, what it is, the function, its interval, and the number of terms for floats and for doubles.
POLYNOMIALS: list[tuple[str, str, Tail, float, float, int, int]] = [
    ("EXP", "exp(x) = 1 + x + x^2 P(x)", series(lambda n: Fraction(1, math.factorial(n + 2))), -0.35, 0.35, 6, 11),
    (
        "LOG",
        "2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2)",
        series(lambda n: Fraction(2, 2 * n + 5)),
        0,
        0.0295,
        3,
        8,
    ),
    (
        "SIN",
        "sin(x) = x + x^3 P(x^2)",
        series(lambda n: Fraction(-((-1) ** n), math.factorial(2 * n + 3))),
        0,
        0.66,
        4,
        7,
    ),
    (
        "COS",
        "cos(x) = 1 - x^2 / 2 + x^4 P(x^2)",
        series(lambda n: Fraction((-1) ** n, math.factorial(2 * n + 4))),
        0,
        0.66,
        3,
        6,
    ),
    (
        "ASIN",
        "asin(x) = x + x^3 P(x^2)",
        series(lambda n: Fraction(math.comb(2 * n + 2, n + 1), 4 ** (n + 1) * (2 * n + 3))),
        0,
        0.25,
        6,
        13,
    ),
    ("ATAN", "atan(x) = x + x^3 P(x^2)", atan_tail, 0, 1, 10, 22),
]


def main() -> None:
    print("//! Made by `xtask/math/coefficients.py`.\n\n#![allow(clippy::approx_constant)]\n")
    print("use super::{Constant, Polynomial};\n")
    constants = {"LN_2": LN_2, "LN_10": LN_10, "LOG2_E": 1 / LN_2, "LOG10_E": 1 / LN_10, "HALF_PI": PI / 2}
    for name, value in (constants | {"TWO_THIRDS": Fraction(2, 3)}).items():
        terms: list[float] = []
        for _ in range(3):
            terms.append(float(value - sum(map(Fraction, terms))))
        print(f"pub const {name}: Constant = Constant({terms});")
    for name, meaning, function, low, high, singles, doubles in POLYNOMIALS:
        print(f"\n/// `{meaning}`, where the argument of `P` is from {low} to {high}.")
        print(f"pub const {name}: Polynomial = Polynomial {{")
        print(f"single: &[{', '.join(map(single, interpolate(function, low, high, singles)))}],")
        print(f"double: &{list(map(float, interpolate(function, low, high, doubles)))} }};")
    bits = int(2 / PI * 2 ** (64 * TWO_OVER_PI_WORDS))
    words = ", ".join(f"{bits >> 64 * index & (2**64 - 1):#021_x}" for index in reversed(range(TWO_OVER_PI_WORDS)))
    print("\n/// The fraction of `2 / pi`, most significant word first.")
    print(f"pub const TWO_OVER_PI: [u64; {TWO_OVER_PI_WORDS}] = [{words}];")


if __name__ == "__main__":
    main()
