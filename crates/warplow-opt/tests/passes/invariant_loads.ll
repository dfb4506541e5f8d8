define ptx_kernel void @only_noalias_readonly(ptr noalias readonly %a, ptr noalias readonly %b, ptr readonly %c, ptr %out, i1 %which) {
  %ab = select i1 %which, ptr %a, ptr %b
  %ac = select i1 %which, ptr %a, ptr %c
  %x = load i32, ptr %ab
  %y = load i32, ptr %ac
  %z = load volatile i32, ptr %a
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

define i32 @not_in_device_functions(ptr addrspace(1) noalias readonly %a) {
  %x = load i32, ptr addrspace(1) %a
  ret i32 %x
}
