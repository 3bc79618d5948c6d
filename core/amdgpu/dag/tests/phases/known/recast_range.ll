; CPU gfx942 -O2 until combining

; The load becomes one of an i16 and keeps the range of a byte, which does not make its high byte zero.
define i16 @range_of_each_byte(ptr addrspace(1) %p) {
  %bytes = load <2 x i8>, ptr addrspace(1) %p, !range !0, !noundef !{}
  %whole = bitcast <2 x i8> %bytes to i16
  %high = and i16 %whole, 32512
  ret i16 %high
}

define i32 @loaded_condition_is_frozen(ptr addrspace(1) %c, ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %which = load i1, ptr addrspace(1) %c
  %x = load i32, ptr addrspace(1) %p
  %y = load i32, ptr addrspace(1) %q
  %chosen = select i1 %which, i32 %x, i32 %y
  ret i32 %chosen
}

!0 = !{i8 0, i8 100}
