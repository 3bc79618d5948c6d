; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=expand-ir-insts -stop-after=expand-ir-insts < %s

define i128 @wide(i128 %x, i128 %y) {
  %shift = sdiv i128 %x, -8
  %r = urem i128 %shift, %y
  ret i128 %r
}

define half @exact(half %x, half %y) {
  %r = frem nsz arcp half %x, %y
  ret half %r
}

define double @approximate(double %x, double %y) {
  %r = frem afn double %x, %y
  ret double %r
}
