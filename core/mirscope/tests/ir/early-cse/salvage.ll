; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=early-cse -stop-after=early-cse < %s
; Dead instructions live on in the expressions of their debug records.
define void @f(i32 %a, i32 %b, ptr %p, float %x) !dbg !3 {
  %sum = add i32 %a, 4
    #dbg_value(i32 %sum, !4, !DIExpression(), !5)
  %product = mul i32 %a, %b
    #dbg_value(i32 %product, !4, !DIExpression(), !5)
  %cut = trunc i32 %a to i8
    #dbg_value(i8 %cut, !4, !DIExpression(), !5)
  %at = getelementptr [4 x i16], ptr %p, i32 %a, i32 1
    #dbg_value(ptr %at, !4, !DIExpression(), !5)
  %lost = fneg float %x
    #dbg_value(float %lost, !4, !DIExpression(), !5)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
