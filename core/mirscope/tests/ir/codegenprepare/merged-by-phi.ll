; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -addr-sink-new-phis < %s

define i32 @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i1 %c) {
entry:
  %a = getelementptr i8, ptr addrspace(1) %p, i64 16
  %b = getelementptr i8, ptr addrspace(1) %q, i64 16
  br i1 %c, label %then, label %join
then:
  call void asm sideeffect "", ""()
  br label %join
join:
  %at = phi ptr addrspace(1) [ %a, %entry ], [ %b, %then ]
  %v = load i32, ptr addrspace(1) %at
  ret i32 %v
}
