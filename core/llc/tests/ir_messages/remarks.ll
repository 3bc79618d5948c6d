; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-after=atomic-expand -pass-remarks=atomic-expand|incompatible < %s

define void @newer() "target-features"="+gfx11-insts" !dbg !3 {
  ret void
}

define float @add(ptr addrspace(1) %p) {
  %old = atomicrmw fadd ptr addrspace(1) %p, float 1.0 syncscope("agent") monotonic
  ret float %old
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: NoDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "newer", file: !1, line: 3, scopeLine: 4, unit: !0, spFlags: DISPFlagDefinition)
