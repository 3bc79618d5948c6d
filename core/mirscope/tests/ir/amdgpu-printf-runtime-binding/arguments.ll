; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-printf-runtime-binding -stop-after=amdgpu-printf-runtime-binding < %s
@format = addrspace(4) constant [39 x i8] c"%d %%d %x:%f %f %s %s %s %v2hhd %g\FF\0A\09\\\00"
@word = addrspace(4) constant [7 x i8] c"a word\00"
@empty = addrspace(4) constant [1 x i8] zeroinitializer
define i32 @f(i8 %a, i16 %b, float %c, ptr %s, <2 x i8> %v, half %h) {
entry:
  %d = fpext float %c to double
  %r = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i8 %a, i16 %b, double %d, double 0.1, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @word, i64 2), ptr addrspace(4) @empty, ptr %s, <2 x i8> %v, half %h)
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @word, i32 1)
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) null)
  call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @word) nobuiltin
  ret i32 %r
}
declare i32 @printf(ptr addrspace(4), ...)
!llvm.printf.fmts = !{!0}
!0 = !{!"1:0:old"}
