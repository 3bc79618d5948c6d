; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-after=structurizecfg -print-before=licm,loop-reduce -print-after=lcssa-verification,structurizecfg < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=mergeicmps -opt-bisect-limit=1 < %s

define void @other() {
  ret void, !mark !0
}

define void @f(i1 %c) {
  br label %loop

loop:
  br i1 %c, label %end, label %loop, !mark !1

end:
  ret void
}

!0 = !{i32 0}
!1 = !{i32 1}
