; CPU gfx942 -O2 until legalising types

define void @sum(ptr addrspace(3) %p) {
  %a = load i96, ptr addrspace(3) %p
  %b = load volatile i96, ptr addrspace(3) %p
  %r = add i96 %a, %b
  store i96 %r, ptr addrspace(3) %p
  ret void
}

define void @product(ptr addrspace(3) %p) {
  %a = load i128, ptr addrspace(3) %p
  %b = load volatile i128, ptr addrspace(3) %p
  %r = mul i128 %a, %b
  store i128 %r, ptr addrspace(3) %p
  ret void
}

define void @shift(ptr addrspace(3) %p) {
  %a = load i128, ptr addrspace(3) %p
  %b = load volatile i128, ptr addrspace(3) %p
  %r = ashr i128 %a, %b
  store i128 %r, ptr addrspace(3) %p
  ret void
}

define void @least(ptr addrspace(3) %p) {
  %a = load i128, ptr addrspace(3) %p
  %b = load volatile i128, ptr addrspace(3) %p
  %r = call i128 @llvm.smin(i128 %a, i128 %b)
  store i128 %r, ptr addrspace(3) %p
  ret void
}

define void @through_stack(ptr addrspace(3) %p) {
  %a = load i256, ptr addrspace(3) %p
  %b = load volatile i256, ptr addrspace(3) %p
  %r = shl i256 %a, %b
  store i256 %r, ptr addrspace(3) %p
  ret void
}
