// Floating point. Each rule is exact, or is allowed by a fast-math flag that it tests. Where subnormal operands count
// as zero, even adding nothing changes a number, so the operation has to stay.

let keeps = keeps_subnormals(root);

fneg(fneg(x)) => x;
dag fneg:f16|bf16|f32|f64(C) => C ^ sign(C);
dag fabs:f16|bf16|f32|f64(C) => C & ~sign(C);
fptrunc(a@fpext(x)) if keeps && keeps_subnormals(a) => x;
optimize fpext(a@fpext(x)) if keeps_subnormals(x) && keeps_subnormals(a) => fpext(x);

// Adding the negative zero changes nothing, and the positive one changes only a negative zero.
let adds_nothing(C) = C == sign(root) || C == 0 && has(root, nsz);
optimize fadd:f32|f64(x, C) if keeps && adds_nothing(C) => x;
optimize fsub:f32|f64(x, C) if keeps && adds_nothing(C ^ sign(C)) => x;
optimize fsub:f32|f64(C, x) if keeps && adds_nothing(C) => fneg[flags(root)](x);
// A negation that must keep a NaN's bits may cost more than the subtraction.
dag fsub:f16|bf16|f32|f64(C, x) if keeps && C == sign(x) && has(root, nnan) => fneg[flags(root)](x);
optimize fadd(x, fneg(y)) => fsub[flags(root)](x, y);
optimize fsub(x, fneg(y)) => fadd[flags(root)](x, y);

for op in fmul fdiv {
    optimize <op>(x, 1.0) if keeps => x;
}
optimize fmul(x, -1.0) if keeps => fneg[flags(root)](x);
optimize fmul:f32|f64(_, C) if C & ~sign(C) == 0 && has(root, nnan | nsz) => C;

// The evaluator gives no subnormal number and no NaN.
let fraction = low(23 + when(width(root) == 64, 29));
let is_normal(C) = C & ~sign(root) != 0 && (C | sign(root) | fraction) != mask(root);
optimize fmul(a@fmul(x, C), D) if has(root, reassoc | nsz) && has(a, reassoc | nsz) && is_normal(fmul(C, D))
    => fmul[shared(a, -1)](x, fmul(C, D));
fdiv(x, C) if has(root, arcp) && is_normal(fdiv(1.0, C)) => fmul[kept(~loose)](x, fdiv(1.0, C));
// The reciprocal of a power of two is exact.
fdiv(x, C) if C & fraction == 0 && is_normal(fdiv(1.0, C)) => fmul[kept(~loose)](x, fdiv(1.0, C));

// A sum of lanes that one mask has cleared.
optimize fadd:f32|f64(select(flag, x, 0.0), select(flag, y, 0.0)) => select(flag, fadd[flags(root)](x, y), 0.0);
// A sum is the negative zero only if both terms are.
optimize fadd:f32|f64(a@fadd(_, 0.0), 0.0) if keeps && !has(a, nsz) => a;
optimize fadd:f32|f64(a@fadd(b@fadd(_, 0.0), _), 0.0) if keeps && !has(a, nsz) && !has(b, nsz) => a;
