; CPU gfx942 -O2 until legalising operations
define i64 @high_product(i64 %a, i64 %b) {
  %x = sext i64 %a to i128
  %y = sext i64 %b to i128
  %p = mul i128 %x, %y
  %h = lshr i128 %p, 64
  %r = trunc i128 %h to i64
  ret i64 %r
}

define i32 @funnel(i32 %a, i32 %b, i32 %n) {
  %r = call i32 @llvm.fshl.i32(i32 %a, i32 %b, i32 %n)
  ret i32 %r
}

define i1 @overflows(i32 %a, i32 %b) {
  %p = call {i32, i1} @llvm.smul.with.overflow.i32(i32 %a, i32 %b)
  %r = extractvalue {i32, i1} %p, 1
  ret i1 %r
}

define i32 @fixed_point(i32 %a, i32 %b) {
  %r = call i32 @llvm.smul.fix.sat.i32(i32 %a, i32 %b, i32 5)
  ret i32 %r
}

define i16 @promoted(i16 %a) {
  %r = call i16 @llvm.cttz.i16(i16 %a, i1 false)
  ret i16 %r
}
