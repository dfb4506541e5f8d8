; flags: -mcpu=sm_90 -nvptx-short-ptr
; One of each family of NVVM intrinsics. `cargo xtask intrinsics` tries them all.

define i32 @warp(i32 %x) {
  %lane = call i32 @llvm.nvvm.read.ptx.sreg.laneid()
  %other = call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %x, i32 16, i32 31)
  %less = icmp ult i32 %other, %lane
  %r = call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 %less)
  call void @llvm.nvvm.barrier0()
  ret i32 %r
}

define i32 @math(float %x) {
  %power = call float @llvm.nvvm.ex2.approx.ftz.f(float %x)
  %r = call i32 @llvm.nvvm.f2i.rm(float %power)
  ret i32 %r
}

define void @matrices(ptr addrspace(3) %tile) {
  %a = call {i32, i32} @llvm.nvvm.ldmatrix.sync.aligned.m8n8.x2.b16.p3(ptr addrspace(3) %tile)
  %a0 = extractvalue {i32, i32} %a, 0
  %a1 = extractvalue {i32, i32} %a, 1
  %d = call {i32, i32} @llvm.nvvm.mma.m8n8k16.row.col.s8(i32 %a0, i32 %a1, i32 0, i32 0)
  %d1 = extractvalue {i32, i32} %d, 1
  call void @llvm.nvvm.stmatrix.sync.aligned.m8n8.x1.trans.b16.p3(ptr addrspace(3) %tile, i32 %d1)
  ret void
}

define i1 @asynchronous(ptr addrspace(3) %to, ptr addrspace(1) %from, ptr addrspace(3) %barrier) {
  call void @llvm.nvvm.cp.async.cg.shared.global.16(ptr addrspace(3) %to, ptr addrspace(1) %from)
  call void @llvm.nvvm.cp.async.wait.group(i32 1)
  %state = call i64 @llvm.nvvm.mbarrier.arrive.shared(ptr addrspace(3) %barrier)
  %r = call i1 @llvm.nvvm.mbarrier.test.wait.shared(ptr addrspace(3) %barrier, i64 %state)
  ret i1 %r
}
