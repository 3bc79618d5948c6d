; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=pre-isel-intrinsic-lowering -stop-after=pre-isel-intrinsic-lowering < %s

@table = global [10 x i32] zeroinitializer

declare ptr @allocate(i32) allocsize(0)

define i32 @branch(i32 %x) {
  %known = call i1 @llvm.is.constant(i32 %x)
  br i1 %known, label %fast, label %slow
fast:
  ret i32 1
slow:
  ret i32 %x
}

define i64 @bounds(i1 %c) {
  %index = select i1 %c, i32 1, i32 4
  %p = getelementptr i32, ptr @table, i32 %index
  %most = call i64 @llvm.objectsize(ptr %p, i1 false, i1 false, i1 false)
  %least = call i64 @llvm.objectsize(ptr %p, i1 true, i1 false, i1 false)
  %both = shl i64 %most, %least
  ret i64 %both
}

define i64 @past_the_end(i1 %c) {
  %far = getelementptr i32, ptr @table, i32 12
  %p = select i1 %c, ptr %far, ptr @table
  %least = call i64 @llvm.objectsize(ptr %p, i1 true, i1 false, i1 false)
  ret i64 %least
}

define i64 @dynamic(i32 %n, i64 %i) {
  %object = call ptr @allocate(i32 %n)
  %p = getelementptr i16, ptr %object, i64 %i
  %size = call i64 @llvm.objectsize(ptr %p, i1 false, i1 false, i1 true)
  ret i64 %size
}

define i32 @predicated(ptr %p, <2 x i32> %x, <2 x i1> %mask, i32 %n) {
  %v = call <2 x i32> @llvm.vp.load(ptr align 8 %p, <2 x i1> %mask, i32 2)
  %sum = call <2 x i32> @llvm.vp.add(<2 x i32> %v, <2 x i32> %x, <2 x i1> %mask, i32 %n)
  %part = call <2 x i32> @llvm.vp.udiv(<2 x i32> %sum, <2 x i32> %x, <2 x i1> %mask, i32 %n)
  %top = call i32 @llvm.vp.reduce.smax(i32 0, <2 x i32> %part, <2 x i1> %mask, i32 2)
  ret i32 %top
}
