; RUN: llc -mtriple=amdgcn -mcpu=gfx1250 -start-before=amdgpu-lower-intrinsics -stop-after=amdgpu-lower-intrinsics < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1250 -O0 -start-before=amdgpu-lower-intrinsics -stop-after=amdgpu-lower-intrinsics < %s
define void @many_waves() {
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.s.cluster.barrier()
  ret void
}
define i1 @one_wave() "amdgpu-flat-work-group-size"="1,32" {
  call void @llvm.amdgcn.s.barrier()
  call void @llvm.amdgcn.s.cluster.barrier()
  call void @llvm.amdgcn.s.barrier.signal(i32 -1)
  call void @llvm.amdgcn.s.barrier.signal(i32 -3)
  call void @llvm.amdgcn.s.barrier.wait(i16 2)
  %first = call i1 @llvm.amdgcn.s.barrier.signal.isfirst(i32 -1)
  ret i1 %first
}
