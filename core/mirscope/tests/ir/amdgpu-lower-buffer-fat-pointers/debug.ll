; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-buffer-fat-pointers -stop-after=amdgpu-lower-buffer-fat-pointers < %s

define void @f(ptr addrspace(7) %p) !dbg !2 {
  %q = getelementptr i8, ptr addrspace(7) %p, i32 4, !dbg !4
    #dbg_value(ptr addrspace(7) %q, !3, !DIExpression(), !4)
    #dbg_value(ptr addrspace(7) %q, !3, !DIExpression(DW_OP_LLVM_fragment, 64, 160), !4)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!5}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "q", scope: !2)
!4 = !DILocation(line: 2, scope: !2)
!5 = !{i32 2, !"Debug Info Version", i32 3}
