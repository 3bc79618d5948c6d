define i32 @f(i32 %a, i32 %b) "target-features"="+wavefrontsize64" {
  %c = icmp ult i32 %a, %b
  %r = select i1 %c, i32 %b, i32 7
  ret i32 %r
}
