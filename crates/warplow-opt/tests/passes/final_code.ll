declare void @reads(ptr captures(none))
declare void @keeps(ptr)

define i32 @indexed_array(i32 %i, i32 %j, i32 %x) {
  %array = alloca [2 x i32]
  store [2 x i32] [i32 5, i32 6], ptr %array
  %to = getelementptr inbounds i32, ptr %array, i32 %i
  store i32 %x, ptr %to
  %from = getelementptr inbounds i32, ptr %array, i32 %j
  %v = load i32, ptr %from
  ret i32 %v
}

; The first two share a place. The address of the third is kept.
define void @shared_slots() {
  %a = alloca [200 x i8], align 4
  %b = alloca [300 x i8], align 16
  %c = alloca [200 x i8], align 4
  call void @keeps(ptr %c)
  call void @reads(ptr %a)
  call void @reads(ptr %b)
  ret void
}

; The sums may wrap, but not in their two low bits. Three words make one load, though it is not aligned.
define i32 @low_bits(ptr addrspace(1) %p, i32 %x) {
  %i = shl i32 %x, 2
  %j = add i32 %i, 1
  %k = add i32 %i, 2
  %at.i = getelementptr i32, ptr addrspace(1) %p, i32 %i
  %at.j = getelementptr i32, ptr addrspace(1) %p, i32 %j
  %at.k = getelementptr i32, ptr addrspace(1) %p, i32 %k
  %a = load i32, ptr addrspace(1) %at.i
  %b = load i32, ptr addrspace(1) %at.j
  %c = load i32, ptr addrspace(1) %at.k
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %c
  ret i32 %abc
}

; The first address gets a pointer of its own. The second's index may wrap.
define void @walks(ptr addrspace(1) %p, i32 %n, i32 %stride) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %exact = mul nsw i32 %i, %stride
  %from = getelementptr i32, ptr addrspace(1) %p, i32 %exact
  %v = load i32, ptr addrspace(1) %from
  %wrapping = mul i32 %i, %n
  %to = getelementptr i32, ptr addrspace(1) %p, i32 %wrapping
  store i32 %v, ptr addrspace(1) %to
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The address that both arms compute rises above them, and the product sinks into the one that uses it.
define void @arms(ptr addrspace(1) %p, i64 %i, i32 %x, i1 %c) {
entry:
  %square = mul i32 %x, %x
  br i1 %c, label %then, label %else
then:
  %a = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 %square, ptr addrspace(1) %a
  ret void
else:
  %b = getelementptr i32, ptr addrspace(1) %p, i64 %i
  store i32 %x, ptr addrspace(1) %b
  ret void
}
