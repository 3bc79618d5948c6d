@shared = internal addrspace(3) global i32 poison
@.str = private addrspace(4) constant [2 x i8] c"a\00"
declare void @outside(ptr addrspace(4))

define internal i32 @leaf(i32 %a) noinline {
  %r = call i32 asm "v_add_f32 $0, $1, $2 ; a, b", "=v,0,n,~{v200}"(i32 %a, i32 2)
  ret i32 %r
}

define amdgpu_kernel void @k(i32 %a) "amdgpu-flat-work-group-size"="1,64" !dbg !3 {
    #dbg_value(i32 %a, !6, !DIExpression(), !5)
  %r = call i32 @leaf(i32 %a), !dbg !5
  store volatile i32 %r, ptr addrspace(3) @shared, !dbg !5
  call void @outside(ptr addrspace(4) @.str), !dbg !5
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "k.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILocalVariable(name: "a", scope: !3, type: !DIBasicType(name: "int", size: 32))
