; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-after=amdgpu-annotate-uniform < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-after=amdgpu-annotate-uniform -enable-amdgpu-aa=0 < %s

define amdgpu_kernel void @f(ptr addrspace(1) %p, ptr addrspace(5) %q) {
  store i32 1, ptr addrspace(5) %q
  %v = load i32, ptr addrspace(1) %p
  store i32 %v, ptr addrspace(5) %q
  ret void
}
