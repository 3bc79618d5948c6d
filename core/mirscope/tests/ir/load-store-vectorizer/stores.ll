; RUN: llc -mtriple=amdgcn-- -mcpu=tahiti -start-before=load-store-vectorizer -stop-after=load-store-vectorizer < %s
; RUN: llc -mtriple=amdgcn-- -mcpu=tahiti -stop-before=amdgpu-isel -amdgpu-load-store-vectorizer=0 < %s

define void @four_dwords_at_most(ptr addrspace(1) %p, <2 x i32> %v, float %f) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 8
  %r = getelementptr i8, ptr addrspace(1) %p, i64 12
  %s = getelementptr i8, ptr addrspace(1) %p, i64 16
  store float %f, ptr addrspace(1) %q
  store <2 x i32> %v, ptr addrspace(1) %p, align 16
  store i32 3, ptr addrspace(1) %r
  store i32 4, ptr addrspace(1) %s
  ret void
}

define void @slot_is_aligned() {
  %slot = alloca [2 x i16], align 2, addrspace(5)
  %q = getelementptr i8, ptr addrspace(5) %slot, i32 2
  store i16 1, ptr addrspace(5) %slot
  store i16 2, ptr addrspace(5) %q
  ret void
}

define void @misaligned(ptr addrspace(3) %p) {
  %q = getelementptr i8, ptr addrspace(3) %p, i32 2
  store i16 1, ptr addrspace(3) %p
  store i16 2, ptr addrspace(3) %q
  ret void
}

define void @overlapping(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  store <2 x i32> zeroinitializer, ptr %p
  store i32 2, ptr %q
  ret void
}
