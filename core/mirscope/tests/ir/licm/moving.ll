; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-mssa-optimization-cap=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-max-num-uses-traversed=1 < %s
@limit = addrspace(4) constant i32 9

; The division may trap, so only the one that is sure to run goes up. The guarded load loses its promises.
define void @up(i32 %a, i32 %b, ptr addrspace(1) noalias %out, ptr addrspace(1) dereferenceable(4) align 4 %in) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sure = udiv i32 %a, %b
  %odd = trunc i32 %i to i1
  br i1 %odd, label %rare, label %latch
rare:
  %risky = udiv i32 %b, %a
  %safe = load i32, ptr addrspace(1) %in, !noundef !{}, !range !{i32 0, i32 8}
  %lane = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %risky)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %safe, ptr addrspace(1) %at
  br label %latch
latch:
  %next = add i32 %i, %sure
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The exit is split, since its phi has another value too.
define i32 @down(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %square = mul i32 %i, %i
  %last = call i32 @llvm.smax.i32(i32 %square, i32 7)
  br i1 %c, label %exit, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %result = phi i32 [ %last, %loop ], [ %n, %latch ]
  ret i32 %result
}

define void @frozen(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %start = call ptr @llvm.invariant.start.p0(i64 4, ptr %p)
  %v = load i32, ptr %p
  store volatile i32 %v, ptr %q
  br label %loop
}

define void @forbidden(i32 %a, ptr %q) {
entry:
  br label %loop
loop:
  %v = mul i32 %a, %a
  store volatile i32 %v, ptr %q
  br label %loop, !llvm.loop !0
}

!0 = distinct !{!0, !{!"llvm.licm.disable"}}
