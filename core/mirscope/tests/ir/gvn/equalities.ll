; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
declare void @use(...)
declare i32 @peek(ptr) memory(read) nounwind willreturn

define void @expressions(i32 %a, i32 %b, ptr %p, i64 %i) {
  %sum = add nsw i32 %a, %b
  %again = add i32 %b, %a
  %less = icmp slt i32 %a, %b
  %greater = icmp sgt i32 %b, %a
  %words = getelementptr inbounds i32, ptr %p, i64 %i
  %bytes = getelementptr [4 x i8], ptr %p, i64 %i
  %first = call i32 @peek(ptr %p)
  %second = call i32 @peek(ptr %p)
  store i32 0, ptr %p
  %third = call i32 @peek(ptr %p)
  call void (...) @use(i32 %again, i1 %greater, ptr %bytes, i32 %second, i32 %third)
  ret void
}

; A zero may have either sign, and an equal pointer may belong to another object.
define void @branches(i32 %a, float %x, ptr %p, ptr %q) {
entry:
  %five = icmp eq i32 %a, 5
  %zero = fcmp oeq float %x, 0.0
  %same = icmp eq ptr %p, %q
  %two = and i1 %five, %zero
  %all = select i1 %two, i1 %same, i1 false
  br i1 %all, label %yes, label %no
yes:
  %other = icmp ne i32 %a, 5
  %address = ptrtoint ptr %q to i64
  call void (...) @use(i32 %a, float %x, ptr %q, i64 %address, i1 %other)
  ret void
no:
  call void @llvm.assume(i1 %five)
  call void (...) @use(i32 %a, i1 %all)
  ret void
}

define i32 @dead(i32 %a) {
entry:
  br i1 true, label %live, label %join
live:
  br label %join
join:
  %v = phi i32 [ 1, %entry ], [ %a, %live ]
  call void @llvm.assume(i1 false)
  ret i32 %v
}
