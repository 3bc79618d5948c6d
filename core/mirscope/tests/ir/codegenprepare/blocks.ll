; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -cgp-freq-ratio-to-skip-merge=1 < %s
declare i32 @callee()
declare void @rare() cold

; The case that seldom runs keeps its block. The usual one loses it.
define i32 @cases(i8 %k) {
entry:
  switch i8 %k, label %other [ i8 1, label %usual
                               i8 2, label %seldom ], !prof !{!"branch_weights", i32 1, i32 90, i32 5}
usual:
  br label %join
seldom:
  br label %join
other:
  call void @rare()
  br label %join
join:
  %v = phi i32 [ 1, %usual ], [ 20, %seldom ], [ 30, %other ]
  ret i32 %v
}

; Without weights, a cold call and an unreachable end leave nearly all to the one case.
define i32 @estimated(i32 %k) {
entry:
  switch i32 %k, label %never [ i32 1, label %usual
                                i32 2, label %other ]
usual:
  br label %join
never:
  unreachable
other:
  call void @rare()
  br label %join
join:
  %v = phi i32 [ 10, %usual ], [ 30, %other ]
  ret i32 %v
}

; The first case leads to the unreachable default, so no case counts as the only one.
define void @first_case_unreachable(i32 %k) {
entry:
  switch i32 %k, label %never [ i32 0, label %never
                                i32 1, label %only
                                i32 2, label %only ], !prof !{!"branch_weights", i32 1, i32 2, i32 4, i32 8}
only:
  ret void
never:
  unreachable
}

define i32 @tail_call(i1 %c) cold {
entry:
  call void @llvm.assume(i1 %c)
  br i1 %c, label %then, label %join
then:
  %result = tail call i32 @callee()
  br label %join
join:
  %v = phi i32 [ %result, %then ], [ 0, %entry ]
  ret i32 %v
}
