; CPU gfx942 -O2 until the end

define i32 @swapped_low_half(i32 inreg %a) {
  %t0 = and i32 %a, 255
  %t1 = shl i32 %t0, 8
  %t2 = lshr i32 %a, 8
  %t3 = and i32 %t2, 255
  %t4 = or i32 %t1, %t3
  ret i32 %t4
}

define i32 @aligned_field(i32 %a) {
  %t0 = lshr i32 %a, 6
  %t1 = and i32 %t0, 1020
  ret i32 %t1
}

define i32 @condition_as_carry(i32 %a, i32 %b, i32 %c) {
  %t0 = icmp ult i32 %b, %c
  %t1 = zext i1 %t0 to i32
  %t2 = add i32 %a, %t1
  ret i32 %t2
}

define i32 @mask_selects(i32 %a, i32 %b, i32 %c) {
  %t0 = icmp ult i32 %b, %c
  %t1 = sext i1 %t0 to i32
  %t2 = and i32 %a, %t1
  ret i32 %t2
}

define i64 @constant_by_dwords(i64 %a) {
  %t0 = and i64 %a, 4294967551
  ret i64 %t0
}

define i64 @shift_left(i64 %a) {
  %t0 = shl i64 %a, 40
  ret i64 %t0
}

define i64 @shift_with_sign(i64 %a) {
  %t0 = ashr i64 %a, 35
  ret i64 %t0
}

define i16 @uniform_short(i16 inreg %a, i16 inreg %b) {
  %t0 = lshr i16 %a, %b
  %t1 = add i16 %t0, %b
  ret i16 %t1
}
