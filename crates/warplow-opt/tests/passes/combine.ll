declare void @int(i32)
declare void @real(float)
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()

@bytes = constant [4 x i8] c"\01\02\03\04"
@mixed = constant { i8, float, <2 x i16> } { i8 1, float 2.0, <2 x i16> <i16 3, i16 4> }
@replaceable = weak constant i32 1
@set_by_host = externally_initialized constant i32 1

; Only the first two are known.
define void @initializers() {
  %word = load i32, ptr @bytes
  call void @int(i32 %word)
  %lanes = load i32, ptr getelementptr (i8, ptr @mixed, i32 8)
  call void @int(i32 %lanes)
  %weak = load i32, ptr @replaceable
  call void @int(i32 %weak)
  %host = load i32, ptr @set_by_host
  call void @int(i32 %host)
  %volatile = load volatile i32, ptr @bytes
  call void @int(i32 %volatile)
  ret void
}

; A NaN, a subnormal number and an integer out of range are left to the target.
define void @float_constants() {
  %third = fdiv float 1.0, 3.0
  call void @real(float %third)
  %nan = fdiv float 0.0, 0.0
  call void @real(float %nan)
  %tiny = fmul float 0x3810000000000000, 0.5
  call void @real(float %tiny)
  %large = fptosi float 0x41E0000000000000 to i32
  call void @int(i32 %large)
  ret void
}

; Of each pair, only the second has the flag that allows the change.
define void @fast_math(float %x) {
  %a = fadd float %x, 0.0
  call void @real(float %a)
  %b = fadd nsz float %x, 0.0
  call void @real(float %b)
  %c = fdiv float %x, 3.0
  call void @real(float %c)
  %d = fdiv arcp float %x, 3.0
  call void @real(float %d)
  %e = fmul nsz float %x, 0.0
  call void @real(float %e)
  %f = fmul nsz nnan float %x, 0.0
  call void @real(float %f)
  ret void
}

; The second sum of constants overflows, so its promise goes.
define void @wrap_flags(i32 %x) {
  %a = add nsw i32 %x, 1
  %b = add nsw i32 %a, 2
  call void @int(i32 %b)
  %c = add nsw i32 %a, 2147483647
  call void @int(i32 %c)
  ret void
}

; Python's wrap-around of an index that cannot be negative.
define i64 @index(i64 %length) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %index = sext i32 %thread to i64
  %negative = icmp slt i64 %index, 0
  %from_end = add i64 %index, %length
  %wrapped = select i1 %negative, i64 %from_end, i64 %index
  %half = sdiv i64 %wrapped, 2
  ret i64 %half
}
