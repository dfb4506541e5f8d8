declare void @work(i32)

define void @by_three(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 999
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

define void @never(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 2
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

define void @of_unknown_length(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work(i32 %i)
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !4
exit:
  ret void
}

; Nothing but the hint unrolls a loop around another.
define void @outer(i32 %n) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ %i, %outer ], [ %step, %inner ]
  call void @work(i32 %j)
  %step = add i32 %j, 2
  %again = icmp slt i32 %step, %n
  br i1 %again, label %inner, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, 2
  br i1 %more, label %outer, label %exit, !llvm.loop !4
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.count", i32 3}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.disable"}
!4 = distinct !{!4, !5}
!5 = !{!"llvm.loop.unroll.enable"}
