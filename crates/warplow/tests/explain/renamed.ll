; Two loads that become one, and an alloca that becomes a phi.
define i32 @choose(ptr addrspace(1) %data, i1 %flag) {
entry:
  %slot = alloca i32
  %next = getelementptr i32, ptr addrspace(1) %data, i32 1
  %first = load i32, ptr addrspace(1) %data, align 8
  %second = load i32, ptr addrspace(1) %next
  store i32 %first, ptr %slot
  br i1 %flag, label %change, label %done

change:
  store i32 %second, ptr %slot
  store volatile i32 0, ptr addrspace(1) %data
  br label %done

done:
  %result = load i32, ptr %slot
  ret i32 %result
}
