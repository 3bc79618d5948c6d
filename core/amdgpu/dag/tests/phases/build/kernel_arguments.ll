; CPU gfx942 -O0 until building
define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %out, i8 inreg %a, i8 inreg signext %b, <3 x i32> inreg %c) {
  store volatile i8 %a, ptr addrspace(1) %out
  store volatile i8 %b, ptr addrspace(1) %out
  store volatile <3 x i32> %c, ptr addrspace(1) %out
  ret void
}

define amdgpu_kernel void @loaded(i8 %a, i1 zeroext %b, i65 %c, ptr addrspace(4) byref(i64) align 16 %d) #0 {
  ret void
}

attributes #0 = { "amdgpu-no-implicitarg-ptr" }
