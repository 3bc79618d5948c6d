; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-enable-lower-module-lds=0 < %s | FileCheck %s

; Static LDS that is placed after the dynamic part has been met is still padded for that part.

; CHECK: .amdhsa_group_segment_fixed_size 16

@rest = external addrspace(3) global [0 x i32], align 16
@byte = internal addrspace(3) global i8 poison

define amdgpu_kernel void @padded(i1 %c) {
entry:
  store volatile i32 0, ptr addrspace(3) @rest
  br i1 %c, label %then, label %exit
then:
  store volatile i8 1, ptr addrspace(3) @byte
  br label %exit
exit:
  ret void
}
