; CPU gfx942 -O2 until combining

define i32 @unsigned_by_5(i32 %a) {
  %t0 = udiv i32 %a, 5
  ret i32 %t0
}

define i32 @wrapped_factor(i32 %a) {
  %t0 = udiv i32 %a, 7
  ret i32 %t0
}

define i32 @even_divisor(i32 %a) {
  %t0 = udiv i32 %a, 14
  ret i32 %t0
}

define i32 @signed_by_7(i32 %a) {
  %t0 = sdiv i32 %a, 7
  ret i32 %t0
}

define i32 @by_negative(i32 %a) {
  %t0 = sdiv i32 %a, -5
  ret i32 %t0
}

define i32 @signed_shifts(i32 %a) {
  %t0 = sdiv i32 %a, 8
  ret i32 %t0
}

define i32 @exact(i32 %a) {
  %t0 = sdiv exact i32 %a, 24
  ret i32 %t0
}

define i32 @remainder(i32 %a) {
  %t0 = urem i32 %a, 10
  ret i32 %t0
}
