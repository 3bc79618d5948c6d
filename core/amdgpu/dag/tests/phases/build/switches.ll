; CPU gfx942 -O2 until building
; NO IR PASSES
define void @tree_and_bits(i32 inreg %x) {
  switch i32 %x, label %other [
    i32 1, label %odd  i32 3, label %odd  i32 9, label %odd
    i32 100, label %far  i32 101, label %far  i32 200, label %odd  i32 300, label %far
  ]
odd:
  unreachable
far:
  unreachable
other:
  ret void
}

define void @one_bit_apart(i32 inreg %x) {
  switch i32 %x, label %other [ i32 4, label %either  i32 6, label %either ]
either:
  unreachable
other:
  ret void
}
