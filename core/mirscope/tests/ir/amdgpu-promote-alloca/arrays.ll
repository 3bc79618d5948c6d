; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -disable-promote-alloca-to-vector -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-promote-alloca -stop-after=amdgpu-promote-alloca -amdgpu-promote-alloca-to-vector-max-regs=1 < %s

define amdgpu_kernel void @indexed(ptr addrspace(1) %out, i32 %i, i1 %c) "amdgpu-flat-work-group-size"="1,64" {
entry:
  %a = alloca [4 x i32], addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %a, i8 1, i32 16, i1 false)
  br i1 %c, label %set, label %read
set:
  %second = getelementptr [4 x i32], ptr addrspace(5) %a, i32 0, i32 1
  store <2 x float> <float 1.0, float 2.0>, ptr addrspace(5) %second
  br label %read
read:
  %at = getelementptr [4 x i32], ptr addrspace(5) %a, i32 0, i32 %i
  %v = load i32, ptr addrspace(5) %at
  store i32 %v, ptr addrspace(1) %out
  ret void
}

define void @escapes(ptr addrspace(1) %out) {
  %a = alloca [4 x i32], addrspace(5)
  store ptr addrspace(5) %a, ptr addrspace(1) %out
  ret void
}
