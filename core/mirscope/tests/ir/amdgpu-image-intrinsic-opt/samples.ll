; RUN: llc -mtriple=amdgcn -mcpu=gfx1150 -start-before=amdgpu-image-intrinsic-opt -stop-after=amdgpu-image-intrinsic-opt < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1150 -stop-before=amdgpu-isel -amdgpu-enable-image-intrinsic-optimizer=0 < %s
define amdgpu_ps float @f(<8 x i32> inreg %r, i32 %s, i32 %t, ptr addrspace(1) %p) {
  %a = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 2, i32 %s, i32 %t, i32 5, <8 x i32> %r, i32 0, i32 0)
  %b = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 2, i32 %s, i32 %t, i32 6, <8 x i32> %r, i32 0, i32 0)
  %other = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 2, i32 %s, i32 %t, i32 0, <8 x i32> %r, i32 0, i32 0)
  store float %a, ptr addrspace(1) %p
  %later = call float @llvm.amdgcn.image.load.2dmsaa.f32.i32(i32 2, i32 %s, i32 %t, i32 1, <8 x i32> %r, i32 0, i32 0)
  %c = call <2 x half> @llvm.amdgcn.image.load.2darraymsaa.v2f16.i32(i32 5, i32 %s, i32 %t, i32 0, i32 0, <8 x i32> %r, i32 0, i32 0)
  %d = call <2 x half> @llvm.amdgcn.image.load.2darraymsaa.v2f16.i32(i32 5, i32 %s, i32 %t, i32 0, i32 1, <8 x i32> %r, i32 0, i32 0)
  %e = call <2 x half> @llvm.amdgcn.image.load.2darraymsaa.v2f16.i32(i32 5, i32 %s, i32 %t, i32 0, i32 2, <8 x i32> %r, i32 0, i32 0)
  %few = call <2 x float> @llvm.amdgcn.image.load.2dmsaa.v2f32.i32(i32 3, i32 %s, i32 %t, i32 0, <8 x i32> %r, i32 0, i32 0)
  %too = call <2 x float> @llvm.amdgcn.image.load.2dmsaa.v2f32.i32(i32 3, i32 %s, i32 %t, i32 1, <8 x i32> %r, i32 0, i32 0)
  ret float %b
}
