; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-ctor-dtor -stop-after=amdgpu-always-inline < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-ctor-dtor -stop-after=amdgpu-always-inline -expand-variadics-override=disable < %s
@pointer = addrspace(1) global ptr @sum
define internal i32 @sum(i32 noundef %n, ...) nounwind {
  %list = alloca ptr, addrspace(5)
  %copy = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  call void @llvm.va_copy.p5(ptr addrspace(5) %copy, ptr addrspace(5) %list)
  call void @llvm.va_end.p5(ptr addrspace(5) %list)
  %r = call i32 (i32, ...) @sum(i32 0)
  ret i32 %r
}
define void @caller(ptr %f, ptr addrspace(5) %s) {
  %a = tail call i32 (i32, ...) @sum(i32 noundef 2, i8 signext 1, double 2.0, ptr addrspace(5) byval({i32, i8}) %s)
  %b = call i32 (i32, ...) @sum(i32 %a, i32 1)
  call void (...) %f(i32 %b)
  ret void
}
declare void @unused(...)
