%pair = type { ptr, [4 x i32] }
declare void @escape(ptr)

define ptx_kernel void @read_in_place(ptr byval(%pair) %s, i64 %i) {
  %out = load ptr, ptr %s
  %p = getelementptr %pair, ptr %s, i64 0, i32 1, i64 %i
  %x = load i32, ptr %p
  store i32 %x, ptr %out
  ret void
}

define ptx_kernel void @written_copy_is_promoted(ptr byval(%pair) %s) {
  %p = getelementptr i8, ptr %s, i64 8
  store i32 7, ptr %p
  %out = load ptr, ptr %s
  %x = load i32, ptr %p
  store i32 %x, ptr %out
  ret void
}

define ptx_kernel void @escaping_is_copied_unless_grid_constant(ptr byval(%pair) %s, ptr byval(%pair) "nvvm.grid_constant" %t) {
  call void @escape(ptr %s)
  call void @escape(ptr %t)
  ret void
}

define i32 @device_function_needs_constant_offsets(ptr byval(%pair) %s, ptr byval(%pair) %t, i64 %i) {
  %p = getelementptr i8, ptr %s, i64 8
  %q = getelementptr i32, ptr %t, i64 %i
  %x = load i32, ptr %p
  %y = load i32, ptr %q
  %sum = add i32 %x, %y
  ret i32 %sum
}

define ptx_kernel void @chosen_only_to_be_read(ptr byval(i32) %read, ptr byval(i32) %written, ptr %other, i1 %c) {
  %from = select i1 %c, ptr %read, ptr %other
  %to = select i1 %c, ptr %written, ptr %other
  %x = load i32, ptr %from
  store i32 %x, ptr %to
  ret void
}
