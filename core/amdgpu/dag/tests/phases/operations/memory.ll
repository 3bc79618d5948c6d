; CPU gfx803 -O2 until legalising operations
define void @odd_width(ptr addrspace(1) %p, i24 %a) {
  store i24 %a, ptr addrspace(1) %p
  ret void
}

define <3 x i32> @by_way_of_stack(ptr addrspace(4) %p) {
  %r = load volatile <3 x i32>, ptr addrspace(4) %p, align 2
  ret <3 x i32> %r
}

define <8 x half> @unknown_lane(<8 x half> %a, half %b, i32 inreg %index) {
  %r = insertelement <8 x half> %a, half %b, i32 %index
  ret <8 x half> %r
}

define i1 @exchanged(ptr addrspace(3) %p, i32 %a, i32 %b) {
  %x = cmpxchg ptr addrspace(3) %p, i32 %a, i32 %b monotonic monotonic
  %r = extractvalue {i32, i1} %x, 1
  ret i1 %r
}
