; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx600 -start-before=codegenprepare -stop-after=codegenprepare < %s
define void @offsets(ptr addrspace(3) %lds, ptr addrspace(1) %global, i32 %i, i1 %c) {
entry:
  %near = getelementptr inbounds i32, ptr addrspace(3) %lds, i32 4
  %far = getelementptr i32, ptr addrspace(1) %global, i64 100000
  %next = add nsw i32 %i, 2
  %wide = sext i32 %next to i64
  %indexed = getelementptr i8, ptr addrspace(1) %global, i64 %wide
  br i1 %c, label %then, label %exit
then:
  %v = load i32, ptr addrspace(3) %near
  store i32 %v, ptr addrspace(1) %far
  store i32 %v, ptr addrspace(1) %indexed
  br label %exit
exit:
  ret void
}

define i32 @chosen(ptr addrspace(3) %p, ptr addrspace(3) %q, i1 %c) {
  %a = getelementptr i32, ptr addrspace(3) %p, i32 2
  %b = getelementptr i32, ptr addrspace(3) %q, i32 2
  %either = select i1 %c, ptr addrspace(3) %a, ptr addrspace(3) %b
  %v = load i32, ptr addrspace(3) %either
  ret i32 %v
}
