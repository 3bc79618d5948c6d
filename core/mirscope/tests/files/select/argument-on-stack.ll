; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 -stop-after=amdgpu-isel < %s | FileCheck %s

; The alloca becomes the argument's own place on the stack. The argument still gets a register.

; CHECK: stack: []
; CHECK: SCRATCH_LOAD_DWORD_SADDR %fixed-stack.0, {{.*}} :: (load
; CHECK-NEXT: SCRATCH_LOAD_DWORD_SADDR %fixed-stack.0, {{.*}} :: (volatile

define i32 @home([31 x i32] %registers, i32 %last) {
  %slot = alloca i32, addrspace(5)
  store i32 %last, ptr addrspace(5) %slot
  %again = load volatile i32, ptr addrspace(5) %slot
  ret i32 %again
}
