; CPU gfx942 -O2 until combining

define i32 @chained_differences(i32 %a, i32 %b, i32 %c) {
  %t0 = sub i32 %a, %b
  %t1 = sub i32 %c, %a
  %t2 = add i32 %t0, %t1
  ret i32 %t2
}

define i32 @constant_outermost(i32 %a, i32 %b) {
  %t0 = add i32 %a, 7
  %t1 = add i32 %t0, %b
  ret i32 %t1
}

define i32 @negates(i32 %a) {
  %t0 = xor i32 %a, -1
  %t1 = add i32 %t0, 1
  ret i32 %t1
}

define i32 @scaled_offset(i32 %a) {
  %t0 = add i32 %a, 3
  %t1 = mul i32 %t0, 100000
  %t2 = add i32 %t1, 5
  ret i32 %t2
}

define i32 @average(i32 %a, i32 %b) {
  %t0 = and i32 %a, %b
  %t1 = xor i32 %a, %b
  %t2 = lshr i32 %t1, 1
  %t3 = add i32 %t0, %t2
  ret i32 %t3
}

define i32 @disjoint(i32 %a, i32 %b) {
  %t0 = shl i32 %a, 8
  %t1 = and i32 %b, 255
  %t2 = add i32 %t0, %t1
  ret i32 %t2
}

define i32 @absolute(i32 %a) {
  %t0 = ashr i32 %a, 31
  %t1 = xor i32 %a, %t0
  %t2 = sub i32 %t1, %t0
  ret i32 %t2
}

define i32 @saturates(i32 %a, i32 %b) {
  %t0 = call i32 @llvm.umax(i32 %a, i32 %b)
  %t1 = sub i32 %t0, %b
  ret i32 %t1
}

define i32 @distance(i32 %a, i32 %b) {
  %t0 = call i32 @llvm.smax(i32 %a, i32 %b)
  %t1 = call i32 @llvm.smin(i32 %b, i32 %a)
  %t2 = sub i32 %t0, %t1
  ret i32 %t2
}

define i32 @never_borrows(i32 %a) {
  %t0 = and i32 %a, 7
  %t1 = sub i32 15, %t0
  ret i32 %t1
}

define i32 @uniform_terms_first(i32 inreg %a, i32 inreg %b, i32 %c) {
  %t0 = add i32 %a, %c
  %t1 = add i32 %t0, %b
  ret i32 %t1
}
