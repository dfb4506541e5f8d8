; flags: -mcpu=sm_80
; Allocas, volatile and masked access, and bulk moves.

declare void @use(ptr, ptr)

define void @allocas(i32 %n) {
  %fixed = alloca [3 x i64], align 16
  %dynamic = alloca i32, i32 %n
  call void @use(ptr %fixed, ptr %dynamic)
  ret void
}

define void @volatile_stays(ptr addrspace(3) %p) {
  %unused = load volatile i32, ptr addrspace(3) %p, align 8
  store volatile i32 1, ptr addrspace(3) %p, align 8
  store volatile i32 1, ptr addrspace(3) %p, align 8
  ret void
}

define i32 @unaligned(ptr %p) {
  %r = load i32, ptr %p, align 2
  ret i32 %r
}

define void @short_move(ptr %to, ptr %from) {
  call void @llvm.memmove.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 22, i1 false)
  ret void
}

define void @long_fill(ptr %to, i64 %n) {
  call void @llvm.memset.p0.i64(ptr align 4 %to, i8 1, i64 %n, i1 false)
  ret void
}

define void @scatter(<2 x ptr> %to, <2 x i32> %v) {
  %mask = icmp ne <2 x i32> %v, zeroinitializer
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %v, <2 x ptr> align 4 %to, <2 x i1> %mask)
  ret void
}
