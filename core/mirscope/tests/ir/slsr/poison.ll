; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=slsr -stop-after=slsr < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -enable-poison-reuse-guard=false -start-before=slsr -stop-after=slsr < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -amdgpu-scalar-ir-passes=0 < %s

declare void @use(i32, i32)

define void @f(i32 %b, i32 %s) {
  %p0 = mul nsw i32 %b, %s
  %b1 = add i32 %b, 1
  %p1 = mul i32 %b1, %s
  call void @use(i32 %p0, i32 %p1)
  ret void
}
