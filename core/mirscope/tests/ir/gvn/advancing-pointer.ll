; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -basic-aa-recphi=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -memdep-block-number-limit=1 < %s

define i32 @f(ptr noalias %p, ptr noalias %q, i1 %c) {
entry:
  %first = getelementptr inbounds i32, ptr %p, i64 1
  store i32 1, ptr %q
  br label %loop
loop:
  %at = phi ptr [ %first, %entry ], [ %next, %loop ]
  store i32 2, ptr %at
  %next = getelementptr inbounds i32, ptr %at, i64 1
  br i1 %c, label %loop, label %exit
exit:
  %v = load i32, ptr %q
  ret i32 %v
}
