; flags: -mcpu=sm_80
; An operand joins its user's instruction only where that repeats no work and passes no side effect.

define i32 @product_folds_from_either_side(i32 %a, i32 %b) {
  %product = mul i32 %a, %b
  %r = add i32 %a, %product
  ret i32 %r
}

define i32 @shared_product_stays(i32 %a, i32 %b, ptr %p) {
  %product = mul i32 %a, %b
  store i32 %product, ptr %p
  %r = add i32 %product, %a
  ret i32 %r
}

define void @product_stays_out_of_the_loop(i32 %a, i32 %b, ptr %p) {
  %product = mul i32 %a, %b
  br label %loop
loop:
  %old = load volatile i32, ptr %p
  %sum = add i32 %product, %old
  %again = icmp ne i32 %sum, 7
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define float @both_must_allow_contraction(float %a, float %b) {
  %product = fmul float %a, %b
  %r = fadd contract float %product, %a
  ret float %r
}

define i32 @load_folds(ptr %p) {
  %byte = load i8, ptr %p
  %r = sext i8 %byte to i32
  ret i32 %r
}

define i32 @load_stays_before_a_store(ptr %p, ptr %q) {
  %byte = load i8, ptr %p
  store i8 0, ptr %q
  %r = sext i8 %byte to i32
  ret i32 %r
}

define i32 @load_stays_before_a_barrier(ptr addrspace(3) %p) {
  %byte = load i8, ptr addrspace(3) %p
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %r = sext i8 %byte to i32
  ret i32 %r
}

define i32 @acquire_keeps_its_fence(ptr %p) {
  %byte = load atomic i8, ptr %p seq_cst, align 1
  %r = sext i8 %byte to i32
  ret i32 %r
}

define i32 @only_a_small_offset_folds(ptr %p) {
  %near = getelementptr i8, ptr %p, i64 -64
  %far = getelementptr i8, ptr %p, i64 4294967296
  %x = load i32, ptr %near
  %y = load i32, ptr %far
  %r = xor i32 %x, %y
  ret i32 %r
}

define i128 @carries_are_not_interleaved(i128 %a, i128 %b) {
  %sum = add i128 %a, %b
  %difference = sub i128 %a, %b
  %r = xor i128 %sum, %difference
  ret i128 %r
}
