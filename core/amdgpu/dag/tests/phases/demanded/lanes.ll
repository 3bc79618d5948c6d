; CPU gfx942 -O2 until combining

define <2 x i32> @insertion_out_of_sight(<2 x i32> %v, <2 x i32> %w, i32 %x) {
  %with = insertelement <2 x i32> %v, i32 %x, i32 1
  %sum = add <2 x i32> %with, %w
  %first = shufflevector <2 x i32> %sum, <2 x i32> poison, <2 x i32> zeroinitializer
  ret <2 x i32> %first
}
