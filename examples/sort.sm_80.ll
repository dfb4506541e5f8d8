; ModuleID = 'source/sort.cu'
source_filename = "source/sort.cu"
target datalayout = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

@_ZZ4sortE3run = internal unnamed_addr addrspace(3) global [1024 x i32] undef, align 4

; Function Attrs: convergent mustprogress noinline norecurse nounwind
define dso_local ptx_kernel void @sort(ptr noundef captures(none) %0) local_unnamed_addr #0 {
  %2 = tail call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %3 = tail call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %4 = shl nsw i32 %3, 10
  %5 = zext nneg i32 %4 to i64
  %6 = getelementptr inbounds nuw i32, ptr %0, i64 %5
  %7 = zext nneg i32 %2 to i64
  %8 = getelementptr inbounds nuw i32, ptr %6, i64 %7
  %9 = load i32, ptr %8, align 4, !tbaa !3
  %10 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %7
  store i32 %9, ptr %10, align 4, !tbaa !3
  %11 = add nuw nsw i32 %2, 512
  %12 = zext nneg i32 %11 to i64
  %13 = getelementptr inbounds nuw i32, ptr %6, i64 %12
  %14 = load i32, ptr %13, align 4, !tbaa !3
  %15 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %12
  store i32 %14, ptr %15, align 4, !tbaa !3
  %16 = shl nuw nsw i32 %2, 1
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %17 = zext nneg i32 %16 to i64
  %18 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %17
  %19 = load i32, ptr %18, align 4, !tbaa !3
  %20 = zext nneg i32 %16 to i64
  %21 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %20
  %22 = getelementptr inbounds nuw i8, ptr %21, i64 4
  %23 = load i32, ptr %22, align 4, !tbaa !3
  %24 = trunc i32 %2 to i1
  %25 = icmp ule i32 %19, %23
  %26 = xor i1 %25, %24
  br i1 %26, label %28, label %27

27:                                               ; preds = %1
  store i32 %23, ptr %18, align 4, !tbaa !3
  store i32 %19, ptr %22, align 4, !tbaa !3
  br label %28

28:                                               ; preds = %1, %27
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %29 = and i32 %2, 1
  %30 = sub nsw i32 %16, %29
  %31 = zext i32 %30 to i64
  %32 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %31
  %33 = load i32, ptr %32, align 4, !tbaa !3
  %34 = sext i32 %30 to i64
  %35 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %34
  %36 = getelementptr i8, ptr %35, i64 8
  %37 = load i32, ptr %36, align 4, !tbaa !3
  %38 = and i32 %30, 4
  %39 = icmp ne i32 %38, 0
  %40 = icmp ule i32 %33, %37
  %41 = xor i1 %40, %39
  br i1 %41, label %43, label %42

42:                                               ; preds = %28
  store i32 %37, ptr %32, align 4, !tbaa !3
  store i32 %33, ptr %36, align 4, !tbaa !3
  br label %43

43:                                               ; preds = %28, %42
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %44 = zext nneg i32 %16 to i64
  %45 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %44
  %46 = load i32, ptr %45, align 4, !tbaa !3
  %47 = zext nneg i32 %16 to i64
  %48 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %47
  %49 = getelementptr inbounds nuw i8, ptr %48, i64 4
  %50 = load i32, ptr %49, align 4, !tbaa !3
  %51 = and i32 %2, 2
  %52 = icmp ne i32 %51, 0
  %53 = icmp ule i32 %46, %50
  %54 = xor i1 %53, %52
  br i1 %54, label %56, label %55

55:                                               ; preds = %43
  store i32 %50, ptr %45, align 4, !tbaa !3
  store i32 %46, ptr %49, align 4, !tbaa !3
  br label %56

56:                                               ; preds = %55, %43
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %57 = and i32 %2, 3
  %58 = sub nsw i32 %16, %57
  %59 = zext i32 %58 to i64
  %60 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %59
  %61 = load i32, ptr %60, align 4, !tbaa !3
  %62 = sext i32 %58 to i64
  %63 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %62
  %64 = getelementptr i8, ptr %63, i64 16
  %65 = load i32, ptr %64, align 4, !tbaa !3
  %66 = and i32 %58, 8
  %67 = icmp ne i32 %66, 0
  %68 = icmp ule i32 %61, %65
  %69 = xor i1 %68, %67
  br i1 %69, label %71, label %70

70:                                               ; preds = %56
  store i32 %65, ptr %60, align 4, !tbaa !3
  store i32 %61, ptr %64, align 4, !tbaa !3
  br label %71

71:                                               ; preds = %56, %70
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %72 = and i32 %2, 1
  %73 = sub nsw i32 %16, %72
  %74 = zext i32 %73 to i64
  %75 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %74
  %76 = load i32, ptr %75, align 4, !tbaa !3
  %77 = sext i32 %73 to i64
  %78 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %77
  %79 = getelementptr i8, ptr %78, i64 8
  %80 = load i32, ptr %79, align 4, !tbaa !3
  %81 = and i32 %73, 8
  %82 = icmp ne i32 %81, 0
  %83 = icmp ule i32 %76, %80
  %84 = xor i1 %83, %82
  br i1 %84, label %86, label %85

85:                                               ; preds = %71
  store i32 %80, ptr %75, align 4, !tbaa !3
  store i32 %76, ptr %79, align 4, !tbaa !3
  br label %86

86:                                               ; preds = %71, %85
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %87 = zext nneg i32 %16 to i64
  %88 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %87
  %89 = load i32, ptr %88, align 4, !tbaa !3
  %90 = zext nneg i32 %16 to i64
  %91 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %90
  %92 = getelementptr inbounds nuw i8, ptr %91, i64 4
  %93 = load i32, ptr %92, align 4, !tbaa !3
  %94 = and i32 %2, 4
  %95 = icmp ne i32 %94, 0
  %96 = icmp ule i32 %89, %93
  %97 = xor i1 %96, %95
  br i1 %97, label %99, label %98

98:                                               ; preds = %86
  store i32 %93, ptr %88, align 4, !tbaa !3
  store i32 %89, ptr %92, align 4, !tbaa !3
  br label %99

99:                                               ; preds = %86, %98
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %100 = and i32 %2, 7
  %101 = sub nsw i32 %16, %100
  %102 = zext i32 %101 to i64
  %103 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %102
  %104 = load i32, ptr %103, align 4, !tbaa !3
  %105 = sext i32 %101 to i64
  %106 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %105
  %107 = getelementptr i8, ptr %106, i64 32
  %108 = load i32, ptr %107, align 4, !tbaa !3
  %109 = and i32 %101, 16
  %110 = icmp ne i32 %109, 0
  %111 = icmp ule i32 %104, %108
  %112 = xor i1 %111, %110
  br i1 %112, label %114, label %113

113:                                              ; preds = %99
  store i32 %108, ptr %103, align 4, !tbaa !3
  store i32 %104, ptr %107, align 4, !tbaa !3
  br label %114

114:                                              ; preds = %99, %113
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %115 = and i32 %2, 3
  %116 = sub nsw i32 %16, %115
  %117 = zext i32 %116 to i64
  %118 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %117
  %119 = load i32, ptr %118, align 4, !tbaa !3
  %120 = sext i32 %116 to i64
  %121 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %120
  %122 = getelementptr i8, ptr %121, i64 16
  %123 = load i32, ptr %122, align 4, !tbaa !3
  %124 = and i32 %116, 16
  %125 = icmp ne i32 %124, 0
  %126 = icmp ule i32 %119, %123
  %127 = xor i1 %126, %125
  br i1 %127, label %129, label %128

128:                                              ; preds = %114
  store i32 %123, ptr %118, align 4, !tbaa !3
  store i32 %119, ptr %122, align 4, !tbaa !3
  br label %129

129:                                              ; preds = %114, %128
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %130 = and i32 %2, 1
  %131 = sub nsw i32 %16, %130
  %132 = zext i32 %131 to i64
  %133 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %132
  %134 = load i32, ptr %133, align 4, !tbaa !3
  %135 = sext i32 %131 to i64
  %136 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %135
  %137 = getelementptr i8, ptr %136, i64 8
  %138 = load i32, ptr %137, align 4, !tbaa !3
  %139 = and i32 %131, 16
  %140 = icmp ne i32 %139, 0
  %141 = icmp ule i32 %134, %138
  %142 = xor i1 %141, %140
  br i1 %142, label %144, label %143

143:                                              ; preds = %129
  store i32 %138, ptr %133, align 4, !tbaa !3
  store i32 %134, ptr %137, align 4, !tbaa !3
  br label %144

144:                                              ; preds = %129, %143
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %145 = zext nneg i32 %16 to i64
  %146 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %145
  %147 = load i32, ptr %146, align 4, !tbaa !3
  %148 = zext nneg i32 %16 to i64
  %149 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %148
  %150 = getelementptr inbounds nuw i8, ptr %149, i64 4
  %151 = load i32, ptr %150, align 4, !tbaa !3
  %152 = and i32 %2, 8
  %153 = icmp ne i32 %152, 0
  %154 = icmp ule i32 %147, %151
  %155 = xor i1 %154, %153
  br i1 %155, label %157, label %156

156:                                              ; preds = %144
  store i32 %151, ptr %146, align 4, !tbaa !3
  store i32 %147, ptr %150, align 4, !tbaa !3
  br label %157

157:                                              ; preds = %156, %144
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %158 = and i32 %2, 15
  %159 = sub nsw i32 %16, %158
  %160 = zext i32 %159 to i64
  %161 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %160
  %162 = load i32, ptr %161, align 4, !tbaa !3
  %163 = sext i32 %159 to i64
  %164 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %163
  %165 = getelementptr i8, ptr %164, i64 64
  %166 = load i32, ptr %165, align 4, !tbaa !3
  %167 = and i32 %159, 32
  %168 = icmp ne i32 %167, 0
  %169 = icmp ule i32 %162, %166
  %170 = xor i1 %169, %168
  br i1 %170, label %172, label %171

171:                                              ; preds = %157
  store i32 %166, ptr %161, align 4, !tbaa !3
  store i32 %162, ptr %165, align 4, !tbaa !3
  br label %172

172:                                              ; preds = %157, %171
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %173 = and i32 %2, 7
  %174 = sub nsw i32 %16, %173
  %175 = zext i32 %174 to i64
  %176 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %175
  %177 = load i32, ptr %176, align 4, !tbaa !3
  %178 = sext i32 %174 to i64
  %179 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %178
  %180 = getelementptr i8, ptr %179, i64 32
  %181 = load i32, ptr %180, align 4, !tbaa !3
  %182 = and i32 %174, 32
  %183 = icmp ne i32 %182, 0
  %184 = icmp ule i32 %177, %181
  %185 = xor i1 %184, %183
  br i1 %185, label %187, label %186

186:                                              ; preds = %172
  store i32 %181, ptr %176, align 4, !tbaa !3
  store i32 %177, ptr %180, align 4, !tbaa !3
  br label %187

187:                                              ; preds = %172, %186
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %188 = and i32 %2, 3
  %189 = sub nsw i32 %16, %188
  %190 = zext i32 %189 to i64
  %191 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %190
  %192 = load i32, ptr %191, align 4, !tbaa !3
  %193 = sext i32 %189 to i64
  %194 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %193
  %195 = getelementptr i8, ptr %194, i64 16
  %196 = load i32, ptr %195, align 4, !tbaa !3
  %197 = and i32 %189, 32
  %198 = icmp ne i32 %197, 0
  %199 = icmp ule i32 %192, %196
  %200 = xor i1 %199, %198
  br i1 %200, label %202, label %201

201:                                              ; preds = %187
  store i32 %196, ptr %191, align 4, !tbaa !3
  store i32 %192, ptr %195, align 4, !tbaa !3
  br label %202

202:                                              ; preds = %187, %201
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %203 = and i32 %2, 1
  %204 = sub nsw i32 %16, %203
  %205 = zext i32 %204 to i64
  %206 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %205
  %207 = load i32, ptr %206, align 4, !tbaa !3
  %208 = sext i32 %204 to i64
  %209 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %208
  %210 = getelementptr i8, ptr %209, i64 8
  %211 = load i32, ptr %210, align 4, !tbaa !3
  %212 = and i32 %204, 32
  %213 = icmp ne i32 %212, 0
  %214 = icmp ule i32 %207, %211
  %215 = xor i1 %214, %213
  br i1 %215, label %217, label %216

216:                                              ; preds = %202
  store i32 %211, ptr %206, align 4, !tbaa !3
  store i32 %207, ptr %210, align 4, !tbaa !3
  br label %217

217:                                              ; preds = %202, %216
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %218 = zext nneg i32 %16 to i64
  %219 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %218
  %220 = load i32, ptr %219, align 4, !tbaa !3
  %221 = zext nneg i32 %16 to i64
  %222 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %221
  %223 = getelementptr inbounds nuw i8, ptr %222, i64 4
  %224 = load i32, ptr %223, align 4, !tbaa !3
  %225 = and i32 %2, 16
  %226 = icmp ne i32 %225, 0
  %227 = icmp ule i32 %220, %224
  %228 = xor i1 %227, %226
  br i1 %228, label %230, label %229

229:                                              ; preds = %217
  store i32 %224, ptr %219, align 4, !tbaa !3
  store i32 %220, ptr %223, align 4, !tbaa !3
  br label %230

230:                                              ; preds = %217, %229
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %231 = and i32 %2, 31
  %232 = sub nsw i32 %16, %231
  %233 = zext i32 %232 to i64
  %234 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %233
  %235 = load i32, ptr %234, align 4, !tbaa !3
  %236 = sext i32 %232 to i64
  %237 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %236
  %238 = getelementptr i8, ptr %237, i64 128
  %239 = load i32, ptr %238, align 4, !tbaa !3
  %240 = and i32 %232, 64
  %241 = icmp ne i32 %240, 0
  %242 = icmp ule i32 %235, %239
  %243 = xor i1 %242, %241
  br i1 %243, label %245, label %244

244:                                              ; preds = %230
  store i32 %239, ptr %234, align 4, !tbaa !3
  store i32 %235, ptr %238, align 4, !tbaa !3
  br label %245

245:                                              ; preds = %230, %244
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %246 = and i32 %2, 15
  %247 = sub nsw i32 %16, %246
  %248 = zext i32 %247 to i64
  %249 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %248
  %250 = load i32, ptr %249, align 4, !tbaa !3
  %251 = sext i32 %247 to i64
  %252 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %251
  %253 = getelementptr i8, ptr %252, i64 64
  %254 = load i32, ptr %253, align 4, !tbaa !3
  %255 = and i32 %247, 64
  %256 = icmp ne i32 %255, 0
  %257 = icmp ule i32 %250, %254
  %258 = xor i1 %257, %256
  br i1 %258, label %260, label %259

259:                                              ; preds = %245
  store i32 %254, ptr %249, align 4, !tbaa !3
  store i32 %250, ptr %253, align 4, !tbaa !3
  br label %260

260:                                              ; preds = %245, %259
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %261 = and i32 %2, 7
  %262 = sub nsw i32 %16, %261
  %263 = zext i32 %262 to i64
  %264 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %263
  %265 = load i32, ptr %264, align 4, !tbaa !3
  %266 = sext i32 %262 to i64
  %267 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %266
  %268 = getelementptr i8, ptr %267, i64 32
  %269 = load i32, ptr %268, align 4, !tbaa !3
  %270 = and i32 %262, 64
  %271 = icmp ne i32 %270, 0
  %272 = icmp ule i32 %265, %269
  %273 = xor i1 %272, %271
  br i1 %273, label %275, label %274

274:                                              ; preds = %260
  store i32 %269, ptr %264, align 4, !tbaa !3
  store i32 %265, ptr %268, align 4, !tbaa !3
  br label %275

275:                                              ; preds = %260, %274
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %276 = and i32 %2, 3
  %277 = sub nsw i32 %16, %276
  %278 = zext i32 %277 to i64
  %279 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %278
  %280 = load i32, ptr %279, align 4, !tbaa !3
  %281 = sext i32 %277 to i64
  %282 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %281
  %283 = getelementptr i8, ptr %282, i64 16
  %284 = load i32, ptr %283, align 4, !tbaa !3
  %285 = and i32 %277, 64
  %286 = icmp ne i32 %285, 0
  %287 = icmp ule i32 %280, %284
  %288 = xor i1 %287, %286
  br i1 %288, label %290, label %289

289:                                              ; preds = %275
  store i32 %284, ptr %279, align 4, !tbaa !3
  store i32 %280, ptr %283, align 4, !tbaa !3
  br label %290

290:                                              ; preds = %275, %289
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %291 = and i32 %2, 1
  %292 = sub nsw i32 %16, %291
  %293 = zext i32 %292 to i64
  %294 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %293
  %295 = load i32, ptr %294, align 4, !tbaa !3
  %296 = sext i32 %292 to i64
  %297 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %296
  %298 = getelementptr i8, ptr %297, i64 8
  %299 = load i32, ptr %298, align 4, !tbaa !3
  %300 = and i32 %292, 64
  %301 = icmp ne i32 %300, 0
  %302 = icmp ule i32 %295, %299
  %303 = xor i1 %302, %301
  br i1 %303, label %305, label %304

304:                                              ; preds = %290
  store i32 %299, ptr %294, align 4, !tbaa !3
  store i32 %295, ptr %298, align 4, !tbaa !3
  br label %305

305:                                              ; preds = %290, %304
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %306 = zext nneg i32 %16 to i64
  %307 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %306
  %308 = load i32, ptr %307, align 4, !tbaa !3
  %309 = zext nneg i32 %16 to i64
  %310 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %309
  %311 = getelementptr inbounds nuw i8, ptr %310, i64 4
  %312 = load i32, ptr %311, align 4, !tbaa !3
  %313 = and i32 %2, 32
  %314 = icmp ne i32 %313, 0
  %315 = icmp ule i32 %308, %312
  %316 = xor i1 %315, %314
  br i1 %316, label %318, label %317

317:                                              ; preds = %305
  store i32 %312, ptr %307, align 4, !tbaa !3
  store i32 %308, ptr %311, align 4, !tbaa !3
  br label %318

318:                                              ; preds = %317, %305
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %319 = and i32 %2, 63
  %320 = sub nsw i32 %16, %319
  %321 = zext i32 %320 to i64
  %322 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %321
  %323 = load i32, ptr %322, align 4, !tbaa !3
  %324 = sext i32 %320 to i64
  %325 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %324
  %326 = getelementptr i8, ptr %325, i64 256
  %327 = load i32, ptr %326, align 4, !tbaa !3
  %328 = and i32 %320, 128
  %329 = icmp ne i32 %328, 0
  %330 = icmp ule i32 %323, %327
  %331 = xor i1 %330, %329
  br i1 %331, label %333, label %332

332:                                              ; preds = %318
  store i32 %327, ptr %322, align 4, !tbaa !3
  store i32 %323, ptr %326, align 4, !tbaa !3
  br label %333

333:                                              ; preds = %318, %332
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %334 = and i32 %2, 31
  %335 = sub nsw i32 %16, %334
  %336 = zext i32 %335 to i64
  %337 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %336
  %338 = load i32, ptr %337, align 4, !tbaa !3
  %339 = sext i32 %335 to i64
  %340 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %339
  %341 = getelementptr i8, ptr %340, i64 128
  %342 = load i32, ptr %341, align 4, !tbaa !3
  %343 = and i32 %335, 128
  %344 = icmp ne i32 %343, 0
  %345 = icmp ule i32 %338, %342
  %346 = xor i1 %345, %344
  br i1 %346, label %348, label %347

347:                                              ; preds = %333
  store i32 %342, ptr %337, align 4, !tbaa !3
  store i32 %338, ptr %341, align 4, !tbaa !3
  br label %348

348:                                              ; preds = %333, %347
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %349 = and i32 %2, 15
  %350 = sub nsw i32 %16, %349
  %351 = zext i32 %350 to i64
  %352 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %351
  %353 = load i32, ptr %352, align 4, !tbaa !3
  %354 = sext i32 %350 to i64
  %355 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %354
  %356 = getelementptr i8, ptr %355, i64 64
  %357 = load i32, ptr %356, align 4, !tbaa !3
  %358 = and i32 %350, 128
  %359 = icmp ne i32 %358, 0
  %360 = icmp ule i32 %353, %357
  %361 = xor i1 %360, %359
  br i1 %361, label %363, label %362

362:                                              ; preds = %348
  store i32 %357, ptr %352, align 4, !tbaa !3
  store i32 %353, ptr %356, align 4, !tbaa !3
  br label %363

363:                                              ; preds = %348, %362
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %364 = and i32 %2, 7
  %365 = sub nsw i32 %16, %364
  %366 = zext i32 %365 to i64
  %367 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %366
  %368 = load i32, ptr %367, align 4, !tbaa !3
  %369 = sext i32 %365 to i64
  %370 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %369
  %371 = getelementptr i8, ptr %370, i64 32
  %372 = load i32, ptr %371, align 4, !tbaa !3
  %373 = and i32 %365, 128
  %374 = icmp ne i32 %373, 0
  %375 = icmp ule i32 %368, %372
  %376 = xor i1 %375, %374
  br i1 %376, label %378, label %377

377:                                              ; preds = %363
  store i32 %372, ptr %367, align 4, !tbaa !3
  store i32 %368, ptr %371, align 4, !tbaa !3
  br label %378

378:                                              ; preds = %363, %377
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %379 = and i32 %2, 3
  %380 = sub nsw i32 %16, %379
  %381 = zext i32 %380 to i64
  %382 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %381
  %383 = load i32, ptr %382, align 4, !tbaa !3
  %384 = sext i32 %380 to i64
  %385 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %384
  %386 = getelementptr i8, ptr %385, i64 16
  %387 = load i32, ptr %386, align 4, !tbaa !3
  %388 = and i32 %380, 128
  %389 = icmp ne i32 %388, 0
  %390 = icmp ule i32 %383, %387
  %391 = xor i1 %390, %389
  br i1 %391, label %393, label %392

392:                                              ; preds = %378
  store i32 %387, ptr %382, align 4, !tbaa !3
  store i32 %383, ptr %386, align 4, !tbaa !3
  br label %393

393:                                              ; preds = %378, %392
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %394 = and i32 %2, 1
  %395 = sub nsw i32 %16, %394
  %396 = zext i32 %395 to i64
  %397 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %396
  %398 = load i32, ptr %397, align 4, !tbaa !3
  %399 = sext i32 %395 to i64
  %400 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %399
  %401 = getelementptr i8, ptr %400, i64 8
  %402 = load i32, ptr %401, align 4, !tbaa !3
  %403 = and i32 %395, 128
  %404 = icmp ne i32 %403, 0
  %405 = icmp ule i32 %398, %402
  %406 = xor i1 %405, %404
  br i1 %406, label %408, label %407

407:                                              ; preds = %393
  store i32 %402, ptr %397, align 4, !tbaa !3
  store i32 %398, ptr %401, align 4, !tbaa !3
  br label %408

408:                                              ; preds = %393, %407
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %409 = zext nneg i32 %16 to i64
  %410 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %409
  %411 = load i32, ptr %410, align 4, !tbaa !3
  %412 = zext nneg i32 %16 to i64
  %413 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %412
  %414 = getelementptr inbounds nuw i8, ptr %413, i64 4
  %415 = load i32, ptr %414, align 4, !tbaa !3
  %416 = and i32 %2, 64
  %417 = icmp ne i32 %416, 0
  %418 = icmp ule i32 %411, %415
  %419 = xor i1 %418, %417
  br i1 %419, label %421, label %420

420:                                              ; preds = %408
  store i32 %415, ptr %410, align 4, !tbaa !3
  store i32 %411, ptr %414, align 4, !tbaa !3
  br label %421

421:                                              ; preds = %408, %420
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %422 = and i32 %2, 127
  %423 = sub nsw i32 %16, %422
  %424 = zext i32 %423 to i64
  %425 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %424
  %426 = load i32, ptr %425, align 4, !tbaa !3
  %427 = sext i32 %423 to i64
  %428 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %427
  %429 = getelementptr i8, ptr %428, i64 512
  %430 = load i32, ptr %429, align 4, !tbaa !3
  %431 = and i32 %423, 256
  %432 = icmp ne i32 %431, 0
  %433 = icmp ule i32 %426, %430
  %434 = xor i1 %433, %432
  br i1 %434, label %436, label %435

435:                                              ; preds = %421
  store i32 %430, ptr %425, align 4, !tbaa !3
  store i32 %426, ptr %429, align 4, !tbaa !3
  br label %436

436:                                              ; preds = %421, %435
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %437 = and i32 %2, 63
  %438 = sub nsw i32 %16, %437
  %439 = zext i32 %438 to i64
  %440 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %439
  %441 = load i32, ptr %440, align 4, !tbaa !3
  %442 = sext i32 %438 to i64
  %443 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %442
  %444 = getelementptr i8, ptr %443, i64 256
  %445 = load i32, ptr %444, align 4, !tbaa !3
  %446 = and i32 %438, 256
  %447 = icmp ne i32 %446, 0
  %448 = icmp ule i32 %441, %445
  %449 = xor i1 %448, %447
  br i1 %449, label %451, label %450

450:                                              ; preds = %436
  store i32 %445, ptr %440, align 4, !tbaa !3
  store i32 %441, ptr %444, align 4, !tbaa !3
  br label %451

451:                                              ; preds = %436, %450
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %452 = and i32 %2, 31
  %453 = sub nsw i32 %16, %452
  %454 = zext i32 %453 to i64
  %455 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %454
  %456 = load i32, ptr %455, align 4, !tbaa !3
  %457 = sext i32 %453 to i64
  %458 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %457
  %459 = getelementptr i8, ptr %458, i64 128
  %460 = load i32, ptr %459, align 4, !tbaa !3
  %461 = and i32 %453, 256
  %462 = icmp ne i32 %461, 0
  %463 = icmp ule i32 %456, %460
  %464 = xor i1 %463, %462
  br i1 %464, label %466, label %465

465:                                              ; preds = %451
  store i32 %460, ptr %455, align 4, !tbaa !3
  store i32 %456, ptr %459, align 4, !tbaa !3
  br label %466

466:                                              ; preds = %451, %465
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %467 = and i32 %2, 15
  %468 = sub nsw i32 %16, %467
  %469 = zext i32 %468 to i64
  %470 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %469
  %471 = load i32, ptr %470, align 4, !tbaa !3
  %472 = sext i32 %468 to i64
  %473 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %472
  %474 = getelementptr i8, ptr %473, i64 64
  %475 = load i32, ptr %474, align 4, !tbaa !3
  %476 = and i32 %468, 256
  %477 = icmp ne i32 %476, 0
  %478 = icmp ule i32 %471, %475
  %479 = xor i1 %478, %477
  br i1 %479, label %481, label %480

480:                                              ; preds = %466
  store i32 %475, ptr %470, align 4, !tbaa !3
  store i32 %471, ptr %474, align 4, !tbaa !3
  br label %481

481:                                              ; preds = %466, %480
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %482 = and i32 %2, 7
  %483 = sub nsw i32 %16, %482
  %484 = zext i32 %483 to i64
  %485 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %484
  %486 = load i32, ptr %485, align 4, !tbaa !3
  %487 = sext i32 %483 to i64
  %488 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %487
  %489 = getelementptr i8, ptr %488, i64 32
  %490 = load i32, ptr %489, align 4, !tbaa !3
  %491 = and i32 %483, 256
  %492 = icmp ne i32 %491, 0
  %493 = icmp ule i32 %486, %490
  %494 = xor i1 %493, %492
  br i1 %494, label %496, label %495

495:                                              ; preds = %481
  store i32 %490, ptr %485, align 4, !tbaa !3
  store i32 %486, ptr %489, align 4, !tbaa !3
  br label %496

496:                                              ; preds = %481, %495
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %497 = and i32 %2, 3
  %498 = sub nsw i32 %16, %497
  %499 = zext i32 %498 to i64
  %500 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %499
  %501 = load i32, ptr %500, align 4, !tbaa !3
  %502 = sext i32 %498 to i64
  %503 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %502
  %504 = getelementptr i8, ptr %503, i64 16
  %505 = load i32, ptr %504, align 4, !tbaa !3
  %506 = and i32 %498, 256
  %507 = icmp ne i32 %506, 0
  %508 = icmp ule i32 %501, %505
  %509 = xor i1 %508, %507
  br i1 %509, label %511, label %510

510:                                              ; preds = %496
  store i32 %505, ptr %500, align 4, !tbaa !3
  store i32 %501, ptr %504, align 4, !tbaa !3
  br label %511

511:                                              ; preds = %496, %510
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %512 = and i32 %2, 1
  %513 = sub nsw i32 %16, %512
  %514 = zext i32 %513 to i64
  %515 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %514
  %516 = load i32, ptr %515, align 4, !tbaa !3
  %517 = sext i32 %513 to i64
  %518 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %517
  %519 = getelementptr i8, ptr %518, i64 8
  %520 = load i32, ptr %519, align 4, !tbaa !3
  %521 = and i32 %513, 256
  %522 = icmp ne i32 %521, 0
  %523 = icmp ule i32 %516, %520
  %524 = xor i1 %523, %522
  br i1 %524, label %526, label %525

525:                                              ; preds = %511
  store i32 %520, ptr %515, align 4, !tbaa !3
  store i32 %516, ptr %519, align 4, !tbaa !3
  br label %526

526:                                              ; preds = %511, %525
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %527 = zext nneg i32 %16 to i64
  %528 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %527
  %529 = load i32, ptr %528, align 4, !tbaa !3
  %530 = zext nneg i32 %16 to i64
  %531 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %530
  %532 = getelementptr inbounds nuw i8, ptr %531, i64 4
  %533 = load i32, ptr %532, align 4, !tbaa !3
  %534 = and i32 %2, 128
  %535 = icmp ne i32 %534, 0
  %536 = icmp ule i32 %529, %533
  %537 = xor i1 %536, %535
  br i1 %537, label %539, label %538

538:                                              ; preds = %526
  store i32 %533, ptr %528, align 4, !tbaa !3
  store i32 %529, ptr %532, align 4, !tbaa !3
  br label %539

539:                                              ; preds = %538, %526
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %540 = and i32 %2, 255
  %541 = sub nsw i32 %16, %540
  %542 = zext i32 %541 to i64
  %543 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %542
  %544 = load i32, ptr %543, align 4, !tbaa !3
  %545 = sext i32 %541 to i64
  %546 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %545
  %547 = getelementptr i8, ptr %546, i64 1024
  %548 = load i32, ptr %547, align 4, !tbaa !3
  %549 = and i32 %541, 512
  %550 = icmp ne i32 %549, 0
  %551 = icmp ule i32 %544, %548
  %552 = xor i1 %551, %550
  br i1 %552, label %554, label %553

553:                                              ; preds = %539
  store i32 %548, ptr %543, align 4, !tbaa !3
  store i32 %544, ptr %547, align 4, !tbaa !3
  br label %554

554:                                              ; preds = %539, %553
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %555 = and i32 %2, 127
  %556 = sub nsw i32 %16, %555
  %557 = zext i32 %556 to i64
  %558 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %557
  %559 = load i32, ptr %558, align 4, !tbaa !3
  %560 = sext i32 %556 to i64
  %561 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %560
  %562 = getelementptr i8, ptr %561, i64 512
  %563 = load i32, ptr %562, align 4, !tbaa !3
  %564 = and i32 %556, 512
  %565 = icmp ne i32 %564, 0
  %566 = icmp ule i32 %559, %563
  %567 = xor i1 %566, %565
  br i1 %567, label %569, label %568

568:                                              ; preds = %554
  store i32 %563, ptr %558, align 4, !tbaa !3
  store i32 %559, ptr %562, align 4, !tbaa !3
  br label %569

569:                                              ; preds = %554, %568
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %570 = and i32 %2, 63
  %571 = sub nsw i32 %16, %570
  %572 = zext i32 %571 to i64
  %573 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %572
  %574 = load i32, ptr %573, align 4, !tbaa !3
  %575 = sext i32 %571 to i64
  %576 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %575
  %577 = getelementptr i8, ptr %576, i64 256
  %578 = load i32, ptr %577, align 4, !tbaa !3
  %579 = and i32 %571, 512
  %580 = icmp ne i32 %579, 0
  %581 = icmp ule i32 %574, %578
  %582 = xor i1 %581, %580
  br i1 %582, label %584, label %583

583:                                              ; preds = %569
  store i32 %578, ptr %573, align 4, !tbaa !3
  store i32 %574, ptr %577, align 4, !tbaa !3
  br label %584

584:                                              ; preds = %569, %583
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %585 = and i32 %2, 31
  %586 = sub nsw i32 %16, %585
  %587 = zext i32 %586 to i64
  %588 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %587
  %589 = load i32, ptr %588, align 4, !tbaa !3
  %590 = sext i32 %586 to i64
  %591 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %590
  %592 = getelementptr i8, ptr %591, i64 128
  %593 = load i32, ptr %592, align 4, !tbaa !3
  %594 = and i32 %586, 512
  %595 = icmp ne i32 %594, 0
  %596 = icmp ule i32 %589, %593
  %597 = xor i1 %596, %595
  br i1 %597, label %599, label %598

598:                                              ; preds = %584
  store i32 %593, ptr %588, align 4, !tbaa !3
  store i32 %589, ptr %592, align 4, !tbaa !3
  br label %599

599:                                              ; preds = %584, %598
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %600 = and i32 %2, 15
  %601 = sub nsw i32 %16, %600
  %602 = zext i32 %601 to i64
  %603 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %602
  %604 = load i32, ptr %603, align 4, !tbaa !3
  %605 = sext i32 %601 to i64
  %606 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %605
  %607 = getelementptr i8, ptr %606, i64 64
  %608 = load i32, ptr %607, align 4, !tbaa !3
  %609 = and i32 %601, 512
  %610 = icmp ne i32 %609, 0
  %611 = icmp ule i32 %604, %608
  %612 = xor i1 %611, %610
  br i1 %612, label %614, label %613

613:                                              ; preds = %599
  store i32 %608, ptr %603, align 4, !tbaa !3
  store i32 %604, ptr %607, align 4, !tbaa !3
  br label %614

614:                                              ; preds = %599, %613
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %615 = and i32 %2, 7
  %616 = sub nsw i32 %16, %615
  %617 = zext i32 %616 to i64
  %618 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %617
  %619 = load i32, ptr %618, align 4, !tbaa !3
  %620 = sext i32 %616 to i64
  %621 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %620
  %622 = getelementptr i8, ptr %621, i64 32
  %623 = load i32, ptr %622, align 4, !tbaa !3
  %624 = and i32 %616, 512
  %625 = icmp ne i32 %624, 0
  %626 = icmp ule i32 %619, %623
  %627 = xor i1 %626, %625
  br i1 %627, label %629, label %628

628:                                              ; preds = %614
  store i32 %623, ptr %618, align 4, !tbaa !3
  store i32 %619, ptr %622, align 4, !tbaa !3
  br label %629

629:                                              ; preds = %614, %628
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %630 = and i32 %2, 3
  %631 = sub nsw i32 %16, %630
  %632 = zext i32 %631 to i64
  %633 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %632
  %634 = load i32, ptr %633, align 4, !tbaa !3
  %635 = sext i32 %631 to i64
  %636 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %635
  %637 = getelementptr i8, ptr %636, i64 16
  %638 = load i32, ptr %637, align 4, !tbaa !3
  %639 = and i32 %631, 512
  %640 = icmp ne i32 %639, 0
  %641 = icmp ule i32 %634, %638
  %642 = xor i1 %641, %640
  br i1 %642, label %644, label %643

643:                                              ; preds = %629
  store i32 %638, ptr %633, align 4, !tbaa !3
  store i32 %634, ptr %637, align 4, !tbaa !3
  br label %644

644:                                              ; preds = %629, %643
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %645 = and i32 %2, 1
  %646 = sub nsw i32 %16, %645
  %647 = zext i32 %646 to i64
  %648 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %647
  %649 = load i32, ptr %648, align 4, !tbaa !3
  %650 = sext i32 %646 to i64
  %651 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %650
  %652 = getelementptr i8, ptr %651, i64 8
  %653 = load i32, ptr %652, align 4, !tbaa !3
  %654 = and i32 %646, 512
  %655 = icmp ne i32 %654, 0
  %656 = icmp ule i32 %649, %653
  %657 = xor i1 %656, %655
  br i1 %657, label %659, label %658

658:                                              ; preds = %644
  store i32 %653, ptr %648, align 4, !tbaa !3
  store i32 %649, ptr %652, align 4, !tbaa !3
  br label %659

659:                                              ; preds = %644, %658
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %660 = zext nneg i32 %16 to i64
  %661 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %660
  %662 = load i32, ptr %661, align 4, !tbaa !3
  %663 = zext nneg i32 %16 to i64
  %664 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %663
  %665 = getelementptr inbounds nuw i8, ptr %664, i64 4
  %666 = load i32, ptr %665, align 4, !tbaa !3
  %667 = and i32 %2, 256
  %668 = icmp ne i32 %667, 0
  %669 = icmp ule i32 %662, %666
  %670 = xor i1 %669, %668
  br i1 %670, label %672, label %671

671:                                              ; preds = %659
  store i32 %666, ptr %661, align 4, !tbaa !3
  store i32 %662, ptr %665, align 4, !tbaa !3
  br label %672

672:                                              ; preds = %659, %671
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %673 = and i32 %2, 511
  %674 = sub nsw i32 %16, %673
  %675 = zext i32 %674 to i64
  %676 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %675
  %677 = load i32, ptr %676, align 4, !tbaa !3
  %678 = sext i32 %674 to i64
  %679 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %678
  %680 = getelementptr i8, ptr %679, i64 2048
  %681 = load i32, ptr %680, align 4, !tbaa !3
  %682 = and i32 %674, 1024
  %683 = icmp ne i32 %682, 0
  %684 = icmp ule i32 %677, %681
  %685 = xor i1 %684, %683
  br i1 %685, label %687, label %686

686:                                              ; preds = %672
  store i32 %681, ptr %676, align 4, !tbaa !3
  store i32 %677, ptr %680, align 4, !tbaa !3
  br label %687

687:                                              ; preds = %672, %686
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %688 = and i32 %2, 255
  %689 = sub nsw i32 %16, %688
  %690 = zext i32 %689 to i64
  %691 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %690
  %692 = load i32, ptr %691, align 4, !tbaa !3
  %693 = sext i32 %689 to i64
  %694 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %693
  %695 = getelementptr i8, ptr %694, i64 1024
  %696 = load i32, ptr %695, align 4, !tbaa !3
  %697 = and i32 %689, 1024
  %698 = icmp ne i32 %697, 0
  %699 = icmp ule i32 %692, %696
  %700 = xor i1 %699, %698
  br i1 %700, label %702, label %701

701:                                              ; preds = %687
  store i32 %696, ptr %691, align 4, !tbaa !3
  store i32 %692, ptr %695, align 4, !tbaa !3
  br label %702

702:                                              ; preds = %687, %701
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %703 = and i32 %2, 127
  %704 = sub nsw i32 %16, %703
  %705 = zext i32 %704 to i64
  %706 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %705
  %707 = load i32, ptr %706, align 4, !tbaa !3
  %708 = sext i32 %704 to i64
  %709 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %708
  %710 = getelementptr i8, ptr %709, i64 512
  %711 = load i32, ptr %710, align 4, !tbaa !3
  %712 = and i32 %704, 1024
  %713 = icmp ne i32 %712, 0
  %714 = icmp ule i32 %707, %711
  %715 = xor i1 %714, %713
  br i1 %715, label %717, label %716

716:                                              ; preds = %702
  store i32 %711, ptr %706, align 4, !tbaa !3
  store i32 %707, ptr %710, align 4, !tbaa !3
  br label %717

717:                                              ; preds = %702, %716
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %718 = and i32 %2, 63
  %719 = sub nsw i32 %16, %718
  %720 = zext i32 %719 to i64
  %721 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %720
  %722 = load i32, ptr %721, align 4, !tbaa !3
  %723 = sext i32 %719 to i64
  %724 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %723
  %725 = getelementptr i8, ptr %724, i64 256
  %726 = load i32, ptr %725, align 4, !tbaa !3
  %727 = and i32 %719, 1024
  %728 = icmp ne i32 %727, 0
  %729 = icmp ule i32 %722, %726
  %730 = xor i1 %729, %728
  br i1 %730, label %732, label %731

731:                                              ; preds = %717
  store i32 %726, ptr %721, align 4, !tbaa !3
  store i32 %722, ptr %725, align 4, !tbaa !3
  br label %732

732:                                              ; preds = %717, %731
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %733 = and i32 %2, 31
  %734 = sub nsw i32 %16, %733
  %735 = zext i32 %734 to i64
  %736 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %735
  %737 = load i32, ptr %736, align 4, !tbaa !3
  %738 = sext i32 %734 to i64
  %739 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %738
  %740 = getelementptr i8, ptr %739, i64 128
  %741 = load i32, ptr %740, align 4, !tbaa !3
  %742 = and i32 %734, 1024
  %743 = icmp ne i32 %742, 0
  %744 = icmp ule i32 %737, %741
  %745 = xor i1 %744, %743
  br i1 %745, label %747, label %746

746:                                              ; preds = %732
  store i32 %741, ptr %736, align 4, !tbaa !3
  store i32 %737, ptr %740, align 4, !tbaa !3
  br label %747

747:                                              ; preds = %732, %746
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %748 = and i32 %2, 15
  %749 = sub nsw i32 %16, %748
  %750 = zext i32 %749 to i64
  %751 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %750
  %752 = load i32, ptr %751, align 4, !tbaa !3
  %753 = sext i32 %749 to i64
  %754 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %753
  %755 = getelementptr i8, ptr %754, i64 64
  %756 = load i32, ptr %755, align 4, !tbaa !3
  %757 = and i32 %749, 1024
  %758 = icmp ne i32 %757, 0
  %759 = icmp ule i32 %752, %756
  %760 = xor i1 %759, %758
  br i1 %760, label %762, label %761

761:                                              ; preds = %747
  store i32 %756, ptr %751, align 4, !tbaa !3
  store i32 %752, ptr %755, align 4, !tbaa !3
  br label %762

762:                                              ; preds = %747, %761
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %763 = and i32 %2, 7
  %764 = sub nsw i32 %16, %763
  %765 = zext i32 %764 to i64
  %766 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %765
  %767 = load i32, ptr %766, align 4, !tbaa !3
  %768 = sext i32 %764 to i64
  %769 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %768
  %770 = getelementptr i8, ptr %769, i64 32
  %771 = load i32, ptr %770, align 4, !tbaa !3
  %772 = and i32 %764, 1024
  %773 = icmp ne i32 %772, 0
  %774 = icmp ule i32 %767, %771
  %775 = xor i1 %774, %773
  br i1 %775, label %777, label %776

776:                                              ; preds = %762
  store i32 %771, ptr %766, align 4, !tbaa !3
  store i32 %767, ptr %770, align 4, !tbaa !3
  br label %777

777:                                              ; preds = %762, %776
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %778 = and i32 %2, 3
  %779 = sub nsw i32 %16, %778
  %780 = zext i32 %779 to i64
  %781 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %780
  %782 = load i32, ptr %781, align 4, !tbaa !3
  %783 = sext i32 %779 to i64
  %784 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %783
  %785 = getelementptr i8, ptr %784, i64 16
  %786 = load i32, ptr %785, align 4, !tbaa !3
  %787 = and i32 %779, 1024
  %788 = icmp ne i32 %787, 0
  %789 = icmp ule i32 %782, %786
  %790 = xor i1 %789, %788
  br i1 %790, label %792, label %791

791:                                              ; preds = %777
  store i32 %786, ptr %781, align 4, !tbaa !3
  store i32 %782, ptr %785, align 4, !tbaa !3
  br label %792

792:                                              ; preds = %777, %791
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %793 = and i32 %2, 1
  %794 = sub nsw i32 %16, %793
  %795 = zext i32 %794 to i64
  %796 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %795
  %797 = load i32, ptr %796, align 4, !tbaa !3
  %798 = sext i32 %794 to i64
  %799 = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %798
  %800 = getelementptr i8, ptr %799, i64 8
  %801 = load i32, ptr %800, align 4, !tbaa !3
  %802 = and i32 %794, 1024
  %803 = icmp ne i32 %802, 0
  %804 = icmp ule i32 %797, %801
  %805 = xor i1 %804, %803
  br i1 %805, label %807, label %806

806:                                              ; preds = %792
  store i32 %801, ptr %796, align 4, !tbaa !3
  store i32 %797, ptr %800, align 4, !tbaa !3
  br label %807

807:                                              ; preds = %792, %806
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %808 = zext nneg i32 %16 to i64
  %809 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %808
  %810 = load i32, ptr %809, align 4, !tbaa !3
  %811 = zext nneg i32 %16 to i64
  %812 = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @_ZZ4sortE3run to ptr), i64 %811
  %813 = getelementptr inbounds nuw i8, ptr %812, i64 4
  %814 = load i32, ptr %813, align 4, !tbaa !3
  %815 = icmp samesign ugt i32 %2, 511
  %816 = icmp ule i32 %810, %814
  %817 = xor i1 %816, %815
  br i1 %817, label %819, label %818

818:                                              ; preds = %807
  store i32 %814, ptr %809, align 4, !tbaa !3
  store i32 %810, ptr %813, align 4, !tbaa !3
  br label %819

819:                                              ; preds = %818, %807
  tail call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %820 = load i32, ptr %10, align 4, !tbaa !3
  store i32 %820, ptr %8, align 4, !tbaa !3
  %821 = load i32, ptr %15, align 4, !tbaa !3
  store i32 %821, ptr %13, align 4, !tbaa !3
  ret void
}

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 1024) i32 @llvm.nvvm.read.ptx.sreg.tid.x() #1

; Function Attrs: mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare noundef range(i32 0, 2147483647) i32 @llvm.nvvm.read.ptx.sreg.ctaid.x() #1

; Function Attrs: convergent nocallback nounwind
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32) #2

attributes #0 = { convergent mustprogress noinline norecurse nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="sm_80" "target-features"="+ptx70,+sm_80" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { convergent nocallback nounwind }

!llvm.module.flags = !{!0, !1, !2}
!llvm.errno.tbaa = !{!3}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 4, !"nvvm-reflect-ftz", i32 0}
!2 = !{i32 7, !"frame-pointer", i32 2}
!3 = !{!4, !4, i64 0}
!4 = !{!"int", !5, i64 0}
!5 = !{!"omnipotent char", !6, i64 0}
!6 = !{!"Simple C++ TBAA"}
