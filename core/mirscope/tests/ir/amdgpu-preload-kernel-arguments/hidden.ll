; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -start-before=amdgpu-preload-kernel-arguments -stop-after=amdgpu-preload-kernel-arguments < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -amdgpu-kernarg-preload-count=2 -start-before=amdgpu-preload-kernel-arguments -stop-after=amdgpu-preload-kernel-arguments < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -start-before=amdgpu-preload-kernel-arguments -stop-after=amdgpu-preload-kernel-arguments -amdgpu-kernarg-preload=0 < %s
@list = addrspace(1) global ptr @fits
define protected amdgpu_kernel void @fits(ptr addrspace(1) inreg %out) "amdgpu-no-queue-ptr" !note !0 {
  %args = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %x = load i32, ptr addrspace(4) %args
  %at = getelementptr i8, ptr addrspace(4) %args, i64 14
  %y = load i16, ptr addrspace(4) %at
  %far = getelementptr i8, ptr addrspace(4) %args, i64 22
  %z = load i16, ptr addrspace(4) %far
  %wide = load i64, ptr addrspace(4) %args
  store i32 %x, ptr addrspace(1) %out
  store i16 %y, ptr addrspace(1) %out
  store i16 %z, ptr addrspace(1) %out
  store i64 %wide, ptr addrspace(1) %out
  ret void
}
declare amdgpu_kernel void @counted(i8, i64, i32 inreg, i32)
declare amdgpu_kernel void @too_large(i32, <16 x i32>)
declare amdgpu_kernel void @aggregate([2 x i32], i32)
!0 = !{}
