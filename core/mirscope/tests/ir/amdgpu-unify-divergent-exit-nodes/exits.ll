; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-unify-divergent-exit-nodes -stop-after=amdgpu-unify-divergent-exit-nodes < %s

; The empty blocks are bypassed, and the dead end returns.
define i32 @returns(i32 %x) {
entry:
  %a = icmp eq i32 %x, 0
  br i1 %a, label %one, label %more
one:
  ret i32 1
more:
  %b = icmp eq i32 %x, 1
  br i1 %b, label %two, label %never
two:
  ret i32 2
never:
  unreachable
}

define i32 @uniform(i1 inreg %c) {
entry:
  br i1 %c, label %one, label %two
one:
  ret i32 1
two:
  ret i32 2
}

define void @endless(i1 %c, ptr %p) {
entry:
  br label %loop
loop:
  store volatile i32 0, ptr %p
  br i1 %c, label %loop, label %loop
}

; A returning block's cheap phi becomes a select, and an edge that brings it a null pointer is never taken.
define i32 @tidied(i1 %c, i1 %d, i1 %e, i32 %x, ptr %p) {
entry:
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %add, label %chosen
add:
  %sum = add i32 %x, 1
  br label %chosen
chosen:
  %v = phi i32 [ %sum, %add ], [ %x, %left ]
  ret i32 %v
right:
  br i1 %e, label %valid, label %read
valid:
  store i32 0, ptr %p
  br label %read
read:
  %q = phi ptr [ null, %right ], [ %p, %valid ]
  %w = load i32, ptr %q
  ret i32 %w
}
