; CPU gfx803 -O2 until legalising operations
@elsewhere = external addrspace(1) global i32
@near = hidden addrspace(1) global [4 x i32] zeroinitializer
@tile = addrspace(3) global [3 x i32] poison
@rest = external addrspace(3) global [0 x i64]

define amdgpu_kernel void @globals() {
  store volatile i32 1, ptr addrspace(1) @elsewhere
  store volatile i32 1, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @near, i64 8)
  store volatile i32 1, ptr addrspace(3) @tile
  store volatile i32 1, ptr addrspace(3) @rest
  ret void
}

define ptr @to_flat(ptr addrspace(3) %p) {
  %r = addrspacecast ptr addrspace(3) %p to ptr
  ret ptr %r
}

define ptr addrspace(5) @from_flat(ptr %p) {
  %r = addrspacecast ptr %p to ptr addrspace(5)
  ret ptr addrspace(5) %r
}

define ptr @caller() {
  call void @llvm.debugtrap()
  %r = call ptr @llvm.returnaddress(i32 0)
  ret ptr %r
}

define void @abort() {
  call void @llvm.trap()
  unreachable
}
