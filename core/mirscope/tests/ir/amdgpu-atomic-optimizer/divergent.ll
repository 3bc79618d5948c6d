; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-atomic-optimizer -stop-after=amdgpu-atomic-optimizer < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-atomic-optimizer-strategy=DPP -start-before=amdgpu-atomic-optimizer -stop-after=amdgpu-atomic-optimizer < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+wavefrontsize64 -amdgpu-atomic-optimizer-strategy=DPP -start-before=amdgpu-atomic-optimizer -stop-after=amdgpu-atomic-optimizer < %s

define amdgpu_cs void @both(ptr addrspace(8) inreg %buffer, ptr addrspace(3) inreg %p, i32 %x) {
  %used = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.sub(i32 %x, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %unused = atomicrmw or ptr addrspace(3) %p, i32 %used monotonic
  ret void
}
