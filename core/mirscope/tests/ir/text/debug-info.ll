; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; Fields are sorted and lose their defaults, old fields become flags, and calls of debug intrinsics become records.

define void @f(ptr %p, i32 %x) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %later, metadata !6, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.addr(metadata ptr %p, metadata !6, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 8)), !dbg !7
  %later = add i32 %x, 1
  call void @llvm.dbg.label(metadata !8), !dbg !7
  ret void, !dbg !7
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!types = !{!9, !10, !11, !12, !13}
!0 = distinct !DICompileUnit(file: !1, language: 12, emissionKind: 1, splitDebugInlining: true, nameTableKind: Default, enums: null)
!1 = !DIFile(directory: "", filename: "a.c", source: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(unit: !0, name: "f", linkageName: "", isLocal: true, isOptimized: true, flags: 256 | DIFlagPublic, type: !4)
!4 = !DISubroutineType(types: !{null, !5}, cc: 0)
!5 = !DIBasicType(tag: DW_TAG_base_type, encoding: 5, size: 32, align: 0, name: "int")
!6 = !DILocalVariable(scope: !3, type: !5, name: "x", line: 0)
!7 = !DILocation(scope: !3, column: 0)
!8 = !DILabel(name: "out", scope: !3, file: !1, line: 2)
!9 = !DIDerivedType(baseType: null, tag: 15, dwarfAddressSpace: 0, offset: 0)
!10 = !DICompositeType(tag: DW_TAG_array_type, baseType: !5, elements: !{!DISubrange(lowerBound: 0, count: 4)}, flags: 0 | DIFlagFwdDecl | DIFlagVirtual)
!11 = !DISubprogram(name: "method", virtuality: DW_VIRTUALITY_virtual, isDefinition: false)
!12 = !DIEnumerator(value: 18446744073709551615, isUnsigned: true, name: "")
!13 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
