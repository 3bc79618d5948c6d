; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-rewrite-undef-for-phi -stop-after=amdgpu-rewrite-undef-for-phi < %s

define i32 @below_a_fork(i1 %d, i1 inreg %u, i32 inreg %x) {
entry:
  br i1 %d, label %arm, label %join
arm:
  br label %join
join:
  %replaced = phi i32 [ %x, %entry ], [ poison, %arm ]
  br i1 %u, label %other, label %end
other:
  br label %end
end:
  %kept = phi i32 [ %replaced, %join ], [ poison, %other ]
  ret i32 %kept
}
