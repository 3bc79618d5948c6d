; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -enable-load-pre=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -gvn-max-num-insns=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -gvn-max-num-deps=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -enable-pre=0 < %s

define i32 @f(ptr %p, i1 %c, i1 %d) {
entry:
  br i1 %c, label %known, label %fork
known:
  store i32 1, ptr %p
  br label %join
fork:
  br i1 %d, label %join, label %other
other:
  %w = load i32, ptr %p
  ret i32 %w
join:
  %v = load i32, ptr %p
  ret i32 %v
}
