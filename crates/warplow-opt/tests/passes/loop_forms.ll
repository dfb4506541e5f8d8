; Loops of unknown count: unrolled with a remainder, unswitched, with memory kept in a register, and with better counters.

declare void @llvm.nvvm.barrier0()

define void @by_two(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add i32 %i, 3
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; Threads with different counts would wait in different loops.
define void @convergent(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.nvvm.barrier0()
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

define internal void @either(ptr %p, i1 %flag, i32 %n) alwaysinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  br i1 %flag, label %word, label %byte
word:
  store volatile i32 %i, ptr %p
  br label %join
byte:
  store volatile i8 0, ptr %p
  br label %join
join:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define ptx_kernel void @uniform(ptr addrspace(1) %out, i1 %flag, i32 %n) {
  %p = addrspacecast ptr addrspace(1) %out to ptr
  call void @either(ptr %p, i1 %flag, i32 %n)
  ret void
}

define void @divergent(ptr %p, i1 %flag, i32 %n) {
  call void @either(ptr %p, i1 %flag, i32 %n)
  ret void
}

define internal void @sum_into(ptr %sum, ptr %terms, i32 %n, i32 %least) alwaysinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  %address = getelementptr i32, ptr %terms, i32 %i
  %term = load i32, ptr %address
  %counts = icmp uge i32 %term, %least
  br i1 %counts, label %add, label %join
add:
  %old = load i32, ptr %sum
  %new = add i32 %old, %term
  store i32 %new, ptr %sum
  br label %join
join:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @kept(ptr noalias %sum, ptr %terms, i32 %n) {
  call void @sum_into(ptr %sum, ptr %terms, i32 %n, i32 0)
  ret void
}

define void @may_be_a_term(ptr %sum, ptr %terms, i32 %n) {
  call void @sum_into(ptr %sum, ptr %terms, i32 %n, i32 0)
  ret void
}

; Another thread may own the sum, if this one adds nothing.
define void @may_not_store(ptr noalias %sum, ptr %terms, i32 %n) {
  call void @sum_into(ptr %sum, ptr %terms, i32 %n, i32 5)
  ret void
}

; tinygrad's form of a loop.
define void @one_ahead(ptr %p, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  store volatile i32 %i, ptr %p
  br label %test
exit:
  ret void
}

define void @halved(ptr %p, i16 %size) {
entry:
  %start = zext i16 %size to i64
  br label %loop
loop:
  %n = phi i64 [ %start, %entry ], [ %half, %loop ]
  store volatile i64 %n, ptr %p
  %half = sdiv i64 %n, 2
  %more = icmp sgt i64 %half, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The least power of two that is 100 or more.
define i32 @search() {
entry:
  br label %loop
loop:
  %shift = phi i32 [ 0, %entry ], [ %next, %loop ]
  %power = shl i32 1, %shift
  %short = icmp ult i32 %power, 100
  %next = add i32 %shift, 1
  %fits = icmp ult i32 %next, 32
  %more = select i1 %short, i1 %fits, i1 false
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %power
}

!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}
