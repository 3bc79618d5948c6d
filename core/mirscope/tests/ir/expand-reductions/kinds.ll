; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-reductions -stop-after=expand-reductions < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -disable-expand-reductions < %s

define i16 @integers(<4 x i16> %v, <3 x i16> %odd, <8 x i1> %bits) {
  %top = call i16 @llvm.vector.reduce.umax(<4 x i16> %v)
  %left = call i16 @llvm.vector.reduce.add(<3 x i16> %odd)
  %all = call i1 @llvm.vector.reduce.and(<8 x i1> %bits)
  %r = select i1 %all, i16 %top, i16 %left
  ret i16 %r
}

define float @floats(<2 x float> %v) {
  %left = call float @llvm.vector.reduce.fmin(<2 x float> %v)
  %top = call nnan float @llvm.vector.reduce.fmax(<2 x float> %v)
  %ordered = call float @llvm.vector.reduce.fadd(float %top, <2 x float> %v)
  %r = call reassoc float @llvm.vector.reduce.fmul(float %ordered, <2 x float> %v)
  ret float %r
}
