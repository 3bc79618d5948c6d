; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -amdgpu-codegenprepare-expand-div64 -start-before=nary-reassociate -stop-after=licm < %s

; The passes on loops must find the loop that the division became.
define i64 @f(i64 %x, i64 %y) {
  %q = udiv i64 %x, %y
  ret i64 %q
}
