; CPU gfx900 -O2 until legalising operations
define bfloat @in_floats(bfloat %a, bfloat %b) {
  %r = fmul nnan bfloat %a, %b
  ret bfloat %r
}

define float @nans_win(float %a, float %b) {
  %r = call float @llvm.maximum.f32(float %a, float %b)
  ret float %r
}

define i32 @saturates(float %a) {
  %r = call i32 @llvm.fptosi.sat.i32.f32(float %a)
  ret i32 %r
}

define double @constrained(double %a, double %b) strictfp {
  %r = call double @llvm.experimental.constrained.fsub.f64(double %a, double %b, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  ret double %r
}
