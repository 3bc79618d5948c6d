; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=sink -stop-after=sink < %s
declare void @use(...)

; A load passes only the stores that are known to miss it. A convergent call stays, and nothing enters a loop.
define void @f(i32 %a, ptr %p, i64 %i, i1 %c) {
entry:
  %square = mul i32 %a, %a
  %cube = mul i32 %square, %a
  %lane = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a)
  %cell = getelementptr inbounds i32, ptr %p, i64 %i
  %next = add nsw i64 %i, 1
  %neighbour = getelementptr inbounds i32, ptr %p, i64 %next
  %apart = load i32, ptr %neighbour
  %overlapping = load i32, ptr %p
  %repeated = shl i32 %a, 2
  store i32 0, ptr %cell
  br i1 %c, label %then, label %exit
then:
  call void (...) @use(i32 %cube, i32 %lane, i32 %apart, i32 %overlapping)
  br label %loop
loop:
  call void (...) @use(i32 %repeated)
  br label %loop
exit:
  ret void
}
