; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-module-lds -stop-after=amdgpu-lower-module-lds < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-lower-module-lds-strategy=table -start-before=amdgpu-lower-module-lds -stop-after=amdgpu-lower-module-lds < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-lower-module-lds-strategy=module -start-before=amdgpu-lower-module-lds -stop-after=amdgpu-lower-module-lds < %s
@everywhere = addrspace(3) global i16 poison
@twice = addrspace(3) global i64 poison
@once = addrspace(3) global i8 poison
@dynamic = external addrspace(3) global [0 x i32], align 32
@llvm.used = appending addrspace(1) global [2 x ptr] [ptr addrspacecast (ptr addrspace(3) @once to ptr), ptr @common], section "llvm.metadata"
@pointer = addrspace(1) global ptr @pointed_to
define void @common() "amdgpu-no-lds-kernel-id" {
  store i16 0, ptr addrspace(3) @everywhere, align 1
  ret void
}
define void @pair() {
  store i64 0, ptr addrspacecast (ptr addrspace(3) @twice to ptr)
  ret void
}
define void @pointed_to() {
  store i8 0, ptr addrspace(3) @once
  store i32 0, ptr addrspace(3) @dynamic
  ret void
}
define amdgpu_kernel void @c(ptr %f) {
  call void @common()
  call void @pair()
  call void %f()
  ret void
}
define amdgpu_kernel void @b() "amdgpu-no-lds-kernel-id" {
  call void @common()
  call void @pair()
  ret void
}
define amdgpu_kernel void @a() {
  call void @common()
  store i16 1, ptr addrspace(3) @everywhere
  ret void
}
