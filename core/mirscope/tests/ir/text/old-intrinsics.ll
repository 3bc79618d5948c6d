; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; Old and missing declarations are replaced by new ones, at the end of the module.

%pair = type { i32, i1 }

declare i32 @llvm.ctlz.i32(i32)
declare float @llvm.fabs(float) cold
declare void @llvm.memcpy.p1i8.p3i8.i32(ptr addrspace(1), ptr addrspace(3), i32, i32, i1)
declare void @llvm.memset.p1i8.i64(ptr addrspace(1), i8, i64, i1)
declare void @llvm.lifetime.start.p5i8(i64, ptr addrspace(5))
declare i64 @llvm.objectsize.i64.p0(ptr, i1)
declare %pair @llvm.uadd.with.overflow.i32(i32, i32)
declare i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32>)
declare i32 @llvm.flt.rounds()
declare i32 @llvm.amdgcn.workitem.id.x() readnone
declare i8 @llvm.bswap.i8(i8, i8)

define void @changed_arguments(ptr addrspace(1) %to, ptr addrspace(3) %from, ptr addrspace(5) %not.a.slot, i32 %x) {
  %slot = alloca [4 x i8], addrspace(5)
  %first = getelementptr [4 x i8], ptr addrspace(5) %slot, i32 0, i32 0
  call void @llvm.lifetime.start.p5i8(i64 4, ptr addrspace(5) %first)
  call void @llvm.lifetime.start.p5i8(i64 4, ptr addrspace(5) %not.a.slot)
  call void @llvm.lifetime.end.p5(i64 4, ptr addrspace(5) %slot)
  %zeros = tail call i32 @llvm.ctlz.i32(i32 %x)
  call void @llvm.memcpy.p1i8.p3i8.i32(ptr addrspace(1) noalias %to, ptr addrspace(3) %from, i32 %zeros, i32 4, i1 false) nounwind
  call void @llvm.memset.p1i8.i64(ptr addrspace(1) %to, i8 0, i64 8, i1 false)
  %size = call i64 @llvm.objectsize.i64.p0(ptr null, i1 true)
  ret void
}

define <4 x i32> @masked(ptr %p, <4 x ptr> %ps, <4 x i1> %mask, <4 x i32> %v) {
  %loaded = tail call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, i32 8, <4 x i1> %mask, <4 x i32> %v), !nontemporal !0
  %gathered = call <4 x i32> @llvm.masked.gather.v4i32.v4p0(<4 x ptr> %ps, i32 0, <4 x i1> %mask, <4 x i32> %loaded)
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %gathered, ptr %p, i32 2, <4 x i1> %mask)
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %gathered, <4 x ptr> %ps, i32 1, <4 x i1> %mask)
  %spliced = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %v, <4 x i32> %loaded, i32 -1)
  ret <4 x i32> %spliced
}

define i32 @renamed(float %f, i32 %x, <4 x i32> %v) {
  %a = call float @llvm.fabs(float %f)
  %both = call %pair @llvm.uadd.with.overflow.i32(i32 %x, i32 1)
  %sum = extractvalue %pair %both, 0
  %all = call i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32> %v)
  %scaled = call float @llvm.amdgcn.ldexp.f32(float %a, i32 %all)
  %joined = call i32 @llvm.amdgcn.alignbit(i32 %x, i32 %sum, i32 8)
  %narrow = call i16 @llvm.umax(i16 1, i16 2)
  %wide = call i32 @llvm.umax(i32 %joined, i32 2)
  %lane = call i32 @llvm.amdgcn.readfirstlane(i32 %wide)
  ret i32 %lane
}

define <2 x i16> @atomics(ptr %flat, ptr addrspace(1) %global, ptr addrspace(3) %local, float %f, <2 x i16> %halves) {
  %inc = call i32 @llvm.amdgcn.atomic.inc.i32.p0(ptr %flat, i32 42, i32 2, i32 0, i1 true)
  %dec = call i64 @llvm.amdgcn.atomic.dec.i64.p3(ptr addrspace(3) %local, i64 1, i32 0, i32 0, i1 false)
  %sub = call i32 @llvm.amdgcn.atomic.cond.sub.u32.p1(ptr addrspace(1) %global, i32 %inc)
  %add = call float @llvm.amdgcn.global.atomic.fadd.f32.p1.f32(ptr addrspace(1) %global, float %f)
  %min = call float @llvm.amdgcn.ds.fmin.f32(ptr addrspace(3) %local, float %add, i32 5, i32 0, i1 false)
  %kept = call float @llvm.amdgcn.flat.atomic.fmax.num.f32.p0(ptr %flat, float %min)
  %pair = call <2 x i16> @llvm.amdgcn.ds.fadd.v2bf16(ptr addrspace(3) %local, <2 x i16> %halves)
  ret <2 x i16> %pair
}

define <8 x i32> @gained_a_clamp(<8 x i32> %m) {
  %r = tail call <8 x i32> @llvm.amdgcn.wmma.i32.16x16x64.iu8.v8i32.v8i32(i1 false, <8 x i32> %m, i1 false, <8 x i32> %m, <8 x i32> %m, i1 false, i1 true)
  ret <8 x i32> %r
}

define void @old_metadata(ptr %p) {
  store i32 0, ptr %p, !tbaa !1
  ret void
}

!llvm.module.flags = !{!3, !4}
!0 = !{i32 1}
!1 = !{!"int", !2}
!2 = !{!"root"}
!3 = !{i32 1, !"amdgpu_code_object_version", i32 500}
!4 = !{i32 7, !"PIC Level", i32 2}
