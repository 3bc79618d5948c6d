; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-export-kernel-runtime-handles -stop-after=amdgpu-export-kernel-runtime-handles < %s
@handle = internal addrspace(1) global i64 0, section ".amdgpu.kernel.runtime.handle"
@other = internal addrspace(1) global i64 0
define internal amdgpu_kernel void @block() !associated !{ptr addrspace(1) @handle} {
  ret void
}
define internal amdgpu_kernel void @plain() !associated !{ptr addrspace(1) @other} {
  ret void
}
