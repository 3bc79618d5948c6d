; CPU gfx942 -O2 until building
@text = private addrspace(4) constant [7 x i8] c"kernel\00"

define void @copies(ptr addrspace(1) %to, ptr addrspace(3) %from) {
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) align 4 %to, ptr addrspace(3) align 4 %from, i32 23, i1 false)
  ret void
}

define void @copies_text(ptr addrspace(1) %to) {
  call void @llvm.memcpy.p1.p4.i32(ptr addrspace(1) %to, ptr addrspace(4) @text, i32 7, i1 false)
  ret void
}

define void @moves_and_fills(ptr %to, ptr %from, i8 %byte) {
  call void @llvm.memmove.p0.p0.i32(ptr %to, ptr %from, i32 3, i1 false)
  call void @llvm.memset.p0.i32(ptr %from, i8 %byte, i32 12, i1 true)
  ret void
}
