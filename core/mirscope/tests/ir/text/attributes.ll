; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; Attributes are printed in one order and one spelling, however they were written.

declare void @old_memory(ptr nocapture readonly) argmemonly readonly nounwind
declare void @old_memory_in_group() #0
declare void @kinds() memory(read, inaccessiblemem: none, argmem: readwrite, errnomem: read)
declare void @only_some() memory(target_mem0: write, argmem : read)
declare void @captures(ptr captures(provenance, address), ptr captures(ret: address_is_null), ptr captures(address, address_is_null, ret: address), ptr captures(read_provenance, ret: none))
declare nofpclass(pinf ninf qnan) float @classes(float nofpclass(3), <2 x half> nofpclass(nan inf zero sub norm))
declare range(i8 200, 10) i8 @ranges(<2 x i32> range(i32 -1, 4294967290) noundef, ptr initializes((0,4),(8,12)) align(8) dereferenceable(12))
declare ptr @allocates(i32 allocalign, i64) allocsize(1, 0) allockind("zeroed,alloc") uwtable(async) vscale_range(2) alignstack(8)

define void @aligned_in_group() #1 {
  call void @kinds() "b"="\01" cold "a" #7
  ret void
}

attributes #0 = { inaccessiblemem_or_argmemonly writeonly }
attributes #1 = { cold }
attributes #1 = { "z" uwtable(sync) align=64 alignstack=16 noinline }
