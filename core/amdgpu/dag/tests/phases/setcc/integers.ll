; CPU gfx942 -O2 until combining

define i1 @bound_becomes_strict(i32 %x) {
  %holds = icmp sge i32 %x, 10
  ret i1 %holds
}

define i1 @term_moves_across(i32 %x) {
  %rest = sub i32 100, %x
  %holds = icmp eq i32 %rest, 58
  ret i1 %holds
}

define i1 @middle_is_the_sign(i32 %x) {
  %holds = icmp ugt i32 %x, 2147483647
  ret i1 %holds
}

define i1 @multiple_of_twelve(i32 %x) {
  %left = srem i32 %x, 12
  %holds = icmp eq i32 %left, 0
  ret i1 %holds
}

define i1 @remainder_of_five(i32 %x) {
  %left = urem i32 %x, 14
  %holds = icmp ne i32 %left, 5
  ret i1 %holds
}

define i1 @half_of_a_load(ptr addrspace(1) %p) {
  %wide = load i64, ptr addrspace(1) %p
  %bits = and i64 %wide, 3298534883328
  %holds = icmp eq i64 %bits, 0
  ret i1 %holds
}
