// Bits that are packed into a word and taken out again, as structs that are passed by value and Triton's layouts are.

optimize trunc(or(x, y)) if possible(y) & mask(root) == 0 => trunc(x);
optimize trunc(and(x, C)) if mask(root) & ~C == 0 => trunc(x);
optimize trunc(x) if possible(x) & mask(root) == 0 => 0;
optimize lshr(x, C) if fits(x, C) => 0;
optimize lshr(or(x, y), C) if fits(x, C) => lshr(y, C);
optimize lshr(shl(x, C), C) if C < width(x) && fits(x, width(x) - C) => x;
optimize shl(lshr(x, C), C) if C < width(x) => and(x, ~low(C));
optimize and(x, C) if possible(x) & ~C == 0 => x;
optimize and(x, C) if C & possible(x) & ~ones(x) == 0 => C & ones(x);
optimize shl(and(lshr(x, C), D), C) if C < width(x) => and(x, D << C);
optimize sub(x, and(x, C)) => and(x, ~C);
for op in or xor {
    optimize and(<op>(x, y), C) if possible(y) & C == 0 => and(x, C);
}
optimize or(and(x, C), and(x, D)) => and(x, C | D);
optimize xor(x, y) if possible(x) & possible(y) == 0 => or[disjoint](x, y);

let moved(C, D) = trailing_zeros(D) - trailing_zeros(C);
optimize select(eq(a@and(_, C), 0), 0, D) if is_power_of_two(C) && is_power_of_two(D) && width(a) == width(root) && C <= D => shl(a, moved(C, D));
optimize select(eq(a@and(_, C), 0), 0, D) if is_power_of_two(C) && is_power_of_two(D) && width(a) == width(root) && C > D => lshr(a, moved(D, C));

for extension in zext sext {
    optimize trunc(shl(<extension>(x), C)) if C < width(x) && width(x) == width(root) => shl(x, C);
    for op in add mul {
        optimize trunc(<op>(<extension>(x), C)) if width(x) == width(root) => <op>(x, C);
        optimize trunc(<op>(<extension>(x), <extension>(y))) if width(x) == width(root) && width(y) == width(root) => <op>(x, y);
    }
}

// Neighbouring indices share their quotients and remainders, once the constant that parts them is taken out.
let carries_not(x, C, count) = count < width(x) && (possible(x) & low(count)) + (C & low(count)) <= low(count);
optimize lshr(add(x, C), D) if C & low(D) != 0 && carries_not(x, C, D) => lshr(add(x, C & ~low(D)), D);
optimize and(add(x, C), D) if C & low(trailing_zeros(D)) != 0 && carries_not(x, C, trailing_zeros(D)) => and(add(x, C & ~low(trailing_zeros(D))), D);
optimize and(add(x, C), D) if D & D + 1 == 0 && C & ~D != 0 => and(add(x, C & D), D);
optimize and(add(x, C), D) if D & D + 1 == 0 && C <= D && at_most(possible(x) & D, D - C) && D < sign(x) => add[nuw | nsw](and(x, D), C);
optimize lshr(a@add(x, C), D) if has(a, nuw) && D < width(x) && C & low(D) == 0 => add[nuw](lshr(x, D), C >> D);
