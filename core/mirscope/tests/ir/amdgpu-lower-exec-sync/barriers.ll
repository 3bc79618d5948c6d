; RUN: llc -mtriple=amdgcn -mcpu=gfx1250 -start-before=amdgpu-lower-exec-sync -stop-after=amdgpu-lower-exec-sync < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1250 -stop-before=amdgpu-isel -amdgpu-enable-lower-exec-sync=0 < %s
@shared = internal addrspace(3) global [2 x target("amdgcn.named.barrier", 0)] poison
@both = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
@called = internal addrspace(3) global { target("amdgcn.named.barrier", 0) } poison
define void @f() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @shared, i32 16))
  ret void
}
define void @g() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @called)
  ret void
}
define amdgpu_kernel void @second() {
  call void @f()
  call void @g()
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @both)
  ret void
}
define amdgpu_kernel void @first() {
  call void @f()
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @both)
  ret void
}
