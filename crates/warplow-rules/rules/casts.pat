// Changes of width and of type. A rule whose result is a matched value applies only where the two have one type.

for op in trunc zext sext anyext bitcast fpext fptrunc {
    dag <op>(x) => x;
}
for op in trunc bitcast {
    <op>(undef) => undef;
}
for op in high anyext {
    dag <op>(undef) => undef;
}
dag bitcast(C) => C;
bitcast(bitcast(x)) => x;
bitcast(bitcast(x)) => bitcast(x);

for (extension stages) in (zext "optimize dag") (sext "optimize dag") (anyext dag) {
    <stages> trunc(<extension>(x)) => x;
    <stages> trunc(a@<extension>(x)) if width(x) < width(root) => <extension>[flags(a)](x);
    <stages> trunc(<extension>(x)) if width(x) > width(root) => trunc(x);
    <stages> <extension>(a@<extension>(x)) => <extension>[flags(a)](x);
}
trunc(trunc(x)) => trunc(x);
optimize sext(a@zext(x)) => zext[flags(a)](x);
optimize zext(a@trunc(x)) => and(x, mask(a));
ranges zext(x) if natural(x) => zext[nneg](x);

dag trunc(pack(x, _)) if width(x) >= width(root) => trunc(x);
dag trunc:i1(x:i16) => ne(and(anyext:i32(x), 1), 0);
dag trunc:i1(x) => ne(and(x, 1), 0);
dag trunc:i16(lshr:i32(x, 16)) => high(x);
dag trunc(and(x, C)) if mask(root) & ~C == 0 => trunc(x);
dag high(pack(_, y)) => y;
dag high(x:i32|i64) if fits(x, width(root)) => 0;

for extension in zext sext {
    dag anyext(<extension>(x)) => <extension>(x);
}
dag anyext(trunc(x)) => x;
dag anyext(x:i1) => zext(x);
dag zext(a@trunc(x:int)) if fits(x, width(a)) => x;
dag sext(a@trunc(x)) if fits_signed(x, width(a)) => x;
ranges dag sext(x) if natural(x) => zext[nneg](x);

dag pack(trunc(x), high(x)) => x;
dag pack(undef, high(x)) => x;
dag pack:int(x, undef) => anyext(x);
dag pack:int(x, 0) => zext(x);
for b in "lshr(x, 8)" undef, c in "lshr(x, 16)" undef, d in "lshr(x, 24)" undef {
    dag pack_bytes(x, <b>, <c>, <d>) => x;
}

optimize sitofp(sext(x)) => sitofp(x);
for op in sitofp uitofp {
    optimize <op>(zext(x)) => uitofp(x);
}
optimize uitofp:f32|f64(flag:i1) => select(flag, 1.0, 0.0);

// C++ computes `a &= b` on booleans in `int`.
for op in and or xor {
    optimize <op>(zext(x:i1), zext(y:i1)) => zext(<op>(x, y));
}
