; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-annotate-uniform -stop-after=amdgpu-annotate-uniform < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-annotate-uniform -stop-after=amdgpu-annotate-uniform -memssa-check-limit=1 < %s
; Barriers, fences and writes elsewhere leave a load unclobbered. A store in a later round of the loop does not.
define amdgpu_kernel void @f(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, ptr addrspace(3) %lds, i1 %c) {
entry:
  store i32 0, ptr addrspace(3) %lds
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %varying = load i1, ptr addrspace(1) %own
  br i1 %c, label %loop, label %exit
loop:
  %at = getelementptr i32, ptr addrspace(1) %in, i32 1
  %kept = load i32, ptr addrspace(1) %at
  %changed = load i32, ptr addrspace(1) %out
  store i32 %kept, ptr addrspace(1) %out
  br i1 %varying, label %loop, label %exit
exit:
  ret void
}

; A load of an invariant group is judged as the first of its group is.
define amdgpu_kernel void @group(ptr addrspace(1) noalias %p, ptr addrspace(1) %q) {
  store i32 0, ptr addrspace(1) %q
  %first = load i32, ptr addrspace(1) %p, !invariant.group !{}
  store i8 0, ptr addrspace(1) %p
  %second = load i32, ptr addrspace(1) %p, !invariant.group !{}
  ret void
}
