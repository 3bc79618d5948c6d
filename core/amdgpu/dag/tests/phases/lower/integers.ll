; CPU gfx900 -O0 until legalising operations
define i64 @signed_remainder(i64 %a, i64 %b) {
  %r = srem i64 %a, %b
  ret i64 %r
}

define i64 @zeros(i64 %a) {
  %r = call i64 @llvm.cttz.i64(i64 %a, i1 false)
  ret i64 %r
}

define { i64, i1 } @checked(i64 %a) {
  %r = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %a, i64 8)
  ret { i64, i1 } %r
}
