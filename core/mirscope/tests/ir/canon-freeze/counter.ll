; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=canon-freeze -stop-after=canon-freeze < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -disable-lsr < %s

define void @frozen(ptr addrspace(1) %p, i32 %start, i32 noundef %step, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %f = freeze i32 %i
  store volatile i32 %f, ptr addrspace(1) %p
  %next = add nsw i32 %i, %step
  %g = freeze i32 %next
  %more = icmp slt i32 %g, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
