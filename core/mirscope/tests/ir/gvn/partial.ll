; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -disable-basic-aa < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O3 -start-before=gvn -stop-after=gvn -enable-load-in-loop-pre=0 < %s
declare void @change() nofree nosync

; The address is made in the predecessor, on an edge that is split.
define i32 @load(ptr %p, i32 %i, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  store i32 7, ptr %p
  br label %join
join:
  %k = phi i32 [ %i, %entry ], [ 0, %then ]
  %at = getelementptr i32, ptr %p, i32 %k
  %v = load i32, ptr %at
  ret i32 %v
}

define void @rare_write(ptr %p) nofree nosync {
entry:
  br label %loop
loop:
  %v = load i1, ptr %p
  br i1 %v, label %rare, label %latch
rare:
  call void @change()
  br label %latch
latch:
  br label %loop
}

define i32 @operation(i32 %a, i32 %b, i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  %early = mul nsw i32 %b, 3
  store i32 %early, ptr %p
  br label %join
join:
  %k = phi i32 [ %a, %entry ], [ %b, %then ]
  %late = mul i32 %k, 3
  ret i32 %late
}
