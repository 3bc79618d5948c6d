; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=structurizecfg -stop-after=structurizecfg < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -structurizecfg-skip-uniform-regions -start-before=structurizecfg -stop-after=structurizecfg < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -structurizecfg-skip-uniform-regions -structurizecfg-relaxed-uniform-regions=0 -start-before=structurizecfg -stop-after=structurizecfg < %s

; The second arm needs no condition of its own, and the weights are turned with the comparison.
define i32 @two_arms(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %then, label %else, !prof !0
then:
  %a = mul i32 %x, 3
  br label %end
else:
  %b = add i32 %x, 7
  br label %end
end:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %r
}

; What the second arm gets for free moves above the branch.
define i32 @free_value({ i32, i32 } %pair, i1 %c, ptr %p) {
entry:
  br i1 %c, label %else, label %then
then:
  %a = load i32, ptr %p
  br label %end
else:
  %b = extractvalue { i32, i32 } %pair, 1
  br label %end
end:
  %r = phi i32 [ %a, %then ], [ %b, %else ]
  ret i32 %r
}

; Two ways back and two ways out become one branch, and %twice no longer dominates its use.
define i32 @loop(i32 %n, ptr %p) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ], [ %twice, %store ]
  %done = icmp sge i32 %i, %n
  br i1 %done, label %end, label %body
body:
  %next = add i32 %i, 1
  %twice = shl i32 %i, 1
  %odd = trunc i32 %i to i1
  br i1 %odd, label %head, label %store
store:
  store i32 %twice, ptr %p
  %big = icmp ugt i32 %twice, 99
  br i1 %big, label %end, label %head
end:
  %r = phi i32 [ %i, %head ], [ -1, %store ]
  ret i32 %r
}

; A uniform branch around a divergent one.
define void @nested(i1 inreg %u, i1 %d, ptr %p) {
entry:
  br i1 %u, label %outer, label %other
outer:
  br i1 %d, label %inner, label %join
inner:
  store i32 1, ptr %p
  br label %join
join:
  br label %end
other:
  store i32 2, ptr %p
  br label %end
end:
  ret void
}

!0 = !{!"branch_weights", i32 3, i32 5}
