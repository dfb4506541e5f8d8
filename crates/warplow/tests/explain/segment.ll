; A kernel's arguments, and those that are passed in memory.
define spir_kernel void @kernel(ptr addrspace(1) inreg %out, i8 %small, <2 x float> %pair) {
  store <2 x float> %pair, ptr addrspace(1) %out
  ret void
}

define void @copied(i16 %before, ptr addrspace(5) byval([3 x i64]) align 8 %block) {
  ret void
}
