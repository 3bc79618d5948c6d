; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-after=amdgpu-always-inline -stop-before=amdgpu-export-kernel-runtime-handles < %s
declare void @together() convergent
define internal i1 @f(float %x) alwaysinline convergent {
  %entry = call token @llvm.experimental.convergence.entry()
  call void @together() [ "convergencectrl"(token %entry) ]
  %sum = fadd float %x, 1.0
  %1 = call float @llvm.floor.f32(float %sum)
  %abs = call float @llvm.fabs.f32(float %1)
  %less = fcmp olt float %abs, %x
  ret i1 %less
}
define i1 @caller(float %x) strictfp convergent {
  %token = call token @llvm.experimental.convergence.anchor()
  %r = call i1 @f(float %x) strictfp [ "convergencectrl"(token %token) ]
  ret i1 %r
}
