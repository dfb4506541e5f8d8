; flags: -mcpu=sm_90
; Atomics and fences keep their ordering and scope.

define void @orderings(ptr addrspace(1) %p) {
  %a = load atomic i32, ptr addrspace(1) %p syncscope("block") acquire, align 4
  store atomic i32 %a, ptr addrspace(1) %p seq_cst, align 4
  %b = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("device") monotonic
  %c = atomicrmw xchg ptr addrspace(1) %p, i32 2 syncscope("cluster") seq_cst
  %d = cmpxchg ptr addrspace(1) %p, i32 %b, i32 %c release acquire
  fence syncscope("device") acq_rel
  fence seq_cst
  ret void
}

define i8 @a_byte_loops_on_its_word(ptr addrspace(3) %p, i8 %v) {
  %r = atomicrmw umax ptr addrspace(3) %p, i8 %v syncscope("block") monotonic
  ret i8 %r
}

define void @floats(ptr %p, <2 x bfloat> %v) {
  %a = atomicrmw fadd ptr %p, <2 x bfloat> %v monotonic
  %b = atomicrmw fadd ptr %p, double 1.0 monotonic
  ret void
}

define void @several_parts_go_through_one_register(ptr %p) {
  %wide = load atomic i128, ptr %p acquire, align 16
  store atomic i128 %wide, ptr %p release, align 16
  %pair = load atomic <2 x float>, ptr %p monotonic, align 8
  store atomic <2 x float> %pair, ptr %p monotonic, align 8
  ret void
}
