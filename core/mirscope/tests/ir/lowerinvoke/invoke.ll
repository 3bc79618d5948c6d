; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=lowerinvoke -stop-after=lowerinvoke < %s

declare i32 @callee()

define i32 @caller() personality ptr null {
entry:
  %r = invoke i32 @callee() to label %ok unwind label %pad
ok:
  ret i32 %r
pad:
  %why = phi i32 [ 4, %entry ]
  %info = landingpad { ptr, i32 } cleanup
  ret i32 %why
}
