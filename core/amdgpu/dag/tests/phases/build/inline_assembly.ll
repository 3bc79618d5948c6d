; CPU gfx942 -O2 until building
define i64 @constraints(i64 %x, <2 x half> %y) {
  %both = call { i64, float } asm "; $0 $1 $3 $4 $5", "=&v,={a3},0,s,A,i,~{vcc},~{v[4:5]},~{memory}"(i64 %x, <2 x half> %y, float 0.5, i32 -3)
  %first = extractvalue { i64, float } %both, 0
  ret i64 %first
}
