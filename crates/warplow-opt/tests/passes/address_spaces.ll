@shared = addrspace(3) global [64 x i32] undef
@variable = global i32 0
declare void @escape(ptr)

define ptx_kernel void @through_a_loop(ptr %begin, i64 %n) {
entry:
  %end = getelementptr i32, ptr %begin, i64 %n
  br label %loop
loop:
  %p = phi ptr [ %begin, %entry ], [ %next, %loop ]
  store ptr %p, ptr %p
  %next = getelementptr i32, ptr %p, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

define ptx_kernel void @mixed_spaces_stay_flat(ptr %global, i1 %c) {
  %shared = addrspacecast ptr addrspace(3) @shared to ptr
  %either = select i1 %c, ptr %global, ptr %shared
  store i32 1, ptr %either
  %shared_or_null = select i1 %c, ptr null, ptr %shared
  store i32 2, ptr %shared_or_null
  %global_or_null = select i1 %c, ptr null, ptr %global
  store i32 3, ptr %global_or_null
  ret void
}

define void @constants(i32 %i) {
  %p = getelementptr i32, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i64 8), i32 %i
  %old = atomicrmw add ptr %p, i32 1 monotonic
  store i32 %old, ptr @variable
  call void @escape(ptr @variable)
  ret void
}

define void @even_without_optimisation() noinline optnone {
  %a = alloca i32
  store i32 1, ptr %a
  ret void
}

define ptx_kernel void @tests_of_a_known_space_are_answered(ptr %global) {
entry:
  %is_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %global)
  br i1 %is_shared, label %never, label %exit
never:
  call void @escape(ptr null)
  br label %exit
exit:
  %unknown = load ptr, ptr %global
  %may_be_shared = call i1 @llvm.nvvm.isspacep.shared(ptr %unknown)
  store i1 %may_be_shared, ptr %global
  ret void
}
