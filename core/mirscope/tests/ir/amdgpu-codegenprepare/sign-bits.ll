; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s

define void @counter(i32 %x, ptr %p) {
entry:
  %first = and i32 %x, 1023
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  %product = mul i32 %i, 4
  store i32 %product, ptr %p
  %next = add nsw i32 %i, 2
  %again = icmp ule i32 %next, 100
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define i32 @ranged(ptr %p) {
  %v = load i32, ptr %p, !range !0
  %product = mul i32 %v, -3
  ret i32 %product
}

!0 = !{i32 0, i32 100}
