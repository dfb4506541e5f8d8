; flags: -mcpu=sm_80
; Arguments and results of every kind.

%pair = type { i8, double }
@format = private constant [7 x i8] c"%d %f\0A\00"

declare signext i8 @external(i1 zeroext, i16 signext, half, <3 x float>, %pair)
declare void @in_memory(ptr sret(%pair), ptr byval(%pair) align 16)
declare i32 @variadic(i32, ...)
declare i32 @vprintf(ptr, ptr)

define i32 @direct(i16 %a, <3 x float> %v, %pair %s) {
  %small = call signext i8 @external(i1 zeroext true, i16 signext %a, half 1.0, <3 x float> %v, %pair %s)
  %r = sext i8 %small to i32
  ret i32 %r
}

define void @by_value(ptr %out, ptr %in) {
  call void @in_memory(ptr sret(%pair) %out, ptr byval(%pair) align 16 %in)
  ret void
}

define void @variadic_call(double %x) {
  %r = call i32 (i32, ...) @variadic(i32 2, i32 7, double %x)
  ret void
}

define %pair @indirect(ptr %f, i64 %x) {
  %r = call %pair %f(i64 %x)
  ret %pair %r
}

define internal void @recursive(ptr %arguments) {
  %printed = call i32 @vprintf(ptr @format, ptr %arguments)
  %again = icmp slt i32 %printed, 0
  br i1 %again, label %retry, label %done
retry:
  call void @recursive(ptr %arguments)
  br label %done
done:
  ret void
}
