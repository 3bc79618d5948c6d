; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -start-before=amdgpu-atomic-optimizer -stop-after=amdgpu-atomic-optimizer < %s

define amdgpu_ps float @pixel(ptr addrspace(3) inreg %p, float inreg %x) {
  %r = atomicrmw fsub ptr addrspace(3) %p, float %x monotonic
  ret float %r
}

define amdgpu_cs i16 @narrow(ptr addrspace(1) inreg %p) {
  %r = atomicrmw xor ptr addrspace(1) %p, i16 3 monotonic
  ret i16 %r
}

define amdgpu_cs void @address_differs(ptr addrspace(8) inreg %buffer, i32 %offset) {
  %r = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 1, ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  ret void
}
