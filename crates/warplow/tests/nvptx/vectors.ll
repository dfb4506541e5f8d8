; flags: -mcpu=sm_80
; Vectors of any length, aggregates and address arithmetic.

define <3 x i32> @odd_length(<3 x i32> %a, <3 x i32> %b) {
  %r = shufflevector <3 x i32> %a, <3 x i32> %b, <3 x i32> <i32 5, i32 0, i32 3>
  ret <3 x i32> %r
}

define float @variable_lane(<4 x float> %a, i32 %i) {
  %r = extractelement <4 x float> %a, i32 %i
  ret float %r
}

define float @ordered_reduction(<4 x float> %a) {
  %r = call float @llvm.vector.reduce.fadd.v4f32(float 1.0, <4 x float> %a)
  ret float %r
}

%record = type { i8, [3 x i16], double }

define void @fields(ptr addrspace(1) %p, i32 %i) {
  %at = getelementptr inbounds %record, ptr addrspace(1) %p, i32 %i
  %whole = load %record, ptr addrspace(1) %at, align 16
  %field = extractvalue %record %whole, 1, 2
  %next = getelementptr inbounds %record, ptr addrspace(1) %at, i32 1, i32 1, i32 1
  store i16 %field, ptr addrspace(1) %next
  ret void
}
