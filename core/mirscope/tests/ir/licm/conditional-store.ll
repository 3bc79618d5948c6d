; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-force-thread-model-single < %s

define void @f(ptr addrspace(1) noalias writable dereferenceable(4) align 4 %p, i1 %c, i1 %d) {
entry:
  store ptr addrspace(1) %p, ptr addrspace(3) null
  br label %loop
loop:
  %v = load i32, ptr addrspace(1) %p
  br i1 %c, label %then, label %latch
then:
  %w = add i32 %v, 1
  store i32 %w, ptr addrspace(1) %p
  br label %latch
latch:
  br i1 %d, label %loop, label %exit
exit:
  ret void
}
