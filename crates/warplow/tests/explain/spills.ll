; More live values than a work-group of 1,024 leaves registers for. %kept is the one that lives longest.
define amdgpu_kernel void @spills(ptr addrspace(1) %data, i8 %small, <2 x float> %pair) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %thread
  %kept = load volatile <4 x i32>, ptr addrspace(1) %at
  %many = load volatile <200 x i32>, ptr addrspace(1) %at
  store volatile <200 x i32> %many, ptr addrspace(1) %at
  store volatile <4 x i32> %kept, ptr addrspace(1) %at
  ret void
}
