; CPU gfx942 -O0 until building
; An extension undoes a truncation only where the bits that were cut are known.

define i32 @zeros_from_a_range() {
  %x = load volatile i32, ptr addrspace(3) null, !range !0, !noundef !{}
  %twice = shl i32 %x, 1
  %byte = trunc i32 %twice to i8
  %back = zext i8 %byte to i32
  ret i32 %back
}

define i32 @one_bit_too_many() {
  %x = load volatile i32, ptr addrspace(3) null, !range !0, !noundef !{}
  %more = shl i32 %x, 2
  %byte = trunc i32 %more to i8
  %back = zext i8 %byte to i32
  ret i32 %back
}

define i32 @signs_from_a_clamp() {
  %x = load volatile i32, ptr addrspace(3) null
  %below = call i32 @llvm.smin.i32(i32 %x, i32 127)
  %within = call i32 @llvm.smax.i32(i32 %below, i32 -128)
  %byte = trunc i32 %within to i8
  %back = sext i8 %byte to i32
  ret i32 %back
}

define i32 @count_of_lanes() {
  %count = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %byte = trunc i32 %count to i8
  %back = zext i8 %byte to i32
  ret i32 %back
}

!0 = !{i32 0, i32 100}
