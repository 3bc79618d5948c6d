; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-asan-instrument-lds=0 -start-before=amdgpu-sw-lower-lds -stop-after=amdgpu-sw-lower-lds < %s
@own = internal addrspace(3) global [300 x i8] poison, align 16
@called = internal addrspace(3) global i32 poison
@dynamic = external addrspace(3) global [0 x i32]
define void @names() "amdgpu-no-lds-kernel-id" {
  store i32 0, ptr addrspace(3) @called
  %r = cmpxchg weak volatile ptr addrspace(3) @dynamic, i32 0, i32 1 monotonic monotonic
  ret void
}
define ptr @takes(ptr addrspace(3) %p) {
  %flat = addrspacecast ptr addrspace(3) %p to ptr
  ret ptr %flat
}
define amdgpu_kernel void @k(i1 %c) sanitize_address "amdgpu-no-heap-ptr" {
  call void @names()
  br i1 %c, label %more, label %done
more:
  call ptr @takes(ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @own, i32 4))
  ret void
done:
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 4, !"nosanitize_address", i32 1}
