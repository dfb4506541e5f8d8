; flags: -mcpu=sm_80
; Integers of any width, and the intrinsics on them.

define i7 @narrow_division_extends_first(i7 %a, i7 %b) {
  %sum = add i7 %a, %b
  %r = sdiv i7 %sum, %b
  ret i7 %r
}

define i128 @wide_sum_carries(i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

define i32 @division_by_a_constant(i32 %a) {
  %r = udiv i32 %a, 7
  ret i32 %r
}

define i64 @widening_product(i32 %a, i32 %b) {
  %x = sext i32 %a to i64
  %y = sext i32 %b to i64
  %r = mul i64 %x, %y
  ret i64 %r
}

define i1 @overflow(i32 %a, i32 %b) {
  %pair = call {i32, i1} @llvm.umul.with.overflow.i32(i32 %a, i32 %b)
  %r = extractvalue {i32, i1} %pair, 1
  ret i1 %r
}

define i8 @saturation(i8 %a, i8 %b) {
  %r = call i8 @llvm.sadd.sat.i8(i8 %a, i8 %b)
  ret i8 %r
}

define i32 @bits(i32 %a, i32 %b) {
  %rotated = call i32 @llvm.fshl.i32(i32 %a, i32 %a, i32 %b)
  %swapped = call i32 @llvm.bswap.i32(i32 %rotated)
  %zeros = call i32 @llvm.cttz.i32(i32 %swapped, i1 false)
  %r = call i32 @llvm.umin.i32(i32 %zeros, i32 %b)
  ret i32 %r
}
