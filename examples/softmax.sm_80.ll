; ModuleID = 'source/softmax.cu'
source_filename = "source/softmax.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

; Function Attrs: convergent mustprogress noinline norecurse nounwind memory(argmem: readwrite, inaccessiblemem: readwrite)
define dso_local ptx_kernel void @softmax(ptr noalias noundef readonly captures(none) %0, ptr noalias noundef writeonly captures(none) %1) local_unnamed_addr #0 {
  %3 = alloca [16 x float], align 4
  %4 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %5 = shl nsw i32 %4, 9
  %6 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %7 = add nuw nsw i32 %5, %6
  call void @llvm.lifetime.start.p0(ptr nonnull %3) #6
  br label %124

8:                                                ; preds = %124
  %9 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %143, i32 16, i32 31)
  %10 = tail call contract noundef float @llvm.maxnum.f32(float %143, float %9)
  %11 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %10, i32 8, i32 31)
  %12 = tail call contract noundef float @llvm.maxnum.f32(float %10, float %11)
  %13 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %12, i32 4, i32 31)
  %14 = tail call contract noundef float @llvm.maxnum.f32(float %12, float %13)
  %15 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %14, i32 2, i32 31)
  %16 = tail call contract noundef float @llvm.maxnum.f32(float %14, float %15)
  %17 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %16, i32 1, i32 31)
  %18 = tail call contract noundef float @llvm.maxnum.f32(float %16, float %17)
  %19 = load float, ptr %3, align 4, !tbaa !7
  %20 = fsub contract float %19, %18
  %21 = fmul contract float %20, 0x3FF7154760000000
  %22 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %21)
  store float %22, ptr %3, align 4, !tbaa !7
  %23 = fadd contract float %22, 0.000000e+00
  %24 = getelementptr inbounds nuw i8, ptr %3, i64 4
  %25 = load float, ptr %24, align 4, !tbaa !7
  %26 = fsub contract float %25, %18
  %27 = fmul contract float %26, 0x3FF7154760000000
  %28 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %27)
  store float %28, ptr %24, align 4, !tbaa !7
  %29 = fadd contract float %23, %28
  %30 = getelementptr inbounds nuw i8, ptr %3, i64 8
  %31 = load float, ptr %30, align 4, !tbaa !7
  %32 = fsub contract float %31, %18
  %33 = fmul contract float %32, 0x3FF7154760000000
  %34 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %33)
  store float %34, ptr %30, align 4, !tbaa !7
  %35 = fadd contract float %29, %34
  %36 = getelementptr inbounds nuw i8, ptr %3, i64 12
  %37 = load float, ptr %36, align 4, !tbaa !7
  %38 = fsub contract float %37, %18
  %39 = fmul contract float %38, 0x3FF7154760000000
  %40 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %39)
  store float %40, ptr %36, align 4, !tbaa !7
  %41 = fadd contract float %35, %40
  %42 = getelementptr inbounds nuw i8, ptr %3, i64 16
  %43 = load float, ptr %42, align 4, !tbaa !7
  %44 = fsub contract float %43, %18
  %45 = fmul contract float %44, 0x3FF7154760000000
  %46 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %45)
  store float %46, ptr %42, align 4, !tbaa !7
  %47 = fadd contract float %41, %46
  %48 = getelementptr inbounds nuw i8, ptr %3, i64 20
  %49 = load float, ptr %48, align 4, !tbaa !7
  %50 = fsub contract float %49, %18
  %51 = fmul contract float %50, 0x3FF7154760000000
  %52 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %51)
  store float %52, ptr %48, align 4, !tbaa !7
  %53 = fadd contract float %47, %52
  %54 = getelementptr inbounds nuw i8, ptr %3, i64 24
  %55 = load float, ptr %54, align 4, !tbaa !7
  %56 = fsub contract float %55, %18
  %57 = fmul contract float %56, 0x3FF7154760000000
  %58 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %57)
  store float %58, ptr %54, align 4, !tbaa !7
  %59 = fadd contract float %53, %58
  %60 = getelementptr inbounds nuw i8, ptr %3, i64 28
  %61 = load float, ptr %60, align 4, !tbaa !7
  %62 = fsub contract float %61, %18
  %63 = fmul contract float %62, 0x3FF7154760000000
  %64 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %63)
  store float %64, ptr %60, align 4, !tbaa !7
  %65 = fadd contract float %59, %64
  %66 = getelementptr inbounds nuw i8, ptr %3, i64 32
  %67 = load float, ptr %66, align 4, !tbaa !7
  %68 = fsub contract float %67, %18
  %69 = fmul contract float %68, 0x3FF7154760000000
  %70 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %69)
  store float %70, ptr %66, align 4, !tbaa !7
  %71 = fadd contract float %65, %70
  %72 = getelementptr inbounds nuw i8, ptr %3, i64 36
  %73 = load float, ptr %72, align 4, !tbaa !7
  %74 = fsub contract float %73, %18
  %75 = fmul contract float %74, 0x3FF7154760000000
  %76 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %75)
  store float %76, ptr %72, align 4, !tbaa !7
  %77 = fadd contract float %71, %76
  %78 = getelementptr inbounds nuw i8, ptr %3, i64 40
  %79 = load float, ptr %78, align 4, !tbaa !7
  %80 = fsub contract float %79, %18
  %81 = fmul contract float %80, 0x3FF7154760000000
  %82 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %81)
  store float %82, ptr %78, align 4, !tbaa !7
  %83 = fadd contract float %77, %82
  %84 = getelementptr inbounds nuw i8, ptr %3, i64 44
  %85 = load float, ptr %84, align 4, !tbaa !7
  %86 = fsub contract float %85, %18
  %87 = fmul contract float %86, 0x3FF7154760000000
  %88 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %87)
  store float %88, ptr %84, align 4, !tbaa !7
  %89 = fadd contract float %83, %88
  %90 = getelementptr inbounds nuw i8, ptr %3, i64 48
  %91 = load float, ptr %90, align 4, !tbaa !7
  %92 = fsub contract float %91, %18
  %93 = fmul contract float %92, 0x3FF7154760000000
  %94 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %93)
  store float %94, ptr %90, align 4, !tbaa !7
  %95 = fadd contract float %89, %94
  %96 = getelementptr inbounds nuw i8, ptr %3, i64 52
  %97 = load float, ptr %96, align 4, !tbaa !7
  %98 = fsub contract float %97, %18
  %99 = fmul contract float %98, 0x3FF7154760000000
  %100 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %99)
  store float %100, ptr %96, align 4, !tbaa !7
  %101 = fadd contract float %95, %100
  %102 = getelementptr inbounds nuw i8, ptr %3, i64 56
  %103 = load float, ptr %102, align 4, !tbaa !7
  %104 = fsub contract float %103, %18
  %105 = fmul contract float %104, 0x3FF7154760000000
  %106 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %105)
  store float %106, ptr %102, align 4, !tbaa !7
  %107 = fadd contract float %101, %106
  %108 = getelementptr inbounds nuw i8, ptr %3, i64 60
  %109 = load float, ptr %108, align 4, !tbaa !7
  %110 = fsub contract float %109, %18
  %111 = fmul contract float %110, 0x3FF7154760000000
  %112 = tail call contract float @llvm.nvvm.ex2.approx.f32(float %111)
  store float %112, ptr %108, align 4, !tbaa !7
  %113 = fadd contract float %107, %112
  %114 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %113, i32 16, i32 31)
  %115 = fadd contract float %113, %114
  %116 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %115, i32 8, i32 31)
  %117 = fadd contract float %115, %116
  %118 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %117, i32 4, i32 31)
  %119 = fadd contract float %117, %118
  %120 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %119, i32 2, i32 31)
  %121 = fadd contract float %119, %120
  %122 = tail call contract float @llvm.nvvm.shfl.sync.bfly.f32(i32 -1, float %121, i32 1, i32 31)
  %123 = fadd contract float %121, %122
  br label %147

124:                                              ; preds = %124, %2
  %125 = phi float [ 0xFFF0000000000000, %2 ], [ %143, %124 ]
  %126 = phi i32 [ 0, %2 ], [ %144, %124 ]
  %127 = shl nuw nsw i32 %126, 5
  %128 = add nuw nsw i32 %127, %7
  %129 = zext nneg i32 %128 to i64
  %130 = getelementptr inbounds nuw float, ptr %0, i64 %129
  %131 = load float, ptr %130, align 4, !tbaa !7
  %132 = zext nneg i32 %126 to i64
  %133 = getelementptr inbounds nuw float, ptr %3, i64 %132
  store float %131, ptr %133, align 4, !tbaa !7
  %134 = tail call contract float @llvm.maxnum.f32(float %125, float %131)
  %135 = or disjoint i32 %126, 1
  %136 = shl nuw nsw i32 %135, 5
  %137 = add nuw nsw i32 %136, %7
  %138 = zext nneg i32 %137 to i64
  %139 = getelementptr inbounds nuw float, ptr %0, i64 %138
  %140 = load float, ptr %139, align 4, !tbaa !7
  %141 = zext nneg i32 %135 to i64
  %142 = getelementptr inbounds nuw float, ptr %3, i64 %141
  store float %140, ptr %142, align 4, !tbaa !7
  %143 = tail call contract float @llvm.maxnum.f32(float %134, float %140)
  %144 = add nuw nsw i32 %126, 2
  %145 = icmp eq i32 %144, 16
  br i1 %145, label %8, label %124, !llvm.loop !9

146:                                              ; preds = %147
  call void @llvm.lifetime.end.p0(ptr nonnull %3) #6
  ret void

147:                                              ; preds = %147, %8
  %148 = phi i32 [ 0, %8 ], [ %166, %147 ]
  %149 = zext nneg i32 %148 to i64
  %150 = getelementptr inbounds nuw float, ptr %3, i64 %149
  %151 = load float, ptr %150, align 4, !tbaa !7
  %152 = fdiv contract float %151, %123
  %153 = shl nuw nsw i32 %148, 5
  %154 = add nuw nsw i32 %153, %7
  %155 = zext nneg i32 %154 to i64
  %156 = getelementptr inbounds nuw float, ptr %1, i64 %155
  store float %152, ptr %156, align 4, !tbaa !7
  %157 = or disjoint i32 %148, 1
  %158 = zext nneg i32 %157 to i64
  %159 = getelementptr inbounds nuw float, ptr %3, i64 %158
  %160 = load float, ptr %159, align 4, !tbaa !7
  %161 = fdiv contract float %160, %123
  %162 = shl nuw nsw i32 %157, 5
  %163 = add nuw nsw i32 %162, %7
  %164 = zext nneg i32 %163 to i64
  %165 = getelementptr inbounds nuw float, ptr %1, i64 %164
  store float %161, ptr %165, align 4, !tbaa !7
  %166 = add nuw nsw i32 %148, 2
  %167 = icmp eq i32 %166, 16
  br i1 %167, label %146, label %147, !llvm.loop !11
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #2

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #2

; Function Attrs: mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.maxnum.f32(float, float) #3

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind willreturn memory(none)
declare float @llvm.nvvm.ex2.approx.f32(float) #4

; Function Attrs: convergent nocallback nounwind memory(inaccessiblemem: readwrite)
declare float @llvm.nvvm.shfl.sync.bfly.f32(i32, float, i32, i32) #5

attributes #0 = { convergent mustprogress noinline norecurse nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx70,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #2 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { mustprogress nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { mustprogress nocallback nofree nosync nounwind willreturn memory(none) }
attributes #5 = { convergent nocallback nounwind memory(inaccessiblemem: readwrite) }
attributes #6 = { nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
!7 = !{!8, !8, i64 0}
!8 = !{!"float", !5, i64 0}
!9 = distinct !{!9, !10}
!10 = !{!"llvm.loop.mustprogress"}
!11 = distinct !{!11, !10}
