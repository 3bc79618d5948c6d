; CPU gfx942 -O2 until combining

define i32 @bits_set_out_of_sight(i32 %x, i32 %y) {
  %set = or i32 %x, 65280
  %sum = add i32 %set, %y
  %low = and i32 %sum, 255
  ret i32 %low
}

define i32 @sign_not_needed(i32 %x) {
  %shifted = ashr i32 %x, 4
  %field = and i32 %shifted, 4095
  ret i32 %field
}

define i32 @rotation_is_a_shift(i32 %x) {
  %turned = call i32 @llvm.fshl.i32(i32 %x, i32 %x, i32 8)
  %top = and i32 %turned, -65536
  ret i32 %top
}

define i32 @shared_operand_is_bypassed(i32 %x) {
  %marked = xor i32 %x, 1
  %half = lshr i32 %marked, 1
  %both = mul i32 %half, %marked
  ret i32 %both
}

define i64 @low_half_only(i64 %x, i64 %y) {
  %product = mul i64 %x, %y
  %high = shl i64 %product, 40
  ret i64 %high
}
