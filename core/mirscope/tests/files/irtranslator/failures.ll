; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -global-isel-abort=2 -pass-remarks-missed=gisel-irtranslator -start-before=irtranslator -stop-after=irtranslator -o - < %s 2>&1 | FileCheck %s

; CHECK:      remark: <unknown>:0:0: unable to translate instruction: fneg: '  %y = fneg bfloat %x, !note !0' (in function: brain)
; CHECK-NEXT: remark: <unknown>:0:0: unable to lower arguments: void (ptr) (in function: nested)
; CHECK-NEXT: remark: <unknown>:0:0: unable to translate constant: ptr (in function: constant)

; The prelude stays a block of its own, unless only a constant has failed.
; CHECK-LABEL: name: brain
; CHECK:       failedISel: true
; CHECK:       bb.0:
; CHECK:       bb.1 (%ir-block.0):
; CHECK-LABEL: name: constant
; CHECK:       failedISel: true
; CHECK-NOT:   bb.0:
; CHECK:       SI_RETURN

define void @brain(bfloat %x) {
  %y = fneg bfloat %x, !note !{}
  ret void
}

define void @nested(ptr nest %p) {
  ret void
}

define void @constant(ptr %p) {
  store ptr no_cfi @nested, ptr %p
  ret void
}
