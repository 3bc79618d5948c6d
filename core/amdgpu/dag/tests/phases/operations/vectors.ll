; CPU gfx900 -O2 until legalising vectors
define <2 x i32> @unrolled(<2 x i32> %a, <2 x i32> %b) {
  %r = mul nsw <2 x i32> %a, %b
  ret <2 x i32> %r
}

define <2 x i16> @counted_in_place(<2 x i16> %a) {
  %r = call <2 x i16> @llvm.ctpop.v2i16(<2 x i16> %a)
  ret <2 x i16> %r
}

define <2 x i32> @compressed(<2 x i32> %a, <2 x i1> %mask, <2 x i32> %rest) {
  %r = call <2 x i32> @llvm.experimental.vector.compress.v2i32(<2 x i32> %a, <2 x i1> %mask, <2 x i32> %rest)
  ret <2 x i32> %r
}
