declare void @barrier()

define void @swap_through_indices(ptr noalias align 16 %in, ptr noalias align 8 %out, i32 %i) {
  %even = shl nsw i32 %i, 1
  %odd = or disjoint i32 %even, 1
  %p1 = getelementptr float, ptr %in, i32 %odd
  %b = load float, ptr %p1
  store float %b, ptr %out
  %p0 = getelementptr float, ptr %in, i32 %even
  %a = load i32, ptr %p0
  %q1 = getelementptr i8, ptr %out, i64 4
  store i32 %a, ptr %q1
  ret void
}

define void @may_alias(ptr %in, ptr %out) {
  %a = load i32, ptr %in, align 8
  store i32 %a, ptr %out, align 8
  %p1 = getelementptr i8, ptr %in, i64 4
  %b = load i32, ptr %p1
  %q1 = getelementptr i8, ptr %out, i64 4
  store i32 %b, ptr %q1
  ret void
}

define void @not_aligned_not_volatile_not_past_calls(ptr %p, ptr align 8 %q, ptr align 8 %r) {
  %p1 = getelementptr i8, ptr %p, i64 4
  %q1 = getelementptr i8, ptr %q, i64 4
  %r1 = getelementptr i8, ptr %r, i64 4
  store i32 0, ptr %p
  store i32 1, ptr %p1
  store i32 2, ptr %q
  store volatile i32 3, ptr %q1
  store i32 4, ptr %r
  call void @barrier()
  store i32 5, ptr %r1
  ret void
}

; The load of byte 4 may move up to that of byte 0, but then the first store must not move down past it.
define i32 @loads_and_stores_do_not_cross(ptr align 16 %p) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %p6 = getelementptr i8, ptr %p, i64 6
  store i16 1, ptr %p4
  %a = load i32, ptr %p
  %b = load i32, ptr %p4
  store i16 2, ptr %p6
  %sum = add i32 %a, %b
  ret i32 %sum
}

define void @alloca_is_aligned_to_suit(<2 x half> %a, <2 x half> %b, ptr %escape) {
  %slot = alloca [4 x half]
  store ptr %slot, ptr %escape
  store <2 x half> %a, ptr %slot, align 2
  %p = getelementptr i8, ptr %slot, i64 4
  store <2 x half> %b, ptr %p, align 2
  ret void
}
