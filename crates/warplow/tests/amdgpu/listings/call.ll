; What a function must save for its caller.
declare i32 @other(i32) #0

define i32 @keeps_a_value(i32 %x) {
  %y = call i32 @other(i32 %x)
  %sum = add i32 %x, %y
  ret i32 %sum
}

define void @clobbers_kept_registers() {
  call void asm sideeffect "", "~{s33},~{s101},~{s104},~{v40}"()
  ret void
}

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-implicitarg-ptr" }
