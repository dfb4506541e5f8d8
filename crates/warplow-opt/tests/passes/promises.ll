; What the front end promises, and where that must not be believed.

target datalayout = "A5"

declare void @use(ptr)
declare i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()

define i32 @assumed(i32 %n) {
  %before = sdiv i32 %n, 8
  %positive = icmp sgt i32 %n, 0
  call void @llvm.assume(i1 %positive)
  %after = srem i32 %n, 8
  %sum = add i32 %before, %after
  ret i32 %sum
}

define i1 @ranges(ptr %p) {
  %block = call range(i32 0, 100) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %size = load i32, ptr %p, !range !{i32 1, i32 1025}
  %product = mul i32 %block, %size
  %fits = icmp ult i32 %product, 102400
  ret i1 %fits
}

; The second load may have any value, and the first stands in for it.
define i1 @range_of_one_load(ptr %p, ptr %q) {
  %small = load i32, ptr %p, !range !{i32 0, i32 2}
  %any = load i32, ptr %p
  %fits = icmp ult i32 %any, 2
  ret i1 %fits
}

define i1 @range_of_an_identity(i32 %x) {
  %unused = call range(i32 0, 2) i32 @llvm.expect.i32(i32 %x, i32 0)
  %fits = icmp ult i32 %x, 2
  ret i1 %fits
}

; The variable is new in each round, so it needs no phi.
define void @lifetime(ptr %p, i32 %n) {
entry:
  %slot = alloca i32, addrspace(5)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %join ]
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  %wanted = load volatile i1, ptr %p
  br i1 %wanted, label %set, label %join
set:
  %new = load volatile i32, ptr %p
  store i32 %new, ptr addrspace(5) %slot
  br label %join
join:
  %value = load i32, ptr addrspace(5) %slot
  store volatile i32 %value, ptr %p
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @lifetime_of_a_part() {
  %slot = alloca [2 x i32], addrspace(5)
  %second = getelementptr i32, ptr addrspace(5) %slot, i32 1
  store i32 7, ptr addrspace(5) %second
  br label %later
later:
  call void @llvm.lifetime.start.p5i8(i64 4, ptr addrspace(5) %slot)
  %kept = load i32, ptr addrspace(5) %second
  ret i32 %kept
}

define i32 @other_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store float 2.0, ptr %q, !tbaa !11
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

define i32 @ancestor_and_twin(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i8 2, ptr %q, !tbaa !12
  %v = load i32, ptr %p, !tbaa !10
  store i32 3, ptr %q, !tbaa !13
  %w = load i32, ptr %p, !tbaa !10
  %sum = add i32 %v, %w
  ret i32 %sum
}

define i32 @one_array(ptr %p, i64 %i) {
  store i32 1, ptr %p, !tbaa !10
  %q = getelementptr float, ptr %p, i64 %i
  store float 2.0, ptr %q, !tbaa !11
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; The load may read the first store, though not the last.
define i32 @type_changes(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  %v = load i32, ptr %q, !tbaa !10
  store float 2.0, ptr %p, !tbaa !11
  ret i32 %v
}

define i32 @scopes(ptr %p, ptr %q) {
  store i32 1, ptr %p, !alias.scope !{!21}
  store i32 2, ptr %q, !noalias !{!21}
  %v = load i32, ptr %p, !alias.scope !{!21}
  ret i32 %v
}

define internal void @copy(ptr %to, ptr %from) {
  %v = load i32, ptr %from, !alias.scope !{!21}
  store i32 %v, ptr %to, !noalias !{!21}
  ret void
}

; A scope says nothing of another call.
define void @scopes_of_two_calls(ptr %a, ptr %b, ptr %c, ptr %d) {
  call void @copy(ptr %b, ptr %a)
  call void @copy(ptr %d, ptr %c)
  call void @copy(ptr %b, ptr %a)
  ret void
}

define internal i32 @reads(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}

define internal void @spins(ptr %p) noinline {
  br label %loop
loop:
  br label %loop
}

define linkonce_odr void @may_differ() noinline {
  ret void
}

define i32 @calls(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %unused = call i32 @reads(ptr %p)
  %read = call i32 @reads(ptr %q)
  %v = load i32, ptr %p
  call void @may_differ()
  call void @spins(ptr %p)
  %sum = add i32 %v, %read
  ret i32 %sum
}

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!"int", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !4, i64 0}
!20 = distinct !{!20}
!21 = distinct !{!21, !20}
