@table = private addrspace(4) constant [2 x i32] [i32 1, i32 2]

define amdgpu_kernel void @k(ptr addrspace(1) inreg %p) {
  store ptr addrspace(4) @table, ptr addrspace(1) %p
  ret void
}
