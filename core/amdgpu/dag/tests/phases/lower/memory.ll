; CPU gfx700 -O2 until legalising operations
define void @halves(ptr addrspace(1) %from, ptr addrspace(3) %to) {
  %v = load <6 x i32>, ptr addrspace(1) %from, align 16
  store <6 x i32> %v, ptr addrspace(3) %to, align 8
  ret void
}

define void @padded_then_lane_by_lane(ptr addrspace(4) inreg %from, ptr %to) {
  %v = load <3 x i32>, ptr addrspace(4) %from, align 8
  store <3 x i32> %v, ptr %to, align 4
  ret void
}

define void @booleans(ptr addrspace(1) %from, ptr addrspace(1) %to) {
  %v = load i1, ptr addrspace(1) %from
  %n = xor i1 %v, true
  store i1 %n, ptr addrspace(1) %to
  ret void
}

define void @swap(ptr addrspace(1) %p, i32 %old, i32 %new) {
  %r = cmpxchg ptr addrspace(1) %p, i32 %old, i32 %new monotonic monotonic
  ret void
}

define amdgpu_kernel void @padded_within_the_arguments(ptr addrspace(1) %to, i32 %unused, i32 %a, i32 %b, i32 %c) {
  %p = mul i32 %a, %b
  %r = xor i32 %p, %c
  store i32 %r, ptr addrspace(1) %to
  ret void
}
