; The two members change places each round, and the third is never read.
define float @struct_in_loop(i32 %n, float %x) {
entry:
  %s0 = insertvalue { float, float, i32 } undef, float %x, 0
  %s1 = insertvalue { float, float, i32 } %s0, float 1.0, 1
  %s2 = insertvalue { float, float, i32 } %s1, i32 0, 2
  br label %loop
loop:
  %s = phi { float, float, i32 } [ %s2, %entry ], [ %t2, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = extractvalue { float, float, i32 } %s, 0
  %b = extractvalue { float, float, i32 } %s, 1
  %t0 = insertvalue { float, float, i32 } %s, float %b, 0
  %t1 = insertvalue { float, float, i32 } %t0, float %a, 1
  %t2 = insertvalue { float, float, i32 } %t1, i32 %i, 2
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %a
}

; The first insertion has a second user, which must not see the later lane.
define void @shared_chain(ptr %p, ptr %q, i32 %x, i32 %y, i32 %z) {
  %a = insertelement <2 x i32> poison, i32 %x, i32 0
  %b = insertelement <2 x i32> %a, i32 %y, i32 1
  %c = insertelement <2 x i32> %b, i32 %z, i32 0
  store <2 x i32> %b, ptr %p
  store <2 x i32> %c, ptr %q
  ret void
}

define void @halves_in_loop(ptr %p, ptr %q, i32 %n) {
entry:
  %v = load <4 x half>, ptr %p
  %v2 = extractelement <4 x half> %v, i32 2
  %v3 = extractelement <4 x half> %v, i32 3
  br label %loop
loop:
  %high = phi half [ %v3, %entry ], [ %w1, %loop ]
  %low = phi half [ %v2, %entry ], [ %w0, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %d = fsub half %low, %high
  store volatile half %d, ptr %q
  %w = load volatile <2 x half>, ptr %p
  %w0 = extractelement <2 x half> %w, i32 0
  %w1 = extractelement <2 x half> %w, i32 1
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The first select repeats the branch, and the second does not. Only the load after the store can follow its use.
define double @last_round(i1 %c, double %old, double %other, ptr %p, ptr %q) {
entry:
  %early = load double, ptr %p
  store double 0.0, ptr %q
  %late = load double, ptr %p
  br i1 %c, label %then, label %join
then:
  store volatile double 1.0, ptr %q
  %new = fadd double %early, %late
  br label %join
join:
  %value = phi double [ %new, %then ], [ %old, %entry ]
  %same = select i1 %c, double %value, double %old
  %different = select i1 %c, double %value, double %other
  %r = fsub double %same, %different
  ret double %r
}
