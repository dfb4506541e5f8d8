@table = private addrspace(4) constant [4 x i32] [i32 3, i32 1, i32 4, i32 1], align 4

define internal ptr @larger(ptr %a, ptr %b) {
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %less = icmp slt i32 %x, %y
  %r = select i1 %less, ptr %b, ptr %a
  ret ptr %r
}

; A reference to one of two locals.
define i32 @maximum(i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %r = call ptr @larger(ptr %a, ptr %b)
  %v = load i32, ptr %r
  ret i32 %v
}

; The other address may be invalid, so it is read only on its own edge.
define i32 @local_or_given(i1 %c, ptr %p, ptr %log) {
entry:
  %a = alloca i32
  store i32 7, ptr %a
  br i1 %c, label %given, label %join
given:
  store volatile i32 1, ptr %log
  br label %join
join:
  %q = phi ptr [ %a, %entry ], [ %p, %given ]
  %v = load i32, ptr %q
  ret i32 %v
}

; Here it would have to be read always, so the alloca stays.
define i32 @not_speculated(i1 %c, ptr %p) {
  %a = alloca i32
  store i32 7, ptr %a
  %q = select i1 %c, ptr %a, ptr %p
  %v = load i32, ptr %q
  ret i32 %v
}

define internal i32 @sum(i64 %first, i64 %last) {
entry:
  %begin = inttoptr i64 %first to ptr
  %end = inttoptr i64 %last to ptr
  br label %test
test:
  %p = phi ptr [ %begin, %entry ], [ %next, %body ]
  %total = phi i32 [ 0, %entry ], [ %more, %body ]
  %done = icmp eq ptr %p, %end
  br i1 %done, label %exit, label %body
body:
  %v = load i32, ptr %p
  %more = add i32 %total, %v
  %next = getelementptr inbounds i32, ptr %p, i64 1
  br label %test
exit:
  ret i32 %total
}

; A range of pointers, passed as integers.
define i32 @range(i32 %x, i32 %y) {
  %a = alloca [2 x i32]
  %second = getelementptr inbounds i32, ptr %a, i64 1
  %end = getelementptr inbounds i32, ptr %a, i64 2
  store i32 %x, ptr %a
  store i32 %y, ptr %second
  %first = ptrtoint ptr %a to i64
  %last = ptrtoint ptr %end to i64
  %r = call i32 @sum(i64 %first, i64 %last)
  ret i32 %r
}

; One copy is only read, one is only written, and one is changed.
define i32 @copies(i64 %i) {
  %read = alloca [4 x i32]
  %written = alloca [4 x i32]
  %changed = alloca [4 x i32]
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %read, ptr addrspace(4) align 4 @table, i64 16, i1 false)
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %changed, ptr addrspace(4) align 4 @table, i64 16, i1 false)
  %w = getelementptr inbounds i32, ptr %written, i64 %i
  store i32 1, ptr %w
  store i32 9, ptr %changed
  %r = getelementptr inbounds i32, ptr %read, i64 %i
  %c = getelementptr inbounds i32, ptr %changed, i64 %i
  %x = load i32, ptr %r
  %y = load i32, ptr %c
  %sum = add i32 %x, %y
  ret i32 %sum
}

; A position that is moved from %a to %b to %c.
define i32 @moves(i32 %base, i32 %a, i32 %b, i32 %c) {
  %start = shl nsw i32 %a, 3
  %p0 = add nsw i32 %base, %start
  %d1 = sub nsw i32 %b, %a
  %s1 = shl nsw i32 %d1, 3
  %p1 = add nsw i32 %p0, %s1
  %d2 = sub nsw i32 %c, %b
  %s2 = mul nsw i32 %d2, 8
  %p2 = add nsw i32 %p1, %s2
  ret i32 %p2
}

declare void @llvm.memcpy.p0.p4.i64(ptr, ptr addrspace(4), i64, i1)
