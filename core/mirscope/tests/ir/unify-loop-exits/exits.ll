; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=unify-loop-exits -stop-after=unify-loop-exits < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -max-booleans-in-control-flow-hub=1 -start-before=unify-loop-exits -stop-after=unify-loop-exits < %s

define i32 @three_exits(i32 %n, ptr %p) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %none, label %body
body:
  %v = load i32, ptr %p
  %hit = icmp eq i32 %v, %i
  br i1 %hit, label %found, label %latch
latch:
  %next = add i32 %i, 1
  %over = icmp ugt i32 %next, 64
  br i1 %over, label %end, label %head
none:
  br label %end
found:
  %w = add i32 %v, 2
  br label %end
end:
  %r = phi i32 [ -1, %none ], [ %w, %found ], [ %next, %latch ]
  ret i32 %r
}
