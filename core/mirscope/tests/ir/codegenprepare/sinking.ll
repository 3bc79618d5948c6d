; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -cgp-optimize-phi-types=0 < %s
declare void @use(...)

define void @beside_users(float %x, i32 %a, ptr addrspace(1) %p, i1 %c) {
entry:
  %minus = fneg float %x
  %shifted = lshr i32 %a, 8
  %address = ptrtoint ptr addrspace(1) %p to i64
  %byte = load i8, ptr addrspace(1) %p
  %word = load i32, ptr addrspace(1) %p
  br i1 %c, label %then, label %exit
then:
  %product = fmul float %minus, %x
  %field = and i32 %shifted, 15
  %extended = sext i8 %byte to i32
  %low = and i32 %word, 65535
  call void (...) @use(float %product, i32 %field, i64 %address, i32 %extended, i32 %low)
  br label %exit
exit:
  ret void
}

define float @phi_types(float %x, ptr %p, i1 %c) {
entry:
  %bits = bitcast float %x to i32
  br i1 %c, label %then, label %join
then:
  %loaded = load i32, ptr %p
  br label %join
join:
  %either = phi i32 [ %bits, %entry ], [ %loaded, %then ]
  %result = bitcast i32 %either to float
  ret float %result
}
