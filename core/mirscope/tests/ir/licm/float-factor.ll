; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-max-num-fp-reassociations=0 < %s

define float @f(float %a, float %b, i1 %c) {
entry:
  br label %loop
loop:
  %x = phi float [ 1.0, %entry ], [ %z, %loop ]
  %y = fmul fast float %x, %a
  %z = fmul fast float %y, %b
  br i1 %c, label %loop, label %exit
exit:
  ret float %z
}
