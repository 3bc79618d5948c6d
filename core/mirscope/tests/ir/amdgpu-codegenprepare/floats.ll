; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=tahiti -denormal-fp-math-f32=preserve-sign -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -amdgpu-codegenprepare-disable-fdiv-expansion -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s

define <3 x float> @quotients(float %x, <3 x float> %y) {
  %tops = insertelement <3 x float> <float 1.0, float -1.0, float poison>, float %x, i32 2
  %a = fdiv <3 x float> <float 1.0, float -1.0, float 3.0>, %y, !fpmath !0
  %b = fdiv arcp <3 x float> %tops, %a, !fpmath !1
  %c = fdiv <3 x float> %a, %b
  ret <3 x float> %c
}

define float @loose_quotient(float %x, float %y) {
  %q = fdiv float %x, %y, !fpmath !1
  ret float %q
}

define float @inverse_root(float %x) {
  %root = call contract float @llvm.sqrt.f32(float %x)
  %q = fdiv contract float -1.0, %root, !fpmath !0
  ret float %q
}

define double @inverse_root_of_doubles(double %x, double nofpclass(zero) %y) {
  %root = call contract double @llvm.sqrt.f64(double %x)
  %q = fdiv contract double 1.0, %root
  %other = call contract double @llvm.sqrt.f64(double %y)
  %r = fdiv contract double -1.0, %other
  %sum = fadd double %q, %r
  ret double %sum
}

define float @roots(float %x, i32 %n) {
  %scaled = call float @llvm.sqrt.f32(float %x), !fpmath !1
  %kept = call float @llvm.sqrt.f32(float %x), !fpmath !0
  %whole = uitofp i32 %n to float
  %direct = call float @llvm.sqrt.f32(float %whole), !fpmath !0
  %sum = call float @llvm.fma.f32(float %scaled, float %kept, float %direct)
  ret float %sum
}

define float @fractions(float %x) {
  %floor = call float @llvm.floor.f32(float %x)
  %rest = fsub float %x, %floor
  %below = call float @llvm.minnum.f32(float %rest, float 0x3FEFFFFFE0000000)
  %nan = fcmp uno float %x, 0.0
  %guarded = select i1 %nan, float %x, float %below
  %plain = call nnan float @llvm.minimum.f32(float %rest, float 0x3FEFFFFFE0000000)
  %sum = fadd float %guarded, %plain
  ret float %sum
}

!0 = !{float 1.0}
!1 = !{float 2.5}
