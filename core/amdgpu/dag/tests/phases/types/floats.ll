; CPU tahiti -O2 until legalising types

define void @as_single(ptr addrspace(3) %p) {
  %a = load half, ptr addrspace(3) %p
  %b = load volatile half, ptr addrspace(3) %p
  %r = fadd nnan half %a, %b
  store half %r, ptr addrspace(3) %p
  ret void
}

define void @as_bits(ptr addrspace(3) %p) {
  %a = load bfloat, ptr addrspace(3) %p
  %b = load volatile bfloat, ptr addrspace(3) %p
  %n = fneg bfloat %a
  %r = fmul bfloat %n, %b
  store bfloat %r, ptr addrspace(3) %p
  ret void
}

define void @sign_only(ptr addrspace(3) %p) {
  %a = load fp128, ptr addrspace(3) %p
  %b = load volatile fp128, ptr addrspace(3) %p
  %r = call fp128 @llvm.copysign(fp128 %a, fp128 %b)
  store fp128 %r, ptr addrspace(3) %p
  ret void
}

define void @root(ptr addrspace(3) %p) {
  %a = load half, ptr addrspace(3) %p
  %r = call half @llvm.sqrt(half %a)
  store half %r, ptr addrspace(3) %p
  ret void
}
