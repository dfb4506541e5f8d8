; A loop, an operation that is expanded, and a function to inline.
define internal i32 @square(i32 %side) {
  %area = mul i32 %side, %side
  ret i32 %area
}

define float @sum(ptr addrspace(1) %data, i32 %count, float %x) {
entry:
  %dead = add i32 %count, 7
  %limit = call i32 @square(i32 %count)
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr addrspace(1) %data
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, %limit
  br i1 %again, label %loop, label %done

done:
  %rounded = call float @llvm.round.f32(float %x)
  ret float %rounded
}
