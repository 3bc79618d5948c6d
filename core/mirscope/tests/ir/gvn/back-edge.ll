; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -enable-split-backedge-in-load-pre < %s

define i32 @f(ptr %p, ptr %q, i1 %c) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  call void @g()
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %v
}

declare void @g()
