; flags: -mcpu=sm_80
; Constraints, tied operands and several results. The PTX version follows the text.

define float @results(i32 %a, float %b, i1 %p, ptr addrspace(1) %q) {
  %r = call {i32, float} asm sideeffect "@$4 ld.global.L2::128B.v2.b32 {$0, $1}, [$5+$6];", "=r,=f,0,1,b,l,n"(i32 %a, float %b, i1 %p, ptr addrspace(1) %q, i32 -8)
  %second = extractvalue {i32, float} %r, 1
  ret float %second
}

define half @sixteen_bits(<2 x half> %a) {
  %unused = call i32 asm "mov.u32 $0, 1;", "=r"()
  %r = call half asm "{ .reg .b16 low${:uid}; mov.b32 {low${:uid}, $0}, $1; }", "=h,r"(<2 x half> %a)
  ret half %r
}
