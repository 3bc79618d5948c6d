; CPU gfx942 -O2 until combining

define i32 @repeated_operand(i32 %a, i32 %b) {
  %t0 = xor i32 %a, %b
  %t1 = xor i32 %t0, %a
  ret i32 %t1
}

define i32 @same_shift(i32 %a, i32 %b, i32 %c) {
  %t0 = shl i32 %a, %c
  %t1 = shl i32 %b, %c
  %t2 = or i32 %t0, %t1
  ret i32 %t2
}

define i32 @merges(i32 %a, i32 %b, i32 %c) {
  %t0 = xor i32 %c, -1
  %t1 = and i32 %t0, %a
  %t2 = and i32 %c, %b
  %t3 = or i32 %t1, %t2
  ret i32 %t3
}

define i32 @de_morgan(i32 %a) {
  %t0 = or i32 %a, 12
  %t1 = xor i32 %t0, -1
  ret i32 %t1
}

define i32 @funnel(i32 %a, i32 %b) {
  %t0 = shl i32 %a, 5
  %t1 = lshr i32 %b, 27
  %t2 = or i32 %t0, %t1
  ret i32 %t2
}

define i32 @variable_funnel(i32 %a, i32 %b, i32 %c) {
  %t0 = sub i32 32, %c
  %t1 = shl i32 %a, %t0
  %t2 = lshr i32 %b, %c
  %t3 = or i32 %t1, %t2
  ret i32 %t3
}

define i32 @swaps_cancel(i32 %a, i32 %b) {
  %t0 = call i32 @llvm.bswap(i32 %a)
  %t1 = xor i32 %t0, %b
  %t2 = call i32 @llvm.bswap(i32 %t1)
  ret i32 %t2
}

define i32 @gathers_bytes(i32 %a, i32 %b) {
  %t0 = and i32 %a, 65280
  %t1 = shl i32 %b, 24
  %t2 = or i32 %t0, %t1
  ret i32 %t2
}
