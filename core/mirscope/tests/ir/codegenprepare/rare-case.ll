; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -disable-cgp-branch-opts < %s

define i32 @f(i32 %x, ptr %p) {
entry:
  switch i32 %x, label %other [ i32 0, label %rare ], !prof !0
rare:
  br label %join
other:
  store i32 0, ptr %p
  br label %join
join:
  %v = phi i32 [ 1, %rare ], [ 2, %other ]
  ret i32 %v
}

!0 = !{!"branch_weights", i32 100, i32 1}
