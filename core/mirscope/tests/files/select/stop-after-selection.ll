; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -verify-machineinstrs -stop-after=amdgpu-isel < %s | FileCheck %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -exception-model=dwarf -start-before=amdgpu-isel -stop-after=amdgpu-isel < %s | FileCheck %s

; The verifier knows that $exec is reserved, before finalize-isel has said so.
; The atomic that is selected has no result, so the variable has no value.

; CHECK: GLOBAL_ATOMIC_ADD {{.*}} implicit $exec
; CHECK-NEXT: DBG_VALUE $noreg, $noreg, !{{[0-9]+}}, !DIExpression(),

define void @unused_result(ptr addrspace(1) %p, i32 %x) !dbg !3 {
  %old = atomicrmw add ptr addrspace(1) %p, i32 %x syncscope("agent") monotonic, !dbg !5
    #dbg_value(i32 %old, !4, !DIExpression(DW_OP_plus_uconst, 1, DW_OP_stack_value), !5)
  ret void, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "old", scope: !3, file: !1, type: !7)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DISubroutineType(types: !{})
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
