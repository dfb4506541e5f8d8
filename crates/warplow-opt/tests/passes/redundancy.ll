declare void @llvm.nvvm.barrier0()
declare void @use(i32) memory(none) convergent

; The first store is dead, and the load sees the second across a branch that writes elsewhere.
define i32 @forwarded(ptr noalias %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  store i32 2, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 3, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; Every access stays.
define void @kept(ptr noalias %p, ptr %q, ptr %r) {
  store i32 1, ptr %p
  call void @llvm.nvvm.barrier0()
  %a = load i32, ptr %p
  store i32 %a, ptr %q
  fence acquire
  store i32 2, ptr %p
  %b = load atomic i32, ptr %r acquire, align 4
  store i32 %b, ptr %p
  store volatile i32 4, ptr %q
  store volatile i32 4, ptr %q
  store i32 5, ptr %q
  store i32 6, ptr %r
  %c = load i32, ptr %q
  store i32 %c, ptr %p
  ret void
}

; The store further down the loop reaches the load in the next round.
define void @around_a_loop(ptr %p, i32 %n) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  %next = add i32 %v, 1
  store i32 %next, ptr %p
  %again = icmp slt i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; A division may fault, so its branch stays. The other becomes a select.
define i32 @selects(i32 %x, i32 %y, i1 %c) {
entry:
  br i1 %c, label %divide, label %middle
divide:
  %quotient = udiv i32 %x, %y
  br label %middle
middle:
  %a = phi i32 [ %quotient, %divide ], [ %x, %entry ]
  %small = icmp ult i32 %a, 10
  br i1 %small, label %add, label %exit
add:
  %sum = add i32 %a, %y
  br label %exit
exit:
  %b = phi i32 [ %sum, %add ], [ %a, %middle ]
  ret i32 %b
}

; Threading would split the threads that run the convergent call together.
define void @not_threaded(ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store volatile i32 1, ptr %p
  br label %join
join:
  call void @use(i32 0)
  br i1 %c, label %again, label %exit
again:
  store volatile i32 2, ptr %p
  br label %exit
exit:
  ret void
}

; Only the first argument is never written: the second is stored to, and the third's address is kept.
define ptx_kernel void @unwritten(ptr noalias %in, ptr noalias %out, ptr noalias %kept) {
  %a = load i32, ptr %in
  %b = load i32, ptr %out
  %c = load i32, ptr %kept
  call void @use(i32 %a)
  call void @use(i32 %b)
  call void @use(i32 %c)
  store ptr %kept, ptr %out
  ret void
}
