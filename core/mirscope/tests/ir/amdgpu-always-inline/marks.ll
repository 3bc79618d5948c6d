; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-always-inline -stop-after=amdgpu-always-inline < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -amdgpu-function-calls=0 -start-before=amdgpu-always-inline -stop-after=amdgpu-always-inline < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -amdgpu-stress-function-calls -amdgpu-enable-lower-module-lds=0 -start-before=amdgpu-always-inline -stop-after=amdgpu-always-inline < %s
@gds = addrspace(2) global [2 x i32] poison
@lds = addrspace(3) global i32 poison
@inner = internal alias void (), ptr @plain
@outer = alias void (), ptr @plain
define void @uses_gds() noinline {
  store i32 0, ptr addrspace(2) getelementptr (i32, ptr addrspace(2) @gds, i32 1)
  ret void
}
define void @uses_lds() {
  store i32 0, ptr addrspace(3) @lds
  ret void
}
define void @plain() {
  ret void
}
define void @between() {
  call void @uses_gds()
  call void @inner()
  ret void
}
define amdgpu_kernel void @k() {
  call void @between()
  ret void
}
