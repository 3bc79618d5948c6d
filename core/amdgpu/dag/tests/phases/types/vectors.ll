; CPU gfx900 -O2 until legalising types

define void @one_lane(ptr addrspace(3) %p) {
  %a = load <1 x float>, ptr addrspace(3) %p
  %b = load volatile <1 x float>, ptr addrspace(3) %p
  %r = fmul <1 x float> %a, %b
  store <1 x float> %r, ptr addrspace(3) %p
  ret void
}

define void @split(ptr addrspace(3) %p) {
  %a = load <2 x i8>, ptr addrspace(3) %p
  %b = load volatile <2 x i8>, ptr addrspace(3) %p
  %r = mul <2 x i8> %a, %b
  store <2 x i8> %r, ptr addrspace(3) %p
  ret void
}

define void @shuffle(ptr addrspace(3) %p) {
  %a = load <4 x i8>, ptr addrspace(3) %p
  %b = load volatile <4 x i8>, ptr addrspace(3) %p
  %r = shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 7, i32 0, i32 poison, i32 2>
  store <4 x i8> %r, ptr addrspace(3) %p
  ret void
}

define void @widened(ptr addrspace(3) %p) {
  %a = load <3 x half>, ptr addrspace(3) %p
  %b = load volatile <3 x half>, ptr addrspace(3) %p
  %r = fadd <3 x half> %a, %b
  store <3 x half> %r, ptr addrspace(3) %p
  ret void
}

define void @may_trap(ptr addrspace(3) %p) {
  %a = load <3 x i16>, ptr addrspace(3) %p
  %b = load volatile <3 x i16>, ptr addrspace(3) %p
  %r = udiv <3 x i16> %a, %b
  store <3 x i16> %r, ptr addrspace(3) %p
  ret void
}

define void @chosen_lane(ptr addrspace(3) %p, i32 %i) {
  %a = load <4 x i8>, ptr addrspace(3) %p
  %r = insertelement <4 x i8> %a, i8 9, i32 %i
  store <4 x i8> %r, ptr addrspace(3) %p
  ret void
}
