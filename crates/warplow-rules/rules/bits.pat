// Logic and shifts.

for op in or xor shl lshr ashr {
    always <op>(x, 0) => x;
}
always and(_, 0) => 0;
always and(x, -1) => x;
always or(_, -1) => -1;
for op in and or {
    <op>(x, x) => x;
}
xor(x, x) => 0;

ranges dag and(x, C) if possible(x) & ~C == 0 => x;
dag and(x, C) if C & possible(x) & ~ones(x) == 0 => C & ones(x);
dag or(x, C) if C & ~ones(x) == 0 => x;
and(and(x, C), D) => and(x, C & D);
or(or(x, C), D) => or(x, C | D);
xor(xor(x, C), D) => xor(x, C ^ D);
for extension in anyext sext {
    dag and(<extension>(x), C) if C <= mask(x) => and(zext(x), C);
}
dag and(sext_inreg(x, N), C) if C <= low(N) => and(x, C);
// With a constant, it may be the offset of an address.
dag or:i64(pack:i64(0, upper:i32), x) if fits(x, 32) && !is(x, const) => pack(trunc(x), upper);

for op in shl lshr ashr {
    <op>(0, _) => 0;
    dag <op>(undef, _) => 0;
    <op>(a@<op>(x, C), D) if C + D < width(x) => <op>[shared(a, nuw | nsw)](x, C + D);
}
for op in shl lshr {
    dag <op>(x, C) if C >= width(x) => 0;
    <op>(<op>(x, C), D) if C + D >= width(x) => 0;
}
dag ashr(x, C) if C >= width(x) => ashr(x, width(x) - 1);
ashr(ashr(x, C), D) if C + D >= width(x) => ashr(x, width(x) - 1);
optimize lshr(a@shl(x, C), C) if has(a, nuw) => x;
dag lshr(x, C) if fits(x, C) => 0;
ranges dag ashr(x, y) if natural(x) => lshr[kept(exact)](x, y);
dag ashr(shl(x, C), C) if C < width(x) => sext_inreg(x, width(x) - C);

// A long shift of a long word involves only one half.
dag ashr:i64(x, C) if C >= 32 && C < 64 => sext(ashr:i32(high(x), C - 32));
dag lshr:i64(x, C) if C >= 32 && C < 64 => zext(lshr:i32(high(x), C - 32));
dag shl:i64(x, C) if C >= 32 && C < 64 => pack(0, shl:i32(trunc(x), C - 32));

let turn(C) = C & width(root) - 1;
let either_is_fixed(x, y) = is(x, const) || is(x, undef) || is(y, const) || is(y, undef);
dag fshl(x, _, C) if turn(C) == 0 => x;
dag fshr(_, y, C) if turn(C) == 0 => y;
dag fshl(x, y, C) if turn(C) != 0 && either_is_fixed(x, y) => or(shl(x, turn(C)), lshr(y, turn(0 - C)));
dag fshr(x, y, C) if turn(C) != 0 && either_is_fixed(x, y) => or(shl(x, turn(0 - C)), lshr(y, turn(C)));

dag sext_inreg(x, N) if fits_signed(x, N) => x;
dag sext_inreg:i64(x, 32) => sext(trunc:i32(x));
dag sext_inreg(and(x, C), N) if low(N) & ~C == 0 => sext_inreg(x, N);
for extension in anyext zext {
    dag sext_inreg(<extension>(x), N) if N == width(x) => sext(x);
}
