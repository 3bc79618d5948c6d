; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
define internal i32 @leaf(i32 %x) alwaysinline !dbg !4 {
entry:
    #dbg_value(i32 %x, !7, !DIExpression(), !8)
  br label %loop, !dbg !8
loop:
  %i = phi i32 [ %x, %entry ], [ %j, %loop ]
  %same = add i32 %i, 0
    #dbg_value(i32 %same, !7, !DIExpression(), !8)
  %j = mul i32 %same, 3, !dbg !8
  %c = icmp ult i32 %j, 99
  br i1 %c, label %loop, label %out, !llvm.loop !9
out:
    #dbg_value(i32 %j, !7, !DIExpression(), !8)
  ret i32 %j, !dbg !8
}
define internal i32 @middle(i32 %x) alwaysinline !dbg !5 {
  %r = call i32 @leaf(i32 %x), !dbg !DILocation(line: 2, scope: !5)
  ret i32 %r
}
define internal i32 @bare(i32 %x) alwaysinline {
  %r = xor i32 %x, 5
  ret i32 %r
}
define i32 @top(i32 %x) !dbg !6 {
  %r = call i32 @middle(i32 %x), !dbg !DILocation(line: 3, scope: !6)
  %s = call i32 @bare(i32 %r), !dbg !DILocation(line: 4, scope: !6)
  ret i32 %s
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "leaf", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "middle", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "top", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!7 = !DILocalVariable(name: "x", scope: !4)
!8 = !DILocation(line: 1, scope: !4)
!9 = distinct !{!9, !8}
