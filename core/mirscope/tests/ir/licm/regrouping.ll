; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-max-num-int-reassociations=1 < %s
define void @f(i32 range(i32 0, 64) %a, i32 %b, float %x, ptr %p, i64 %k) {
entry:
  br label %loop
loop:
  %i = load volatile i32, ptr %p
  %y = load volatile float, ptr %p
  %quotient = fdiv arcp float %y, %x
  store volatile float %quotient, ptr %p
  %below.a = icmp slt i32 %i, %a
  %below.b = icmp sgt i32 %b, %i
  %below = select i1 %below.a, i1 %below.b, i1 false
  store volatile i1 %below, ptr %p
  %row = getelementptr i32, ptr %p, i32 %i
  %cell = getelementptr i8, ptr %row, i64 %k
  %rest = sub nsw i32 %a, %i
  %small = icmp slt i32 %rest, 10
  store volatile i1 %small, ptr %cell
  %left = mul nsw i32 %i, %a
  %right = mul i32 %b, %i
  %sum = add nsw i32 %left, %right
  %product = mul i32 %sum, 5
  %first = add nuw nsw i32 %product, %a
  %second = add nuw nsw i32 %b, %first
  store volatile i32 %second, ptr %p
  br label %loop
}
