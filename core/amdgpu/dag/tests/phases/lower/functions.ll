; CPU gfx1030 -O0 until legalising operations
define float @quotient(float %a, float %b) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %r = fdiv float %a, %b
  ret float %r
}

define half @half_quotient(half %a, half %b) {
  %r = fdiv half %a, %b
  ret half %r
}

define double @root(double %a) {
  %r = call double @llvm.sqrt.f64(double %a)
  ret double %r
}

define float @logarithm(float %a) {
  %r = call contract float @llvm.log10.f32(float %a)
  ret float %r
}

define float @power(float %a) {
  %r = call contract float @llvm.exp.f32(float %a)
  ret float %r
}

define float @sine(float %a) {
  %r = call float @llvm.sin.f32(float %a)
  ret float %r
}
