; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-kernel-arguments -stop-after=amdgpu-lower-kernel-arguments < %s
; RUN: llc -mtriple=amdgcn -mcpu=tahiti -start-before=amdgpu-lower-kernel-arguments -stop-after=amdgpu-lower-kernel-arguments < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -amdgpu-ir-lower-kernel-arguments=0 < %s
define amdgpu_kernel void @narrow(i8 %a, half %b, <3 x i8> %c, <3 x i32> %d, {i8} %e, i32 %unused, i32 inreg %f, i1) {
  %slot = alloca i32, addrspace(5)
  call void (...) @sink(i8 %a, half %b, <3 x i8> %c, <3 x i32> %d, {i8} %e, i32 %f, i1 %0)
  ret void
}
define amdgpu_kernel void @facts(ptr dereferenceable(8) %a, ptr addrspace(1) noundef nonnull align 16 dereferenceable_or_null(4) %b, ptr noalias %c, ptr addrspace(3) %d, i32 range(i32 1, 9) %e, ptr addrspace(4) byref(i64) align 64 %f, ptr byref(i8) %g) "amdgpu-no-implicitarg-ptr" {
  call void (...) @sink(ptr %a, ptr addrspace(1) %b, ptr %c, ptr addrspace(3) %d, i32 %e, ptr addrspace(4) %f, ptr %g)
  ret void
}
define amdgpu_kernel void @empty({} %a) "amdgpu-no-implicitarg-ptr" {
  ret void
}
declare void @sink(...)
