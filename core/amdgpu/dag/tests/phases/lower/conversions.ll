; CPU gfx600 -O2 until legalising operations
define double @ceiling(double %a) {
  %r = call double @llvm.ceil.f64(double %a)
  ret double %r
}

define float @from_long(i64 %a) {
  %r = sitofp i64 %a to float
  ret float %r
}

define i64 @to_long(float %a) {
  %r = fptosi float %a to i64
  ret i64 %r
}

define half @to_half(double %a) {
  %r = fptrunc double %a to half
  ret half %r
}
