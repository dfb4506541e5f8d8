// Comparisons of integers, and selects.

for (op unsigned opposite of_equals) in (eq eq ne 1) (ne ne eq 0) (ugt ugt ule 0) (uge uge ult 1) (ult ult uge 0)
    (ule ule ugt 1) (sgt ugt sle 0) (sge uge slt 1) (slt ult sge 0) (sle ule sgt 1)
{
    <op>(x, x) => <of_equals>;
    optimize <op>(x:ptr, x) => <of_equals>;
    optimize xor(<op>(x, y), 1) => <opposite>(x, y);

    // A value that one flag decides is compared for each of the flag's two values.
    optimize <op>(flag:i1, C) => select(flag, <op>(1, C), <op>(0, C));
    optimize <op>(select(flag, A, B), C) => select(flag, <op>(A, C), <op>(B, C));
    optimize <op>(zext(flag:i1), C) => select(flag, <op>(1, C), <op>(0, C));
    optimize <op>(sext(flag:i1), C) => select(flag, <op>(-1, C), <op>(0, C));

    optimize <op>(zext(x), C) if C <= mask(x) => <unsigned>(x, C);
    optimize <op>(sext(x), C) if extend(C, width(x)) == signed(C) => <op>(x, C);
    optimize <op>(zext(x), zext(y)) => <unsigned>(x, y);
    optimize <op>(sext(x), sext(y)) => <op>(x, y);

    // Narrowing pays only where it takes no instruction to truncate.
    let is_free(x) = is(x, zext) || is(x, sext) || is(x, const);
    dag <op>(x:i64, y) if is_free(x) && is_free(y) && fits_signed(x, 32) && fits_signed(y, 32) => <op>(trunc:i32(x), trunc(y));
    dag <op>(x:i64, y) if is_free(x) && is_free(y) && fits(x, 32) && fits(y, 32) => <unsigned>(trunc:i32(x), trunc(y));
}
for (never always end) in (ult uge 0) (ugt ule "mask(x)") (slt sge "sign(x)") (sgt sle "sign(x) - 1") {
    <never>(x, C) if C == <end> => 0;
    <always>(x, C) if C == <end> => 1;
}
for op in eq ne {
    optimize <op>(add(x, C), D) => <op>(x, D - C);
    for difference in sub xor {
        optimize <op>(<difference>(x, y), 0) => <op>(x, y);
    }
}
dag eq(zext(flag:i1), 0) => xor(flag, 1);
dag ne(zext(flag:i1), 0) => flag;

always select(1, x, _) => x;
always select(0, _, y) => y;
always select(_, x, x) => x;
dag select(undef, _, y) => y;
// Masking `undef` gives a number that is in range, while the mask is dropped from a value whose flags say that it is.
select(_, x, undef) if defined(x) => x;
select(_, undef, y) if defined(y) => y;
select(xor(flag, 1), x, y) => select[flags(root)](flag, y, x);
optimize select(flag, select(flag, x, _), y) => select[flags(root)](flag, x, y);
optimize select(flag, x, select(flag, _, y)) => select[flags(root)](flag, x, y);

optimize select:i1(flag, 1, 0) => flag;
optimize select:i1(flag, 0, 1) => xor(flag, 1);
optimize select(flag, 1, 0) if width(root) > 1 => zext(flag);
dag select:i1(flag, 1, y) => or(flag, y);
dag select:i1(flag, x, 0) => and(flag, x);
dag select:i1(flag, x, y) => or(and(flag, x), and(xor(flag, 1), y));

optimize select(eq(x, y), x, y) => y;
optimize select(ne(x, y), x, y) => x;
for (op chosen other) in (ugt umax umin) (uge umax umin) (ult umin umax) (ule umin umax)
    (sgt smax smin) (sge smax smin) (slt smin smax) (sle smin smax)
{
    optimize select(<op>(x, y), x, y) if width(x) > 1 => <chosen>(x, y);
    optimize select(<op>(y, x), x, y) if width(x) > 1 => <other>(x, y);
}

// The first thread of a block, asked for as the first lane of the first warp.
optimize and(eq(x:i32, 0), eq(y:i32, 0)) => eq(or(x, y), 0);
ranges and(slt(x:i32, C), eq(and(x, D), 0)) if natural(x) && is_power_of_two(C) && C != sign(x) && D == C - 1 => eq(x, 0);
