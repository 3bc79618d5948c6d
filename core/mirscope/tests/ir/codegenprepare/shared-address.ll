; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -cgp-max-address-users-to-scan=1 < %s

define i32 @f(ptr addrspace(1) %p, i1 %c) {
entry:
  %at = getelementptr i8, ptr addrspace(1) %p, i64 16
  store i32 0, ptr addrspace(1) %at
  br i1 %c, label %then, label %exit
then:
  %v = load i32, ptr addrspace(1) %at
  ret i32 %v
exit:
  ret i32 0
}
