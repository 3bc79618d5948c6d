; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint -amdgpu-membound-threshold=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint -amdgpu-limit-wave-threshold=100000 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint -amdgpu-indirect-access-weight=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint -amdgpu-large-stride-weight=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-perf-hint -stop-after=amdgpu-perf-hint -amdgpu-large-stride-threshold=100000 < %s
define internal void @copy(ptr addrspace(1) %p) {
  %v = load <4 x i32>, ptr addrspace(1) %p
  store <4 x i32> %v, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @through_callee(ptr addrspace(1) %p) {
  call void @copy(ptr addrspace(1) %p)
  ret void
}
define internal void @unreached(ptr addrspace(1) %p) {
  store <4 x i32> zeroinitializer, ptr addrspace(1) %p
  ret void
}
define amdgpu_kernel void @far(ptr addrspace(1) %p, i32 %x) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 68
  %y = mul i32 %x, %x
  store i32 %y, ptr addrspace(1) %p
  store i32 %y, ptr addrspace(1) %q
  ret void
}
define amdgpu_kernel void @indirect(ptr addrspace(1) %p) {
  %i = load i32, ptr addrspace(1) %p
  %j = add i32 %i, 1
  %q = getelementptr i8, ptr addrspace(1) %p, i32 %j
  store i32 0, ptr addrspace(1) %q
  ret void
}
