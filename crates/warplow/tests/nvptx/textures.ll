; flags: -mcpu=sm_80
; A texture is read by its name, and a surface is written through its handle.

@image = addrspace(1) global i64 0

define ptx_kernel void @copy(i64 %surface, float %x, i32 %column) {
  %handle = call i64 @llvm.nvvm.texsurf.handle.internal.p1(ptr addrspace(1) @image)
  %texel = call { i32, i32, i32, i32 } @llvm.nvvm.tex.unified.2d.array.v4u32.f32(i64 %handle, i32 1, float %x, float 0.5)
  %red = extractvalue { i32, i32, i32, i32 } %texel, 0
  call void @llvm.nvvm.sust.b.1d.i32.trap(i64 %surface, i32 %column, i32 %red)
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{ptr addrspace(1) @image, !"texture", i32 1}
