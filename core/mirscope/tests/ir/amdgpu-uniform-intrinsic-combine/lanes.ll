; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-uniform-intrinsic-combine -stop-after=amdgpu-uniform-intrinsic-combine < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-before=amdgpu-isel -amdgpu-enable-uniform-intrinsic-combine=0 < %s

define i32 @lanes(i32 inreg %u, i32 %d, i1 inreg %c) {
  %same = call i32 @llvm.amdgcn.readlane.i32(i32 %u, i32 3)
  %differs = call i32 @llvm.amdgcn.readlane.i32(i32 %d, i32 3)
  %votes = call i64 @llvm.amdgcn.ballot.i64(i1 %c)
  %none = icmp eq i64 %votes, 0
  %r = select i1 %none, i32 %same, i32 %differs
  ret i32 %r
}

; %next is uniform in the loop, but lanes leave with different ones.
define i32 @after_a_ragged_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %done = icmp sge i32 %next, %n
  br i1 %done, label %end, label %loop
end:
  %r = call i32 @llvm.amdgcn.readlane.i32(i32 %next, i32 0)
  ret i32 %r
}
