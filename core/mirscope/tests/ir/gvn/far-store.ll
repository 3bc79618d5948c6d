; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -gvn-max-block-speculations=0 < %s

define i32 @f(ptr %p, i1 %c, i1 %d) {
entry:
  br i1 %c, label %known, label %unknown
known:
  store i32 1, ptr %p
  br i1 %d, label %between, label %exit
between:
  br label %join
unknown:
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
exit:
  ret i32 0
}
