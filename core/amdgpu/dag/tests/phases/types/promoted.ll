; CPU gfx900 -O2 until legalising types

define void @saturate(ptr addrspace(3) %p) {
  %a = load i8, ptr addrspace(3) %p
  %b = load volatile i8, ptr addrspace(3) %p
  %r = call i8 @llvm.sadd.sat(i8 %a, i8 %b)
  store i8 %r, ptr addrspace(3) %p
  ret void
}

define void @funnel(ptr addrspace(3) %p) {
  %a = load i24, ptr addrspace(3) %p
  %b = load volatile i24, ptr addrspace(3) %p
  %r = call i24 @llvm.fshr(i24 %a, i24 %b, i24 %b)
  store i24 %r, ptr addrspace(3) %p
  ret void
}

define void @count(ptr addrspace(3) %p) {
  %a = load i48, ptr addrspace(3) %p
  %r = call i48 @llvm.cttz(i48 %a, i1 false)
  store i48 %r, ptr addrspace(3) %p
  ret void
}

define void @lanes(ptr addrspace(3) %p) {
  %a = load <2 x i24>, ptr addrspace(3) %p
  %b = load volatile <2 x i24>, ptr addrspace(3) %p
  %r = ashr <2 x i24> %a, %b
  store <2 x i24> %r, ptr addrspace(3) %p
  ret void
}
