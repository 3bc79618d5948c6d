; CPU gfx906 -O2 until combining

define i64 @multiply_add(i64 %a, i64 %b, i64 %c) {
  %t0 = mul i64 %a, %b
  %t1 = add i64 %t0, %c
  ret i64 %t1
}

define i64 @high_dword_only(i64 %a) {
  %t0 = add i64 %a, 12884901888
  ret i64 %t0
}

define i64 @short_product(i64 %a, i64 %b) {
  %t0 = and i64 %a, 255
  %t1 = and i64 %b, 4095
  %t2 = mul i64 %t0, %t1
  ret i64 %t2
}

define i32 @dot_product(i32 %a, i32 %b, i32 %c) {
  %t0 = and i32 %a, 255
  %t1 = and i32 %b, 255
  %t2 = mul i32 %t0, %t1
  %t3 = lshr i32 %a, 24
  %t4 = lshr i32 %b, 24
  %t5 = mul i32 %t3, %t4
  %t6 = add i32 %t2, %c
  %t7 = add i32 %t5, %t6
  ret i32 %t7
}

define i32 @negates_arms(i32 %a, i32 %b, i32 %c) {
  %t0 = icmp eq i32 %c, 0
  %t1 = select i1 %t0, i32 %a, i32 %b
  %t2 = xor i32 %t1, -2147483648
  ret i32 %t2
}

define i32 @compare_extreme(i32 %a, i32 %b, i32 %c) {
  %t0 = icmp ult i32 %a, %c
  %t1 = icmp ult i32 %b, %c
  %t2 = or i1 %t0, %t1
  %t3 = zext i1 %t2 to i32
  ret i32 %t3
}

define i32 @into_select(i32 %a) {
  %t0 = icmp eq i32 %a, 0
  %t1 = select i1 %t0, i32 5, i32 9
  %t2 = shl i32 %t1, 2
  ret i32 %t2
}

define i32 @joined_carries(i32 %a, i32 %b, i32 %c) {
  %t0 = call {i32, i1} @llvm.uadd.with.overflow(i32 %a, i32 %b)
  %t1 = extractvalue {i32, i1} %t0, 0
  %t2 = icmp eq i32 %c, 0
  %t3 = zext i1 %t2 to i32
  %t4 = call {i32, i1} @llvm.uadd.with.overflow(i32 %t1, i32 %t3)
  %t5 = extractvalue {i32, i1} %t0, 1
  %t6 = extractvalue {i32, i1} %t4, 1
  %t7 = or i1 %t5, %t6
  %t8 = zext i1 %t7 to i32
  ret i32 %t8
}
