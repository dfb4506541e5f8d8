; flags: -mcpu=sm_90a
; The accumulators of wgmma are never copied, not even around a loop or out of it.

define ptx_kernel void @product(ptr addrspace(1) %out, i64 %a, i64 %b, i64 %end) {
entry:
  br label %loop

loop:
  %sum = phi { i32, i32 } [ zeroinitializer, %entry ], [ %next, %loop ]
  %at = phi i64 [ %a, %entry ], [ %at.next, %loop ]
  %low = extractvalue { i32, i32 } %sum, 0
  %high = extractvalue { i32, i32 } %sum, 1
  call void @llvm.nvvm.wgmma.fence.sync.aligned()
  %next = call { i32, i32 } asm sideeffect "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {$0, $1}, $4, $5, 1, 1, 1, 0, 0;", "=r,=r,0,1,l,l"(i32 %low, i32 %high, i64 %at, i64 %b)
  call void @llvm.nvvm.wgmma.commit_group.sync.aligned()
  %at.next = add i64 %at, 2
  %done = icmp eq i64 %at.next, %end
  br i1 %done, label %exit, label %loop

exit:
  call void @llvm.nvvm.wgmma.wait_group.sync.aligned(i64 0)
  store { i32, i32 } %next, ptr addrspace(1) %out, align 8
  ret void
}
