; Something of each kind that bitcode has a record for. forms.bc is this file through `llvm-as` 22.
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
module asm "// note"

%pair = type { i8, [3 x i16] }

@text = private constant [3 x i8] c"ab\00"
@numbers = addrspace(1) global [2 x double] [double 1.0, double -2.5], section "data", align 16
@nested = weak hidden global { %pair, ptr, i128, fp128 } { %pair { i8 -1, [3 x i16] [i16 1, i16 2, i16 3] }, ptr getelementptr inbounds (i8, ptr @text, i64 1), i128 -18446744073709551617, fp128 0xL00000000000000013FFF000000000000 }
@huge = addrspace(1) global [1099511627776 x i8] zeroinitializer
@shared = external addrspace(3) global [0 x float]
@other = alias i32 (i32, ...), ptr @variadic

define internal signext i8 @arithmetic(i32 %a, float %x, <4 x i32> %v) noinline {
  %sum = add nuw nsw i32 %a, -7
  %quotient = sdiv exact i32 %sum, 3
  %either = or disjoint i32 %quotient, 1024
  %wide = zext nneg i32 %either to i128
  %product = mul i128 %wide, -3
  %y = fmul contract afn float %x, 1.5
  %z = fdiv fast float %y, %x, !fpmath !7
  %negative = fneg nsz float %z
  %less = fcmp nnan ult float %negative, 0.0
  %lanes = shufflevector <4 x i32> %v, <4 x i32> <i32 1, i32 2, i32 3, i32 4>, <2 x i32> <i32 7, i32 poison>
  %set = insertelement <2 x i32> %lanes, i32 %a, i32 1
  %shifted = shl <2 x i32> %set, splat (i32 2)
  %lane = extractelement <2 x i32> %shifted, i64 0
  %frozen = freeze i32 %lane
  %low = trunc nuw i128 %product to i32
  %chosen = select i1 %less, i32 %frozen, i32 %low
  %byte = trunc i32 %chosen to i8
  ret i8 %byte
}

define i32 @variadic(i32 %count, ...) {
  %list = alloca ptr, align 16
  call void @llvm.va_start.p0(ptr %list)
  %first = va_arg ptr %list, i32
  ret i32 %first
}

define ptx_kernel void @kernel(ptr noalias readonly captures(none) %in, ptr byval(%pair) align 4 %by, i32 range(i32 0, 9) %n) "nvvm.maxntid"="64" !dbg !3 {
entry:
  br label %head, !dbg !5
body:
  %field = getelementptr inbounds %pair, ptr %by, i64 0, i32 1, i32 %i, !dbg !5
  %half = load volatile i16, ptr %field, align 2, !dbg !6
  store i16 %half, ptr addrspacecast (ptr addrspace(3) @shared to ptr), !nontemporal !8
  %next = add i32 %i, 1, !dbg !6
  br label %head, !llvm.loop !9
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  switch i32 %i, label %body [ i32 3, label %done
                               i32 -1, label %done ]
done:
  %old = atomicrmw umax ptr %in, i32 %n syncscope("block") acquire, !dbg !5
  %swapped = cmpxchg weak ptr %in, i32 %old, i32 1 release acquire
  %won = extractvalue { i32, i1 } %swapped, 1
  %both = insertvalue { i32, i1 } %swapped, i1 %won, 1
  fence syncscope("device") seq_cst
  %seen = load atomic i32, ptr %in monotonic, align 4
  %id = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %moved = call i32 asm sideeffect "mov.b32 $0, $1;", "=r,r"(i32 %id)
  %result = call i32 (i32, ...) @other(i32 %moved, double 2.0)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %in, ptr align 2 @nested, i64 6, i1 true)
  %pure = call i32 @pure(ptr byval(%pair) %by)
  br i1 %won, label %end, label %never
never:
  unreachable
end:
  ret void, !dbg !6
}

declare i32 @pure(ptr byval(%pair)) willreturn memory(argmem: read)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "kernel.cu", directory: "/source")
!3 = distinct !DISubprogram(name: "kernel, (first)", scope: !2, file: !2, line: 10, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !1)
!4 = distinct !DILexicalBlockFile(scope: !3, file: !DIFile(filename: "/include/h\C3\A9.h", directory: "/source"), discriminator: 0)
!5 = !DILocation(line: 11, column: 3, scope: !3)
!6 = !DILocation(line: 70, scope: !4, inlinedAt: !5)
!7 = !{float 2.5}
!8 = !{i32 1}
!9 = distinct !{!9, !{!"llvm.loop.unroll.disable"}}
