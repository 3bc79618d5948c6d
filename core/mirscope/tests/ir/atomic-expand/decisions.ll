; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -start-before=atomic-expand -stop-after=atomic-expand < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -start-before=atomic-expand -stop-after=atomic-expand < %s

define void @integers(ptr addrspace(1) %p, i32 %x) {
  %crosses_bus = atomicrmw max ptr addrspace(1) %p, i32 %x monotonic
  %local_memory = atomicrmw max ptr addrspace(1) %p, i32 %x monotonic, !amdgpu.no.remote.memory !0
  %addition = atomicrmw or ptr addrspace(1) %p, i32 0 release
  %load = atomicrmw and ptr addrspace(1) %p, i32 -1 acquire
  ret void
}

define float @flat_sum(ptr %p, float %x) {
  %r = atomicrmw fadd ptr %p, float %x monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret float %r
}

define i32 @scratch(ptr addrspace(5) %p, i32 %x) {
  %r = atomicrmw uinc_wrap ptr addrspace(5) %p, i32 %x seq_cst
  ret i32 %r
}

!0 = !{}
