; CPU gfx942 -O2 until legalising operations
define double @double_moves_in_two(double %x) {
  %r = call double @llvm.amdgcn.readlane(double %x, i32 5)
  ret double %r
}

define half @half_moves_in_a_dword(half %x, half %old) {
  %r = call half @llvm.amdgcn.update.dpp(half %old, half %x, i32 273, i32 15, i32 15, i1 false)
  ret half %r
}

define i64 @ballot_of_comparison(i32 %x) {
  %c = icmp ult i32 %x, 9
  %r = call i64 @llvm.amdgcn.ballot(i1 %c)
  ret i64 %r
}

define float @fast_quotient(float %x, float %y) {
  %r = call float @llvm.amdgcn.fdiv.fast(float %x, float %y)
  ret float %r
}
