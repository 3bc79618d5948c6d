; CPU gfx942 -O2 until combining

define i32 @constant_outermost(ptr addrspace(1) %base, i64 %index) {
  %sum = add i64 %index, 16
  %address = getelementptr i8, ptr addrspace(1) %base, i64 %sum
  %value = load i32, ptr addrspace(1) %address
  ret i32 %value
}

; The two offsets together would not fit in the second load.
define i32 @keeps_address_mode(ptr addrspace(1) %base) {
  %far = getelementptr i8, ptr addrspace(1) %base, i64 100000
  %next = getelementptr i8, ptr addrspace(1) %far, i64 64
  %first = load volatile i32, ptr addrspace(1) %far
  %second = load volatile i32, ptr addrspace(1) %next
  %both = xor i32 %first, %second
  ret i32 %both
}
