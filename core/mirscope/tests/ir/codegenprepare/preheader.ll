; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -disable-preheader-prot < %s

define void @f(i1 %c, i1 %d) {
entry:
  br i1 %c, label %before, label %exit
before:
  br label %loop
loop:
  br i1 %d, label %loop, label %exit
exit:
  ret void
}
