define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  store i32 1, ptr addrspace(1) %p
  fence syncscope("workgroup") release
  fence syncscope("agent") seq_cst
  ret void
}
