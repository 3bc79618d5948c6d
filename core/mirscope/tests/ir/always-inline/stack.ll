; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
declare void @sink(ptr addrspace(5))
define internal void @slots(ptr addrspace(5) byval([2 x i64]) align 16 %copy, i32 %n) alwaysinline {
  %fixed = alloca i32, addrspace(5)
  %unused = alloca i32, addrspace(5)
  %sized = alloca i32, i32 %n, addrspace(5)
  call void @sink(ptr addrspace(5) %copy)
  call void @sink(ptr addrspace(5) %fixed)
  call void @sink(ptr addrspace(5) %sized)
  ret void
}
define internal i32 @reads(ptr addrspace(5) byval(i32) align 4 %shared) alwaysinline memory(read) {
  %v = load i32, ptr addrspace(5) %shared
  ret i32 %v
}
define void @caller(ptr addrspace(5) %p) {
  %own = alloca i32, align 1, addrspace(5)
  %n = call i32 @reads(ptr addrspace(5) byval(i32) %own)
  call void @slots(ptr addrspace(5) byval([2 x i64]) align 8 %p, i32 %n)
  ret void
}
