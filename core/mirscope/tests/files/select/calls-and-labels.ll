; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 -verify-machineinstrs < %s | FileCheck %s

; A callee is selected before its caller, and so has the lower number in its labels.

; CHECK-LABEL: callee:
; CHECK: .LBB0_1:
; CHECK-LABEL: caller:
; CHECK: .LBB1_1:

define void @caller(i1 inreg %again) {
  br label %loop
loop:
  call void @callee(i1 inreg %again)
  br i1 %again, label %loop, label %done
done:
  ret void
}

define void @callee(i1 inreg %again) {
  br label %loop
loop:
  br i1 %again, label %loop, label %done
done:
  ret void
}
