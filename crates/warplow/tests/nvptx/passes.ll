; flags: -mcpu=sm_80
; What ptxas cannot recover: state spaces, promoted allocas, vector and non-coherent loads, byval read in place.

@tile = internal addrspace(3) global [64 x float] poison, align 16

define ptx_kernel void @k(ptr noalias readonly align 8 %in, ptr noalias %out, ptr byval([4 x float]) align 4 %scales) {
  %variable = alloca float
  %t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %first = getelementptr inbounds [2 x float], ptr %in, i32 %t, i32 0
  %second = getelementptr inbounds [2 x float], ptr %in, i32 %t, i32 1
  %x = load float, ptr %first, align 8
  %y = load float, ptr %second, align 4
  store float %x, ptr %variable
  %scale.at = getelementptr inbounds float, ptr %scales, i32 %t
  %scale = load float, ptr %scale.at
  %again = load float, ptr %variable
  %r = call float @llvm.fma.f32(float %again, float %scale, float %y)
  %slot = getelementptr inbounds float, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i32 %t
  store float %r, ptr %slot
  store float %r, ptr %out
  ret void
}
