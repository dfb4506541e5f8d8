declare void @use(ptr)
declare void @llvm.va_start.p0(ptr)

define internal i32 @sign(i32 %x) {
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %minus, label %plus
minus:
  ret i32 -1
plus:
  ret i32 1
}

; Both returns meet, and the constant argument decides the branch.
define i32 @several_returns(i32 %x) {
  %a = call i32 @sign(i32 %x)
  %b = call i32 @sign(i32 -5)
  %sum = add i32 %a, %b
  ret i32 %sum
}

define internal void @spoil(ptr byval(i32) %own) {
  store i32 9, ptr %own
  ret void
}

; The callee writes to its own copy.
define i32 @by_value(ptr %p) {
  store i32 1, ptr %p
  call void @spoil(ptr byval(i32) %p)
  %v = load i32, ptr %p
  ret i32 %v
}

define internal void @with_slot() {
  %slot = alloca [4 x i32]
  call void @use(ptr %slot)
  ret void
}

define internal void @with_dynamic_slot(i32 %n) alwaysinline {
  %slot = alloca i32, i32 %n
  call void @use(ptr %slot)
  ret void
}

; Copies share a slot in the entry, the caller's own stays there, and a dynamic one is given back.
define void @slots(i32 %n) {
  call void @with_slot()
  %own = alloca i64
  call void @with_dynamic_slot(i32 %n)
  call void @with_slot()
  call void @use(ptr %own)
  ret void
}

define internal i32 @first(i32 %x, ...) {
  ret i32 %x
}

define internal void @reads_rest(...) alwaysinline {
  %list = alloca ptr
  call void @llvm.va_start.p0(ptr %list)
  call void @use(ptr %list)
  ret void
}

define internal void @never() noinline {
  call void @use(ptr null)
  ret void
}

define weak void @replaceable() {
  ret void
}

define internal void @recursive() alwaysinline {
  call void @recursive()
  ret void
}

define internal float @flushes(float %x) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %y = fadd float %x, %x
  ret float %y
}

; Only the first of these is inlined.
define i32 @calls_that_stay(float %x, ptr %p) {
  %v = call i32 (i32, ...) @first(i32 3, double 1.0)
  call void (...) @reads_rest(i32 1)
  call void @never()
  call void @replaceable()
  call void @recursive()
  %wrong_signature = call i64 @sign(i64 1)
  %y = call float @flushes(float %x)
  store float %y, ptr %p
  ret i32 %v
}

@table = internal constant { i32, ptr } { i32 0, ptr @sign }

define i32 @through_a_table() {
  %entry = getelementptr { i32, ptr }, ptr @table, i32 0, i32 1
  %callee = load ptr, ptr %entry
  %v = call i32 %callee(i32 4)
  ret i32 %v
}
