define i32 @f(ptr addrspace(5) byval(i32) %a, ptr addrspace(5) byval(i32) %b, i32 inreg %c) {
entry:
  %is = icmp eq i32 %c, 0
  br i1 %is, label %then, label %end
then:
  store volatile i32 1, ptr addrspace(5) %b
  br label %end
end:
  %v = load volatile i32, ptr addrspace(5) %a
  ret i32 %v
}
