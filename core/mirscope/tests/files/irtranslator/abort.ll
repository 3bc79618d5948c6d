; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -global-isel -start-before=irtranslator -stop-after=irtranslator < %s 2>&1 | FileCheck %s

; CHECK: unable to translate instruction: call

declare void @variadic(...)

define void @caller() {
  call void (...) @variadic(i32 1)
  ret void
}
