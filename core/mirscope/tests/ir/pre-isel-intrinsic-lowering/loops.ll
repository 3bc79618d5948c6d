; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=pre-isel-intrinsic-lowering -stop-after=pre-isel-intrinsic-lowering < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=pre-isel-intrinsic-lowering -stop-after=pre-isel-intrinsic-lowering -amdgpu-memcpy-loop-unroll=1 < %s

define void @copy(ptr addrspace(1) %to, ptr %from, i64 %n) {
  call void @llvm.memcpy(ptr addrspace(1) %to, ptr %from, i64 1024, i1 false)
  call void @llvm.memcpy(ptr addrspace(1) align 8 %to, ptr align 2 %from, i64 1043, i1 true)
  call void @llvm.memcpy.inline(ptr addrspace(1) %to, ptr %from, i64 %n, i1 false)
  ret void
}

define void @move(ptr addrspace(1) %to, ptr %from, i32 %n) {
  call void @llvm.memmove(ptr addrspace(1) align 4 %to, ptr %from, i32 1030, i1 false)
  call void @llvm.memmove(ptr addrspace(1) align 4 %to, ptr %from, i32 %n, i1 false)
  ret void
}

define void @move_between_spaces(ptr addrspace(3) %to, ptr addrspace(1) %from) {
  call void @llvm.memmove(ptr addrspace(3) %to, ptr addrspace(1) %from, i32 2048, i1 false)
  ret void
}

define void @fill(ptr addrspace(5) %to, i32 %n) {
  call void @llvm.memset(ptr addrspace(5) align 4 %to, i8 7, i32 %n, i1 false)
  call void @llvm.experimental.memset.pattern(ptr addrspace(5) align 8 %to, i32 7, i32 3, i1 false)
  ret void
}
