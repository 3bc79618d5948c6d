; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; Blocks that are named like the keys of MIR do not make this MIR.

define void @f() {
name:
  br label %body
body: ; a comment
  ret void
}
