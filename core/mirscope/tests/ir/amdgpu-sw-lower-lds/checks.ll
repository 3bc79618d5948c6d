; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-sw-lower-lds -stop-after=amdgpu-sw-lower-lds < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -amdgpu-enable-sw-lower-lds=0 < %s
@x = internal addrspace(3) global [5 x i32] poison
define amdgpu_kernel void @k() sanitize_address {
  %v = load <4 x i32>, ptr addrspace(3) @x, align 16
  %w = atomicrmw add ptr addrspace(3) @x, i32 1 monotonic
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nosanitize_address", i32 1}
