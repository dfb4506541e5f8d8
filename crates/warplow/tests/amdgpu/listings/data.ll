; A null pointer that is cast to LDS or the stack has all bits set, and the reverse.
@in_lds = addrspace(1) global ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3))
@from_stack = addrspace(1) global ptr addrspacecast (ptr addrspace(5) inttoptr (i32 -1 to ptr addrspace(5)) to ptr)
@address = addrspace(4) constant ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @in_lds, i64 2)
