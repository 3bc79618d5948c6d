; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -disable-complex-addr-modes < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -addr-sink-combine-base-offs=0 < %s

define i32 @f(ptr addrspace(1) %p, i1 %c) {
entry:
  %a = getelementptr i8, ptr addrspace(1) %p, i64 16
  %b = getelementptr i8, ptr addrspace(1) %p, i64 32
  %at = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b
  %v = load i32, ptr addrspace(1) %at
  ret i32 %v
}
