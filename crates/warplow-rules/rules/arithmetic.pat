// Sums, products and quotients.

for op in add sub {
    always <op>(x, 0) => x;
}
always mul(_, 0) => 0;
always mul(x, 1) => x;
sub(x, x) => 0;

add(a@add(x, C), D) => add[shared(a, nuw | when((C ^ C + D) & (D ^ C + D) & sign(x) == 0, nsw))](x, C + D);
sub(x, C) => add[kept(when(C != sign(x), nsw))](x, 0 - C);
// In the DAG, the outer constant may be the offset of an address.
optimize add(sub(C, x), D) => sub(C + D, x);
optimize add(x, sub(0, y)) => sub(x, y);
optimize sub(x, sub(0, y)) => add(x, y);
optimize sub(add(x, y), x) => y;
optimize add(sub(x, y), y) => x;

// Factors of half the width cannot overflow.
let is_short(C) = extend(C, width(C) >> 1) == signed(C);
mul(a@mul(x, C), D) => mul[shared(a, nuw | when(is_short(C) && is_short(D), nsw))](x, C * D);
mul(x, -1) => sub[kept(nsw)](0, x);
mul(x, C) if is_power_of_two(C) => shl[kept(nuw | when(C != sign(x), nsw))](x, trailing_zeros(C));
optimize mul(zext(flag:i1), x) => select(flag, x, 0);
for op in umulhi smulhi {
    dag <op>(_, 0) => 0;
}

for (quotient remainder) in (udiv urem) (sdiv srem) {
    <quotient>(x, 1) => x;
    <remainder>(_, 1) => 0;
}
udiv(x, C) if is_power_of_two(C) => lshr[kept(exact)](x, trailing_zeros(C));
urem(x, C) if is_power_of_two(C) => and(x, C - 1);
for op in udiv urem sdiv srem {
    dag <op>(_, 0) => 0;
}
for op in urem srem {
    ranges <op>(x, y) if natural(x) && !at_most(lowest(y), highest(x)) => x;
}
ranges dag sdiv(x, y) if natural(x) && natural(y) => udiv[kept(exact)](x, y);
ranges dag srem(x, y) if natural(x) && natural(y) => urem(x, y);
for op in udiv urem {
    dag <op>:i64(x, y) if fits(x, 32) && fits(y, 32) => zext(<op>:i32(trunc(x), trunc(y)));
}
// With 32 bits, the most negative dividend over -1 would overflow.
for op in sdiv srem {
    dag <op>:i64(x, y) if fits_signed(x, 31) && fits_signed(y, 32) => sext(<op>:i32(trunc(x), trunc(y)));
}

for op in smin smax umin umax {
    <op>(x, x) => x;
}
umin(_, 0) => 0;
umax(x, 0) => x;
dag abs(x) if natural(x) => x;
let below(x, y) = at_most(highest(x), lowest(y));
for (least greatest holds) in (smin smax 1) (umin umax "natural(x) && natural(y)"), (a b) in (x y) (y x) {
    ranges <least>(x, y) if <holds> && below(<a>, <b>) => <a>;
    ranges <greatest>(x, y) if <holds> && below(<a>, <b>) => <b>;
}
