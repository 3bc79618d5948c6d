; CPU gfx942 -O2 until combining

define i32 @repeated(i32 %a) {
  %t0 = shl i32 %a, 3
  %t1 = shl i32 %t0, 4
  ret i32 %t1
}

define i32 @there_and_back(i32 %a) {
  %t0 = lshr i32 %a, 5
  %t1 = shl i32 %t0, 2
  ret i32 %t1
}

define i32 @after_exact(i32 %a) {
  %t0 = ashr exact i32 %a, 2
  %t1 = shl i32 %t0, 5
  ret i32 %t1
}

define i32 @through_sum(i32 %a) {
  %t0 = add i32 %a, 3
  %t1 = shl i32 %t0, 2
  ret i32 %t1
}

define i32 @by_power_of_two(i32 %a) {
  %t0 = mul i32 %a, -16
  ret i32 %t0
}

define i32 @without_sign(i32 %a, i32 %b) {
  %t0 = lshr i32 %a, 1
  %t1 = ashr i32 %t0, %b
  ret i32 %t1
}

define i32 @funnel_of_zero(i32 %a) {
  %t0 = call i32 @llvm.fshl(i32 %a, i32 0, i32 9)
  ret i32 %t0
}

define i32 @three_minima(i32 %a, i32 %b, i32 %c) {
  %t0 = call i32 @llvm.umin(i32 %a, i32 %b)
  %t1 = call i32 @llvm.umin(i32 %t0, i32 %c)
  ret i32 %t1
}

define i32 @median(i32 %a) {
  %t0 = call i32 @llvm.smax(i32 %a, i32 -5)
  %t1 = call i32 @llvm.smin(i32 %t0, i32 9)
  ret i32 %t1
}
