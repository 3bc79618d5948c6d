; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=load-store-vectorizer -stop-after=load-store-vectorizer < %s

declare void @may_not_return() memory(none)

; The lowest address moves up, and a mix of types is loaded as integers.
define <2 x float> @mixed(ptr addrspace(1) %p, i64 %i) {
  %row = getelementptr [8 x i32], ptr addrspace(1) %p, i64 %i
  %q = getelementptr i8, ptr addrspace(1) %row, i64 8
  %b = load <2 x float>, ptr addrspace(1) %q, align 4, !invariant.load !0, !nontemporal !1
  %r = getelementptr i8, ptr addrspace(1) %row, i64 4
  %a = load ptr addrspace(3), ptr addrspace(1) %r, align 4, !invariant.load !0
  ret <2 x float> %b
}

define float @twice(ptr %p) {
  %a = load i32, ptr %p
  %b = load float, ptr %p
  ret float %b
}

define void @in_the_way(ptr %p, ptr %other) {
  %q = getelementptr i8, ptr %p, i64 4
  %r = getelementptr i8, ptr %p, i64 8
  %a = load i32, ptr %p
  store i32 0, ptr %other
  %b = load i32, ptr %q
  call void @may_not_return()
  %c = load i32, ptr %r
  ret void
}

define void @narrow_indices(ptr %p, i32 %i) {
  %even = shl i32 %i, 1
  %odd = add i32 %even, 1
  %may_wrap = add i32 %even, 2
  %x = zext i32 %even to i64
  %y = zext i32 %odd to i64
  %z = zext i32 %may_wrap to i64
  %px = getelementptr i32, ptr %p, i64 %x
  %py = getelementptr i32, ptr %p, i64 %y
  %pz = getelementptr i32, ptr %p, i64 %z
  %a = load i32, ptr %px
  %b = load i32, ptr %py
  %c = load i32, ptr %pz
  ret void
}

define void @selects(ptr %p, ptr %q, i1 %c) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %q4 = getelementptr i8, ptr %q, i64 4
  %low = select i1 %c, ptr %p, ptr %q
  %high = select i1 %c, ptr %p4, ptr %q4
  %a = load i32, ptr %low
  %b = load i32, ptr %high
  ret void
}

!0 = !{}
!1 = !{i32 1}
