; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-buffer-fat-pointers -stop-after=amdgpu-lower-buffer-fat-pointers < %s

define void @contents(ptr addrspace(7) %p) {
  %bytes = load <7 x i8>, ptr addrspace(7) %p, align 8
  store <7 x i8> %bytes, ptr addrspace(7) %p, align 2
  %mixed = load { i4, [2 x half] }, ptr addrspace(7) %p
  store { i4, [2 x half] } %mixed, ptr addrspace(7) %p
  store i96 5, ptr addrspace(7) %p, !nontemporal !0
  ret void
}

define { i32, i1 } @atomics(ptr addrspace(7) %p) {
  %seen = load atomic i32, ptr addrspace(7) %p acquire, align 4
  %old = atomicrmw umax ptr addrspace(7) %p, i32 %seen syncscope("agent") seq_cst
  %r = cmpxchg ptr addrspace(7) %p, i32 %old, i32 0 release monotonic
  ret { i32, i1 } %r
}

define void @copy(ptr addrspace(7) %to, ptr addrspace(1) %from) {
  call void @llvm.memcpy(ptr addrspace(7) align 4 %to, ptr addrspace(1) %from, i32 18, i1 false)
  ret void
}

!0 = !{i32 1}
