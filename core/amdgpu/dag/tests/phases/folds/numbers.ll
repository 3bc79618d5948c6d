; CPU gfx942 -O0 until building

define i32 @integers() {
  %turned = call i32 @llvm.fshr.i32(i32 4660, i32 -1, i32 36)
  %capped = call i32 @llvm.sshl.sat.i32(i32 %turned, i32 4)
  %left = srem i32 %capped, -7
  ret i32 %left
}

define float @negative_zero_is_less() {
  %least = call float @llvm.minimum.f32(float 0.0, float -0.0)
  %kept = call float @llvm.maxnum.f32(float 0x7FF8000000000000, float %least)
  ret float %kept
}

define i32 @out_of_range_stays() {
  %whole = fptoui float -3.5 to i32
  ret i32 %whole
}

define <2 x i32> @lane_by_lane() {
  %sum = add <2 x i32> <i32 1, i32 poison>, <i32 2, i32 5>
  ret <2 x i32> %sum
}

define i1 @nan_is_unordered() {
  %differs = fcmp une double 0x7FF8000000000000, 1.0
  ret i1 %differs
}
