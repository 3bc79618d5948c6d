; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-ir-insts -stop-after=expand-ir-insts < %s

define i128 @from_float(float %x) {
  %r = fptosi float %x to i128
  ret i128 %r
}

define <2 x i128> @from_halves(<2 x half> %x) {
  %r = fptoui <2 x half> %x to <2 x i128>
  ret <2 x i128> %r
}

define double @to_double(i128 %x) {
  %r = sitofp i128 %x to double
  ret double %r
}
