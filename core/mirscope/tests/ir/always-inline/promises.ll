; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -preserve-alignment-assumptions-during-inlining -enable-noalias-to-md-conversion=0 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles -max-inst-checked-for-throw-during-inlining=0 < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles -use-noalias-intrinsic-during-inlining=0 < %s
declare ptr @inner(ptr, ptr, i32)
define internal nonnull ptr @f(ptr noalias align 8 %to, ptr noalias readonly %0, i32 range(i32 0, 9) %n) alwaysinline null_pointer_is_valid sspstrong "min-legal-vector-width"="64" {
  %v = load ptr, ptr %0, !alias.scope !0
  store i32 %n, ptr %v
  store i32 %n, ptr %to, !noalias !0
  %next = getelementptr i8, ptr %0, i64 4
  %r = call dereferenceable(32) ptr @inner(ptr %to, ptr writeonly %next, i32 range(i32 5, 20) %n)
  store i32 0, ptr %v
  ret ptr %r
}
define ptr @caller(ptr %a, ptr %b, i32 %n) mustprogress ssp "no-nans-fp-math"="true" "min-legal-vector-width"="0" {
  %r = call noundef dereferenceable(8) ptr @f(ptr nonnull %a, ptr %b, i32 %n), !noalias !0, !llvm.access.group !3
  ret ptr %r
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
!3 = distinct !{}
