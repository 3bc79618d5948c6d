; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=separate-const-offset-from-gep -stop-after=separate-const-offset-from-gep < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -disable-separate-const-offset-from-gep -start-before=separate-const-offset-from-gep -stop-after=separate-const-offset-from-gep < %s

define ptr addrspace(1) @f(ptr addrspace(1) %p, i64 %i) {
  %j = add i64 %i, 2
  %q = getelementptr i32, ptr addrspace(1) %p, i64 %j
  ret ptr addrspace(1) %q
}
