; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=atomic-expand -stop-after=atomic-expand < %s

define i8 @bytes(ptr addrspace(3) %p, i8 %x) {
  %widened = atomicrmw and ptr addrspace(3) %p, i8 %x monotonic
  %in_place = atomicrmw sub ptr addrspace(3) %p, i8 %widened acq_rel, align 4
  ret i8 %in_place
}

define half @strict(ptr addrspace(3) %p, half %x) strictfp {
  %r = atomicrmw fsub ptr addrspace(3) %p, half %x release, align 4
  ret half %r
}

define { i16, i1 } @narrow_exchange(ptr addrspace(1) %p, i16 %x) {
  %r = cmpxchg ptr addrspace(1) %p, i16 1, i16 %x seq_cst monotonic
  ret { i16, i1 } %r
}

define void @flat_pointers(ptr %p, ptr %x) {
  %r = cmpxchg weak ptr %p, ptr null, ptr %x monotonic monotonic
  ret void
}
