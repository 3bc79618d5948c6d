; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=slsr -stop-after=slsr < %s

declare void @use(...)

define void @index(i32 %b, i32 %s) {
  %p0 = mul i32 %b, %s
  %b1 = add i32 %b, 1
  %p1 = mul i32 %b1, %s
  %b3 = add i32 %b, -3
  %p3 = mul i32 %b3, %s
  call void (...) @use(i32 %p0, i32 %p1, i32 %p3)
  ret void
}

define void @base_and_stride(i32 %b, i32 %s, i32 %t) {
  %s5 = mul i32 %s, 5
  %first = add i32 %b, %s5
  %b2 = add i32 %b, 2
  %other_base = add i32 %b2, %s5
  %u = add i32 %s, %t
  %u5 = mul i32 %u, 5
  %other_stride = add i32 %b, %u5
  call void (...) @use(i32 %first, i32 %other_base, i32 %other_stride)
  ret void
}

define void @shortcut(ptr addrspace(1) %p, i64 %i, i1 %c) {
  %a0 = getelementptr i32, ptr addrspace(1) %p, i64 %i
  %i1 = add i64 %i, 1
  %a1 = getelementptr i32, ptr addrspace(1) %p, i64 %i1
  call void (...) @use(ptr addrspace(1) %a0, ptr addrspace(1) %a1)
  br i1 %c, label %then, label %end
then:
  %i2 = add i64 %i, 2
  %a2 = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i2
  call void (...) @use(ptr addrspace(1) %a2)
  br label %end
end:
  ret void
}
