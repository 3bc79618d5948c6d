; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-promote-alloca-to-vector-limit=64 -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-promote-alloca-to-vector-limit=64 -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca -amdgpu-promote-alloca-to-vector-vgpr-ratio=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-promote-alloca-to-vector-limit=64 -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca -promote-alloca-vector-loop-user-weight=0 < %s

define i32 @f(i32 %i, i1 %c) {
entry:
  %often = alloca [4 x i32], addrspace(5)
  %looped = alloca [4 x i32], addrspace(5)
  %a = getelementptr i32, ptr addrspace(5) %often, i32 %i
  %b = getelementptr i32, ptr addrspace(5) %looped, i32 %i
  store i32 1, ptr addrspace(5) %often
  store i32 2, ptr addrspace(5) %a
  %v = load i32, ptr addrspace(5) %often
  br label %loop
loop:
  store i32 %v, ptr addrspace(5) %b
  %w = load i32, ptr addrspace(5) %looped
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %w
}
