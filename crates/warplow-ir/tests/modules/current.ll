; Most of today's syntax, with every kind of forward reference.
source_filename = "current"
target triple = "nvptx64-nvidia-cuda"

%outer = type { i8, %inner, [2 x %inner] }
%inner = type <{ i16, i32 }>
$group = comdat any

@table = internal addrspace(1) constant [3 x i16] [i16 1, i16 -1, i16 3], align 2
@text = private unnamed_addr constant [3 x i8] c"a\0A\\", section "data"
@links = global { ptr, i128 } { ptr getelementptr (i8, ptr @text, i64 1), i128 -2 }, comdat($group)
@0 = external addrspace(3) global [0 x float]
@other = alias void (ptr, i32), ptr @kernel

define ptx_kernel void @kernel(ptr noalias noundef readonly align 16 %in, i32 %0) #0 !dbg !5 {
  %wide = zext nneg i32 %0 to i64
  %field = getelementptr inbounds %outer, ptr %in, i64 1, i32 2, i64 %wide, i32 1
  %same = getelementptr i8, ptr %field, i64 0
    #dbg_value(i64 %wide, !5, !DIExpression(), !5)
  br label %"the loop"
"the loop":                                       ; preds = %1
  %i = phi i32 [ 0, %1 ], [ %next, %"the loop" ]
  %x = load float, ptr %same, align 1, !invariant.load !{}, !tbaa !5
  %y = fdiv fast float %x, f0x3F800000, !fpmath !3
  %z = tail call contract float @llvm.fma.f32(float %y, float -inf, float 0x3FB99999A0000000)
  store volatile float %z, ptr addrspacecast (ptr addrspace(3) @0 to ptr), !nontemporal !5
  %next = add nuw nsw i32 %i, 1
  %more = icmp samesign ult i32 %next, %0
  br i1 %more, label %"the loop", label %4, !llvm.loop !1
4:
  switch i32 %i, label %5 [
    i32 1, label %5
  ]
5:
  unreachable
}

define <2 x i32> @vectors(<2 x i32> %v, <2 x i1> %mask, ptr %p) {
  %a = shufflevector <2 x i32> %v, <2 x i32> splat (i32 7), <4 x i32> <i32 3, i32 poison, i32 0, i32 1>
  %b = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a)
  %c = insertelement <2 x i32> zeroinitializer, i32 %b, i64 1
  %addresses = getelementptr i32, ptr %p, <2 x i32> %c
  %d = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> align 4 %addresses, <2 x i1> %mask, <2 x i32> poison)
  ret <2 x i32> %d
}

define i32 @effects(ptr %p, ptr %f, ...) {
  %slot = alloca %outer, i32 2, align 8
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %slot, ptr align 2 %p, i64 4, i1 true)
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 16) ]
  %old = atomicrmw volatile uinc_wrap ptr %p, i32 9 syncscope("agent-one-as") acq_rel, align 4
  %pair = cmpxchg weak ptr %p, i32 %old, i32 0 syncscope("block") release acquire
  fence seq_cst
  %seen = extractvalue { i32, i1 } %pair, 0
  %two = call { i32, i32 } asm "mov $0, $2;\0A", "=r,=r,r"(i32 %seen) #1
  %tid = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %likely = call i32 @llvm.expect.i32(i32 %tid, i32 0)
  %r = call signext i32 (ptr, ...) %f(ptr byval(%inner) align 4 %slot, i32 %likely)
  %s = call i32 @pure(i32 %r)
  %t = call i32 @pure(i32 %s) convergent
  ret i32 %t
}

declare i32 @pure(i32) #1

attributes #0 = { nounwind some_future_hint(3) denormal_fpenv(float: preservesign) "nvvm.maxntid"="128" }
attributes #1 = { willreturn memory(none) }

!llvm.module.flags = !{!4}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.unroll.count", i32 1}
!3 = !{float 2.500000e+00}
!4 = !{i32 4, !"nvvm-reflect-ftz", i32 1}
!5 = distinct !DISubprogram(name: "a ) b",
                            line: 1)
target datalayout = "e-p3:32:32-i64:64"
