; Scalar arguments, a divergent exit, and addresses of a scalar base and a lane's offset.
define amdgpu_kernel void @saxpy(ptr %y, ptr %x, float %a, i32 %n) {
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %px = getelementptr inbounds float, ptr %x, i32 %i
  %py = getelementptr inbounds float, ptr %y, i32 %i
  %vx = load float, ptr %px
  %vy = load float, ptr %py
  %sum = call float @llvm.fmuladd.f32(float %a, float %vx, float %vy)
  store float %sum, ptr %py
  br label %done
done:
  ret void
}
