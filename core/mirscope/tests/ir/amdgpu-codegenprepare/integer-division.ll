; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -amdgpu-codegenprepare-expand-div64 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=tahiti -amdgpu-codegenprepare-disable-idiv-expansion -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s

define i32 @signed_quotient(i32 %x, i32 %y) {
  %q = sdiv i32 %x, %y
  ret i32 %q
}

define i32 @remainder_of_known_sign(i32 %x, i32 %y) {
  %half = lshr i32 %x, 1
  %r = srem i32 %half, %y
  ret i32 %r
}

define <2 x i16> @short_lanes(<2 x i16> %x, <2 x i16> %y) {
  %q = sdiv exact <2 x i16> %x, %y
  ret <2 x i16> %q
}

define i64 @assumed_short(i64 %x, i16 %y) {
  %small = icmp ult i64 %x, 100000
  call void @llvm.assume(i1 %small)
  %wide = zext i16 %y to i64
  %r = urem i64 %x, %wide
  ret i64 %r
}

define i32 @simple_divisors(i32 %x, i32 %n) {
  %power = shl i32 4, %n
  %q = udiv i32 %x, %power
  %r = urem i32 %q, 7
  ret i32 %r
}

define i48 @long(i48 %x, i48 %y) {
entry:
  %r = srem i48 %x, %y
  ret i48 %r
}
