; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -disable-verify -stop-before=pre-isel-intrinsic-lowering < %s

define i32 @f() {
  %early = add i32 %late, 1
  %late = add i32 1, 2
  ret i32 %early
}
