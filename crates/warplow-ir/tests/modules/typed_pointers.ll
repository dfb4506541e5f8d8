; LLVM 7's syntax, as Numba and tinygrad write it.
%node = type { %node*, [2 x %list]*, void (%node)*, i32 }
%list = type { %node }

@"texture" = addrspace(1) global i64 0

define void @"kernel"(%list* %"arg.1", float addrspace(1)* %".2", { i8*, i64 }* byval({ i8*, i64 }) %s)
{
entry:
  %".3" = bitcast %list* %"arg.1" to i8*
  %count = getelementptr %list, %list* %"arg.1", i32 0, i32 0, i32 3
  store i32 select (i1 icmp eq (i64 addrspace(1)* @"texture", i64 addrspace(1)* null), i32 1, i32 2), i32* %count
  call void @"llvm.memset.p0i8.i64"(i8* %".3", i8 0, i64 8, i32 4, i1 0)
  call <2 x float> @llvm.masked.load.v2f32.p1v2f32(<2 x float> addrspace(1)* undef, i32 8, <2 x i1> <i1 1, i1 0>, <2 x float> undef)
  %half = call i16 @llvm.convert.to.fp16.f32(float 0x3ff0000000000000)
  call void @"llvm.dbg.declare"(metadata i8* %".3", metadata !0, metadata !DIExpression())
  ret void
}

!nvvm.annotations = !{ !0, !1, !3 }
!0 = !{ void (%list*, float addrspace(1)*, { i8*, i64 }*)* @"kernel", !"kernel", i32 1, !"maxntidy", i32 4 }
!1 = !{ void (%list*, float addrspace(1)*, { i8*, i64 }*)* @"kernel", !"grid_constant", !2, !"align", i32 196624 }
!2 = !{ i32 3 }
!3 = !{ i64 addrspace(1)* @"texture", !"texture", i32 1 }
