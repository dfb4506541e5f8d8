; What older bitcode has other records for. forms_typed.bc is this file through `clang` 13, with no passes.
target triple = "nvptx64-nvidia-cuda"

%node = type { i32, %node* }

@last = global %node { i32 1, %node* null }
@first = global %node { i32 2, %node* @last }
@link = global i8* bitcast (%node** getelementptr inbounds (%node, %node* @first, i64 0, i32 1) to i8*)

define void @kernel(%node* byval(%node) %start, float addrspace(1)* nocapture %out) #0 {
  %field = getelementptr %node, %node* %start, i64 0, i32 1
  %next = load %node*, %node** %field, align 8
  %words = bitcast %node* %next to i32*
  %old = atomicrmw add i32* %words, i32 select (i1 icmp ult (i64 ptrtoint (%node* @first to i64), i64 9), i32 1, i32 2) seq_cst
  %lane = call i32 asm "mov.u32 $0, %laneid;", "=r"() readnone
  %number = call float @convert(i32 %lane)
  store float %number, float addrspace(1)* %out, align 4
  ret void
}

declare float @convert(i32) readnone speculatable

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }

!nvvm.annotations = !{!0}
!0 = !{void (%node*, float addrspace(1)*)* @kernel, !"kernel", i32 1, !"maxntidy", i32 4}
