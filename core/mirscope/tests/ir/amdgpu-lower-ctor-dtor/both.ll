; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-ctor-dtor -stop-after=amdgpu-lower-ctor-dtor < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -amdgpu-lower-global-ctor-dtor=0 < %s
@llvm.used = appending addrspace(1) global [1 x ptr] [ptr @f], section "llvm.metadata"
@llvm.global_ctors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
@llvm.global_dtors = appending addrspace(1) global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
define internal void @f() {
  ret void
}
!llvm.module.flags = !{!0, !1}
!0 = !{i32 7, !"frame-pointer", i32 3}
!1 = !{i32 7, !"uwtable", i32 1}
