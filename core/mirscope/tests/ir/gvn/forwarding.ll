; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
@table = addrspace(4) constant [2 x i32] [i32 11, i32 22]
declare void @use(...)

define void @parts(ptr noalias %p, ptr noalias %q, ptr noalias %r, ptr noalias %s, double %x, i8 %byte) {
  %slot = alloca i32, addrspace(5)
  %fresh = load i32, ptr addrspace(5) %slot
  store double %x, ptr %p
  %p4 = getelementptr i8, ptr %p, i64 4
  %high = load ptr addrspace(3), ptr %p4
  %wide = load i32, ptr %q, !range !{i32 0, i32 999}
  %q1 = getelementptr i8, ptr %q, i64 1
  %narrow = load i8, ptr %q1
  call void @llvm.memset.p0.i32(ptr %r, i8 %byte, i32 8, i1 false)
  %filled = load i24, ptr %r
  call void @llvm.memcpy.p0.p4.i32(ptr %s, ptr addrspace(4) @table, i32 8, i1 false)
  %s4 = getelementptr i8, ptr %s, i64 4
  %copied = load i32, ptr %s4
  call void (...) @use(i32 %fresh, ptr addrspace(3) %high, i32 %wide, i8 %narrow, i24 %filled, i32 %copied)
  ret void
}

define i32 @chosen(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp ult i32 %a, %b
  %least = select i1 %less, ptr %p, ptr %q
  %v = load i32, ptr %least
  ret i32 %v
}

define <2 x i32> @masked(ptr %p, <2 x i1> %mask, <2 x i32> %x) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %x, ptr align 4 %p, <2 x i1> %mask)
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> zeroinitializer)
  ret <2 x i32> %v
}
