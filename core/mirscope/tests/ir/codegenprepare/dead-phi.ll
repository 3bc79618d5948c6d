; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -disable-cgp-delete-phis < %s

define void @f(i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
