; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=si-annotate-control-flow -stop-after=si-annotate-control-flow < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -start-before=si-annotate-control-flow -stop-after=si-annotate-control-flow < %s

define void @if_else(i1 %c, ptr %p) {
entry:
  br i1 %c, label %first, label %flow
first:
  store i32 1, ptr %p
  br label %flow
flow:
  %others = phi i1 [ false, %first ], [ true, %entry ]
  br i1 %others, label %second, label %end
second:
  store i32 2, ptr %p
  br label %end
end:
  ret void
}

; The mask is restored before the second loop, whose count is uniform.
define void @loops(i32 %n, i32 inreg %m) {
entry:
  br label %ragged
ragged:
  %i = phi i32 [ 0, %entry ], [ %i1, %ragged ]
  %i1 = add i32 %i, 1
  %done = icmp sge i32 %i1, %n
  br i1 %done, label %even, label %ragged
even:
  %j = phi i32 [ 0, %ragged ], [ %j1, %even ]
  %j1 = add i32 %j, 1
  %over = icmp sge i32 %j1, %m
  br i1 %over, label %end, label %even
end:
  ret void
}

; With whole rows, the number of the wave is uniform. So is what inline assembly leaves in an SGPR.
define amdgpu_kernel void @uniform_by_nature() !reqd_work_group_size !0 {
entry:
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %wave = lshr i32 %x, 6
  %s = call i32 asm "", "=s"()
  %c = icmp eq i32 %wave, %s
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  ret void
}

!0 = !{i32 128, i32 2, i32 1}
