; flags: -mcpu=sm_70
; OpenCL's drivers read the state space and alignment of each pointer.
target triple = "nvptx64-nvidia-nvcl"

define ptx_kernel void @k(ptr addrspace(1) align 4 %out, ptr addrspace(3) align 16 %scratch, ptr addrspace(4) align 4 %table) {
  %x = load float, ptr addrspace(4) %table
  store float %x, ptr addrspace(3) %scratch
  store float %x, ptr addrspace(1) %out
  ret void
}
