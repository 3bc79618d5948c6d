; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=lcssa -stop-after=lcssa < %s

; %j leaves two loops, and reaches %end by two exits.
define i32 @nested(i32 %n, i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %i = phi i32 [ 0, %outer ], [ %j, %latch ]
  %j = add i32 %i, 1
  br i1 %c, label %early, label %latch
latch:
  %more = icmp slt i32 %j, %n
  br i1 %more, label %inner, label %again
again:
  %twice = icmp eq i32 %j, 9
  br i1 %twice, label %outer, label %end
early:
  br label %end
end:
  ret i32 %j
}
