declare void @escape(ptr)

define i32 @loop(i32 %n) {
entry:
  %sum = alloca i32
  %scratch = alloca i32
  store i32 0, ptr %sum
  br label %loop
loop:
  %old = load i32, ptr %sum
  store i32 %old, ptr %scratch
  %again = load i32, ptr %scratch
  %new = add i32 %again, 3
  store i32 %new, ptr %sum
  %more = icmp slt i32 %new, %n
  br i1 %more, label %loop, label %exit
exit:
  %result = load i32, ptr %sum
  ret i32 %result
}

define float @mixed_types(i64 %whole, i8 %byte) {
  %a = alloca i64
  store i64 %whole, ptr %a
  %p5 = getelementptr i8, ptr %a, i64 5
  store i8 %byte, ptr %p5
  %p4 = getelementptr i8, ptr %a, i64 4
  %x = load float, ptr %p4
  ret float %x
}

define void @copies_keep_their_shape(ptr %in, ptr %out, float %x) {
  %a = alloca { float, i32, i64 }
  %b = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 1, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr align 4 %in, i64 8, i1 false)
  store float %x, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr %b, i64 16, i1 false)
  ret void
}

define i64 @aggregates_and_stored_addresses({ i1, [1 x i64] } %s) {
  %a = alloca { i1, [1 x i64] }
  %address = alloca ptr
  store ptr %a, ptr %address
  %p = load ptr, ptr %address
  store { i1, [1 x i64] } %s, ptr %p
  %t = load { i1, [1 x i64] }, ptr %a
  %x = extractvalue { i1, [1 x i64] } %t, 1, 0
  ret i64 %x
}

define <2 x float> @vector_lanes(<2 x float> %v, float %x) {
  %a = alloca <2 x float>
  store <2 x float> %v, ptr %a
  store float %x, ptr %a
  %w = load <2 x float>, ptr %a
  ret <2 x float> %w
}

define void @these_stay_in_memory(i64 %i) {
  %passed = alloca i32
  %indexed = alloca [4 x i32]
  %volatile = alloca i32
  call void @escape(ptr %passed)
  %p = getelementptr i32, ptr %indexed, i64 %i
  store i32 1, ptr %p
  store volatile i32 2, ptr %volatile
  ret void
}
