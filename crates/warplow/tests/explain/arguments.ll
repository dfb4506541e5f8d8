; Arguments and results of several parts.
%pair = type { i32, double, [2 x half] }
define { float, i64 } @mix(%pair %p, <3 x i8> %bytes, i128 %wide, i32 inreg %n, [24 x i32] %many) {
entry:
  %a = extractvalue %pair %p, 0
  %d = extractvalue %pair %p, 1
  %last = extractvalue [24 x i32] %many, 23
  %prod = mul i32 %a, %n
  %sum = add i32 %prod, %last
  %ext = sext i32 %sum to i128
  %big = add i128 %wide, %ext
  %hi = lshr i128 %big, 64
  %top = trunc i128 %hi to i64
  %f = fptrunc double %d to float
  %r0 = insertvalue { float, i64 } poison, float %f, 0
  %r1 = insertvalue { float, i64 } %r0, i64 %top, 1
  ret { float, i64 } %r1
}

define [40 x i32] @large(i32 %x) {
  %all = insertvalue [40 x i32] zeroinitializer, i32 %x, 39
  ret [40 x i32] %all
}
