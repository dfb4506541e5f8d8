// Bits that are packed into a word and taken out again, as structs that are passed by value and Triton's layouts are.

optimize trunc(or(x:i32|i64, y)) if possible(y) & mask(root) == 0 => trunc(x);
optimize trunc(and(x:i32|i64, C)) if mask(root) & ~C == 0 => trunc(x);
optimize trunc(x:i32|i64) if possible(x) & mask(root) == 0 => 0;
optimize lshr:i32|i64(x, C) if fits(x, C) => 0;
optimize lshr:i32|i64(or(x, y), C) if fits(x, C) => lshr(y, C);
optimize lshr:i32|i64(shl(x, C), C) if C < width(x) && fits(x, width(x) - C) => x;
optimize shl:i32|i64(lshr(x, C), C) if C < width(x) => and(x, ~low(C));
optimize and:i32|i64(x, C) if possible(x) & ~C == 0 => x;
optimize and:i32|i64(x, C) if C & possible(x) & ~ones(x) == 0 => C & ones(x);
optimize shl:i32|i64(and(lshr(x, C), D), C) if C < width(x) => and(x, D << C);
optimize sub:i32|i64(x, and(x, C)) => and(x, ~C);
for op in or xor {
    optimize and:i32|i64(<op>(x, y), C) if possible(y) & C == 0 => and(x, C);
}
optimize or:i32|i64(and(x, C), and(x, D)) => and(x, C | D);
optimize xor:i32|i64(x, y) if possible(x) & possible(y) == 0 => or[disjoint](x, y);

let moved(C, D) = trailing_zeros(D) - trailing_zeros(C);
optimize select:i32(eq(a@and:i32(_, C), 0), 0, D) if is_power_of_two(C) && is_power_of_two(D) && C <= D => shl(a, moved(C, D));
optimize select:i32(eq(a@and:i32(_, C), 0), 0, D) if is_power_of_two(C) && is_power_of_two(D) && C > D => lshr(a, moved(D, C));

for extension in zext sext {
    optimize trunc:i32(shl(<extension>:i64(x:i32), C)) if C < width(x) => shl(x, C);
    for op in add mul {
        optimize trunc:i32(<op>(<extension>:i64(x:i32), C)) => <op>(x, C);
        optimize trunc:i32(<op>(<extension>:i64(x:i32), <extension>(y:i32))) => <op>(x, y);
    }
}

// Neighbouring indices share their quotients and remainders, once the constant that parts them is taken out.
let carries_not(x, C, count) = count < width(x) && (possible(x) & low(count)) + (C & low(count)) <= low(count);
optimize lshr:i32(add(x, C), D) if C & low(D) != 0 && carries_not(x, C, D) => lshr(add(x, C & ~low(D)), D);
optimize and:i32(add(x, C), D) if C & low(trailing_zeros(D)) != 0 && carries_not(x, C, trailing_zeros(D)) => and(add(x, C & ~low(trailing_zeros(D))), D);
optimize and:i32(add(x, C), D) if D & D + 1 == 0 && C & ~D != 0 => and(add(x, C & D), D);
optimize and:i32(add(x, C), D) if D & D + 1 == 0 && C <= D && at_most(possible(x) & D, D - C) && D < sign(x) => add[nuw | nsw](and(x, D), C);
optimize lshr:i32(a@add(x, C), D) if has(a, nuw) && D < width(x) && C & low(D) == 0 => add[nuw](lshr(x, D), C >> D);

// Neighbouring indices share their sums too, and so only one stays in a register.
let is_below_both(C, x, y) = C >> trailing_zeros(possible(x) | possible(y) | sign(x)) == 0;
optimize add:i32(a@or(x, C), y) if has(a, disjoint) && (is_below_both(C, x, y) || (possible(x) | C) & possible(y) == 0)
    => or[disjoint](add[kept(nuw | nsw)](x, y), C);
