; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-buffer-fat-pointers -stop-after=amdgpu-lower-buffer-fat-pointers < %s

%holder = type { ptr addrspace(7), i8 }

declare ptr addrspace(7) @next(ptr addrspace(7) noalias)

define float @one_resource(ptr addrspace(8) %buffer, i64 %i) {
entry:
  %start = addrspacecast ptr addrspace(8) %buffer to ptr addrspace(7)
  %end = getelementptr inbounds [4 x float], ptr addrspace(7) %start, i64 %i, i32 2
  br label %loop
loop:
  %p = phi ptr addrspace(7) [ %start, %entry ], [ %q, %loop ]
  %x = load volatile float, ptr addrspace(7) %p
  %q = getelementptr inbounds float, ptr addrspace(7) %p, i32 1
  %is_done = icmp eq ptr addrspace(7) %q, %end
  br i1 %is_done, label %exit, label %loop, !llvm.loop !0
exit:
  ret float %x
}

define ptr addrspace(7) @two_resources(ptr addrspace(7) noundef align 4 %p, i1 %c) {
  %q = call ptr addrspace(7) @next(ptr addrspace(7) %p)
  %either = select i1 %c, ptr addrspace(7) %q, ptr addrspace(7) getelementptr (i8, ptr addrspace(7) null, i32 8)
  %aligned = call ptr addrspace(7) @llvm.ptrmask(ptr addrspace(7) %either, i32 -4)
  ret ptr addrspace(7) %aligned
}

define void @in_memory(ptr %from, ptr %to) {
  %whole = load %holder, ptr %from
  %p = extractvalue %holder %whole, 0
  %each = getelementptr i16, ptr addrspace(7) %p, <2 x i32> <i32 1, i32 3>
  store <2 x ptr addrspace(7)> %each, ptr %to
  ret void
}

!0 = distinct !{!0}
