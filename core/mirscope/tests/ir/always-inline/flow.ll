; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
$alone = comdat any
$shared = comdat any
@keeper = addrspace(1) global i32 0, comdat($shared)
declare void @sink(i32)
define internal i32 @pick(i32 %k, i32 %x) alwaysinline {
entry:
  %two = add i32 %k, 1
  switch i32 %two, label %other [ i32 2, label %join
                                  i32 3, label %join
                                  i32 4, label %early ]
early:
  ret i32 %x
other:
  %same = or i32 %x, 0
  tail call void @sink(i32 %same)
  br label %join
join:
  %p = phi i32 [ 7, %entry ], [ 7, %entry ], [ %same, %other ]
  ret i32 %p
}
define linkonce_odr void @never() alwaysinline comdat($alone) {
  call void @sink(i32 0)
  unreachable
}
define linkonce_odr void @kept() alwaysinline comdat($shared) {
  ret void
}
define internal void @recursive() alwaysinline {
  call void @recursive()
  ret void
}
define void @forward(i32 %x) alwaysinline {
  musttail call void @sink(i32 %x)
  ret void
}
declare void @safe() nounwind
define internal i32 @assembly() alwaysinline {
  call void @safe(i32 0)
  %r = callbr i32 asm "", "=v,!i"() to label %on [label %off]
on:
  ret i32 %r
off:
  ret i32 0
}
define i32 @jumps() {
  %r = call i32 @assembly() nounwind
  ret i32 %r
}
define void @tail(i32 %x) {
  musttail call void @forward(i32 %x)
  ret void
}
define i32 @caller(i32 %k) {
entry:
  %a = call i32 @pick(i32 1, i32 %k)
  %b = tail call i32 @pick(i32 %k, i32 %a) nounwind
  %c = call i32 @pick(i32 9, i32 %b)
  call void @recursive()
  call void @forward(i32 %c) noinline
  call void @forward(i32 %c) [ "odd"() ]
  call void @never()
  ret i32 %c
}
