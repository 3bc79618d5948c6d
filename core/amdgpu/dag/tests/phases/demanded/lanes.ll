; CPU gfx942 -O2 until combining

define <2 x i32> @insertion_out_of_sight(<2 x i32> %v, <2 x i32> %w, i32 %x) {
  %with = insertelement <2 x i32> %v, i32 %x, i32 1
  %sum = add <2 x i32> %with, %w
  %first = shufflevector <2 x i32> %sum, <2 x i32> poison, <2 x i32> zeroinitializer
  ret <2 x i32> %first
}

; Trying to fold the first lane leaves a scalar product without flags, which the real one then shares.
define <2 x float> @one_lane_of_a_product(<4 x float> %v, <4 x float> %w) {
  %half = fmul nnan <4 x float> %w, <float 0.5, float 0.5, float 0.5, float 0.5>
  %mixed = shufflevector <4 x float> %v, <4 x float> %half, <2 x i32> <i32 4, i32 2>
  ret <2 x float> %mixed
}
