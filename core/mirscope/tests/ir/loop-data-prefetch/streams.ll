; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -start-before=loop-data-prefetch -stop-after=loop-data-prefetch < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -loop-prefetch-writes -prefetch-distance=20 -start-before=loop-data-prefetch -stop-after=loop-data-prefetch < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -start-before=loop-data-prefetch -stop-after=loop-data-prefetch -min-prefetch-stride=100000 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -start-before=loop-data-prefetch -stop-after=loop-data-prefetch -max-prefetch-iters-ahead=1 < %s

; The two loads share a line, and LDS has no cache.
define void @streams(ptr addrspace(1) %from, ptr %to, ptr addrspace(3) %tile, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %a = getelementptr inbounds i32, ptr addrspace(1) %from, i32 %i
  %x = load i32, ptr addrspace(1) %a
  %b = getelementptr inbounds i32, ptr addrspace(1) %a, i32 4
  %y = load i32, ptr addrspace(1) %b
  %c = getelementptr inbounds i32, ptr addrspace(3) %tile, i32 %i
  %z = load i32, ptr addrspace(3) %c
  %d = getelementptr inbounds i32, ptr %to, i32 %i
  store i32 %x, ptr %d
  %next = add nuw nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
