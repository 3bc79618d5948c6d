; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -start-before=loop-data-prefetch -stop-after=loop-data-prefetch < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -amdgpu-loop-prefetch -start-before=loop-data-prefetch -stop-after=loop-data-prefetch -fp-contract=fast < %s

define void @f(ptr addrspace(1) %p, float %x, i1 %c) {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ %p, %entry ], [ %next, %loop ]
  %v = load float, ptr addrspace(1) %at
  %product = fmul float %v, %x
  %sum = fadd float %product, %x
  store float %sum, ptr addrspace(1) %p
  %next = getelementptr float, ptr addrspace(1) %at, i64 1
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
