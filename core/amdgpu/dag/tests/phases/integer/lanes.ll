; CPU gfx700 -O2 until combining

define <2 x i32> @no_funnel(<2 x i32> %a, <2 x i32> %b, <2 x i32> %c) {
  %t0 = sub <2 x i32> splat (i32 32), %c
  %t1 = shl <2 x i32> %a, %t0
  %t2 = lshr <2 x i32> %b, %c
  %t3 = or <2 x i32> %t1, %t2
  ret <2 x i32> %t3
}

define <2 x i32> @narrow_sum(<2 x i32> %a) {
  %t0 = shl <2 x i32> %a, splat (i32 16)
  %t1 = add <2 x i32> %t0, splat (i32 196608)
  %t2 = ashr <2 x i32> %t1, splat (i32 16)
  ret <2 x i32> %t2
}

define <2 x i32> @mixed_divisors(<2 x i32> %a) {
  %t0 = udiv <2 x i32> %a, <i32 7, i32 10>
  ret <2 x i32> %t0
}

define <2 x i64> @by_a_dword(<2 x i64> %a) {
  %t0 = lshr <2 x i64> %a, splat (i64 40)
  ret <2 x i64> %t0
}
