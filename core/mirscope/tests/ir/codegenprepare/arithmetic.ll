; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -amdgpu-bypass-slow-div=0 < %s
declare void @use(...)

define void @comparisons(i32 %a, i32 %b, i64 %w, bfloat %x, <2 x half> %y) {
  %sum = add i32 %a, %b
  %carry = icmp ult i32 %sum, %a
  %ones = call i64 @llvm.ctpop.i64(i64 %w)
  %power = icmp eq i64 %ones, 1
  %size = call <2 x half> @llvm.fabs.v2f16(<2 x half> %y)
  %infinite = fcmp oeq <2 x half> %size, splat (half 0xH7C00)
  %small = icmp slt i32 %b, 4
  %frozen = freeze i1 %small
  %up = shl i32 %a, 31
  %down = lshr i32 %a, 31
  %ends = or i32 %up, %down
  call void (...) @use(i32 %sum, i1 %carry, i1 %power, <2 x i1> %infinite, i1 %frozen, i32 %ends)
  ret void
}

define i64 @division(i64 %a, i64 %b) {
  %quotient = sdiv i64 %a, %b
  %remainder = srem i64 %a, %b
  %both = xor i64 %quotient, %remainder
  ret i64 %both
}

define void @wrapping(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %slot = urem i32 %i, %n
  call void (...) @use(i32 %slot)
  %next = add nuw i32 %i, 1
  br label %loop
}
