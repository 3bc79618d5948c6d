; RUN: llc -mtriple=amdgcn -mcpu=gfx942 -global-isel -global-isel-abort=2 -pass-remarks-missed='gisel.*' -o /dev/null %s 2>&1 | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx942 -global-isel -global-isel-abort=0 -o /dev/null %s 2>&1 | FileCheck --allow-empty --check-prefix=QUIET %s

; CHECK: remark: <unknown>:0:0: unable to translate instruction: fmul
; CHECK-NEXT: warning: Instruction selection used fallback path for reset
; QUIET-NOT: fallback

define bfloat @reset(bfloat %x) {
  %product = fmul bfloat %x, %x
  ret bfloat %product
}
