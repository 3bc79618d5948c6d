; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=scalarize-masked-mem-intrin -stop-after=scalarize-masked-mem-intrin < %s

define void @constant_masks(ptr %p, <2 x ptr> %each, <2 x i32> %x) {
  %whole = call <2 x i32> @llvm.masked.load(ptr align 8 %p, <2 x i1> splat (i1 true), <2 x i32> %x)
  %spread = call <2 x i32> @llvm.masked.expandload(ptr align 8 %p, <2 x i1> <i1 false, i1 true>, <2 x i32> %whole)
  call void @llvm.masked.scatter(<2 x i32> %spread, <2 x ptr> align 4 %each, <2 x i1> <i1 true, i1 false>)
  ret void
}

define void @varying_masks(ptr %p, <2 x ptr> %each, <2 x i1> %mask) {
  %v = call <2 x i16> @llvm.masked.gather(<2 x ptr> align 2 %each, <2 x i1> %mask, <2 x i16> poison)
  call void @llvm.masked.compressstore(<2 x i16> %v, ptr align 4 %p, <2 x i1> %mask)
  %same = shufflevector <2 x i1> %mask, <2 x i1> poison, <2 x i32> zeroinitializer
  call void @llvm.masked.store(<2 x i16> %v, ptr align 4 %p, <2 x i1> %same)
  ret void
}

define void @one_lane_runs(ptr %p, <2 x i8> %v, <2 x i1> %mask) "amdgpu-flat-work-group-size"="1,1" {
  call void @llvm.masked.store(<2 x i8> %v, ptr align 2 %p, <2 x i1> %mask)
  ret void
}
