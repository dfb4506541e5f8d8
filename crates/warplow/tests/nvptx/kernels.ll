; flags: -mcpu=sm_90a
; Parameter lists, launch bounds and clusters.

define ptx_kernel void @parameters(i1 %flag, i16 %short, half %h, <2 x double> %v, i128 %wide, ptr byval({ i8, i32 }) %s, ptr align 16 %p) {
  ret void
}

define ptx_kernel void @bounds() "nvvm.maxntid"="128,2" "nvvm.minctasm"="4" "nvvm.cluster_dim"="2,1,1" {
  ret void
}

define void @annotated() {
  ret void
}

!nvvm.annotations = !{!0, !1}
!0 = !{ptr @annotated, !"kernel", i32 1}
!1 = !{ptr @annotated, !"reqntidx", i32 64, !"maxnreg", i32 32}
