; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-ir-insts -stop-after=expand-ir-insts < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-ir-insts -stop-after=expand-ir-insts -expand-div-rem-bits=32 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-ir-insts -stop-after=expand-ir-insts -expand-fp-convert-bits=32 < %s

define i64 @f(float %x, i64 %y) {
  %n = fptoui float %x to i64
  %q = udiv i64 %n, %y
  ret i64 %q
}
