; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=pre-isel-intrinsic-lowering -stop-after=pre-isel-intrinsic-lowering < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=pre-isel-intrinsic-lowering -stop-after=pre-isel-intrinsic-lowering -mem-intrinsic-expand-size=1 < %s

define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) %p, ptr addrspace(1) %q, i64 256, i1 false)
  ret void
}
