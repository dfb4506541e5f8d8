; y[i] += a * x[i], for each i below n.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @saxpy(ptr noalias readonly %x, ptr noalias %y, float %a, i32 %n) {
entry:
  %block = call i32 @llvm.amdgcn.workgroup.id.x()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %size.at = getelementptr inbounds i8, ptr addrspace(4) %packet, i64 4
  %size.short = load i16, ptr addrspace(4) %size.at, align 4
  %size = zext i16 %size.short to i32
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %first = mul i32 %block, %size
  %i = add i32 %first, %thread
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %update, label %done

update:
  %x.at = getelementptr inbounds float, ptr %x, i32 %i
  %y.at = getelementptr inbounds float, ptr %y, i32 %i
  %x.i = load float, ptr %x.at
  %y.i = load float, ptr %y.at
  %sum = call float @llvm.fma.f32(float %a, float %x.i, float %y.i)
  store float %sum, ptr %y.at
  br label %done

done:
  ret void
}
