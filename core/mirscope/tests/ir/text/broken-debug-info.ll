; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; One broken rule, here an array without a base type, takes all debug information with it.

define void @f(i1 %again) !dbg !3 {
  br label %loop, !dbg !4
loop:
  br i1 %again, label %loop, label %end, !llvm.loop !5
end:
  br i1 %again, label %end, label %loop, !llvm.loop !6
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(file: !1, language: DW_LANG_C, retainedTypes: !{!DICompositeType(tag: DW_TAG_array_type)})
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0)
!4 = !DILocation(line: 1, scope: !3)
!5 = distinct !{!5, !4, !{!"llvm.loop.unroll.followup_all", !4}}
!6 = distinct !{!6, !4}
