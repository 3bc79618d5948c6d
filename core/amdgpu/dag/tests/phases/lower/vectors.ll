; CPU gfx803 -O2 until legalising operations
define <4 x i16> @shuffle(<4 x i16> %a, <4 x i16> %b) {
  %r = shufflevector <4 x i16> %a, <4 x i16> %b, <4 x i32> <i32 6, i32 7, i32 1, i32 4>
  ret <4 x i16> %r
}

define <4 x half> @negate(<4 x half> %a) {
  %r = fneg <4 x half> %a
  ret <4 x half> %r
}

define i64 @choose(i1 %c, i64 %a, i64 %b) {
  %r = select i1 %c, i64 %a, i64 %b
  ret i64 %r
}
