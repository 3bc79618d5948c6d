; CPU gfx1100 -O2 until building
define i32 @known_bits_cross(i32 %x, i32 inreg %n, ptr addrspace(1) %out) {
entry:
  %low = and i32 %x, 255
  store volatile i32 %low, ptr addrspace(1) %out
  %skips = icmp eq i32 %n, 0
  br i1 %skips, label %done, label %more
more:
  fence syncscope("agent") release
  br label %done
done:
  %either = phi i32 [ %low, %entry ], [ 1000, %more ]
  ret i32 %either
}
