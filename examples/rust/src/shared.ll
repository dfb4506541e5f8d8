@floats = internal addrspace(3) global [256 x float] poison, align 4

define ptr @shared_floats() alwaysinline {
  ret ptr addrspacecast (ptr addrspace(3) @floats to ptr)
}
