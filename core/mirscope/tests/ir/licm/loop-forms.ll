; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; It gets a preheader, one latch, and an exit of its own.
define void @untidy(i32 %n, ptr %p) {
entry:
  switch i32 %n, label %loop [ i32 0, label %exit
                               i32 1, label %side ]
side:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %side ], [ %v, %loop ], [ 5, %latch ]
  %v = load volatile i32, ptr %p
  %again = icmp ult i32 %v, %i
  br i1 %again, label %loop, label %latch
latch:
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; One way back keeps %i, so it is an inner loop.
define void @nested(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i, %loop ], [ %next, %latch ]
  %v = load volatile i1, ptr %p
  br i1 %v, label %loop, label %latch
latch:
  %next = add i32 %i, 1
  store volatile i32 %next, ptr %p
  br label %loop
}

; Two tests that leave for one block become one, with the weights of both.
define void @shared_exit(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %v = load volatile i32, ptr %p
  %stop = icmp eq i32 %v, 0
  br i1 %stop, label %exit, label %latch, !prof !{!"branch_weights", i32 1, i32 9}
latch:
  %bound = shl i32 %n, 1
  %more = icmp ult i32 %v, %bound
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
