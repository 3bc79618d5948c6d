; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -disable-promote-alloca-to-vector -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -disable-promote-alloca-to-vector -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca -disable-promote-alloca-to-lds < %s

define amdgpu_kernel void @f(i32 %i) "amdgpu-flat-work-group-size"="1,64" {
  %array = alloca [4 x i32], addrspace(5)
  %at = getelementptr inbounds [4 x i32], ptr addrspace(5) %array, i32 0, i32 %i
  store i32 1, ptr addrspace(5) %at
  ret void
}
