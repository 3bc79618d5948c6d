; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -addr-sink-combine-scaled-reg=0 < %s

define i32 @f(ptr addrspace(5) %p, i32 %i, i32 %j, i1 %c) {
  %a = getelementptr i8, ptr addrspace(5) %p, i32 %i
  %b = getelementptr i8, ptr addrspace(5) %p, i32 %j
  %at = select i1 %c, ptr addrspace(5) %a, ptr addrspace(5) %b
  %v = load i32, ptr addrspace(5) %at
  ret i32 %v
}
