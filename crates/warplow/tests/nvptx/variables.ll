; flags: -mcpu=sm_80
; State spaces, linkage, initialisers and their order, and names that PTX cannot spell.

@before_its_target = addrspace(1) global ptr addrspacecast (ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @numbers, i64 4) to ptr)
@numbers = addrspace(1) global [3 x i32] [i32 1, i32 -2, i32 3], align 16
@padded = internal addrspace(4) constant { i8, float, half } { i8 1, float 2.0, half 1.0 }
@packed = weak addrspace(1) global <{ i8, ptr addrspace(1) }> <{ i8 7, ptr addrspace(1) @numbers }>
@cycle = addrspace(1) global { ptr addrspace(1), i64 } { ptr addrspace(1) @cycle, i64 5 }
@functions = internal addrspace(1) constant [2 x ptr] [ptr @"odd name.1", ptr null]
@zeros = addrspace(1) global [1000 x i64] zeroinitializer
@tile = internal addrspace(3) global [64 x float] poison, align 16
@dynamic = external addrspace(3) global [0 x i8], align 8
@elsewhere = external addrspace(1) global i32
@another_name = alias void (), ptr @"odd name.1"

define internal void @"odd name.1"() {
  %a = load i32, ptr addrspace(1) @elsewhere
  store i32 %a, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i64 8)
  %b = load i8, ptr addrspace(4) @padded
  store i8 %b, ptr addrspace(3) @dynamic
  ret void
}
