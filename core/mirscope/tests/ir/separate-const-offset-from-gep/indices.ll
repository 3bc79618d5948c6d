; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=separate-const-offset-from-gep -stop-after=separate-const-offset-from-gep < %s

define void @through_casts(ptr addrspace(1) %p, i32 %i, i32 %j, i64 %w) {
  %s = add nsw i32 %i, 3
  %t = sub nsw i32 %j, %s
  %a = getelementptr i32, ptr addrspace(1) %p, i32 %t
  store i32 0, ptr addrspace(1) %a
  %wraps = add i32 %i, 3
  %b = getelementptr i32, ptr addrspace(1) %p, i32 %wraps
  store i32 0, ptr addrspace(1) %b
  %c = getelementptr inbounds i32, ptr addrspace(1) %p, i32 %wraps
  store i32 0, ptr addrspace(1) %c
  %o = or disjoint i32 %j, 1
  %z = zext i32 %o to i64
  %d = getelementptr inbounds [8 x i32], ptr addrspace(1) %p, i64 2, i64 %z
  store i32 0, ptr addrspace(1) %d
  %far = add i64 %w, 100000
  %e = getelementptr i32, ptr addrspace(1) %p, i64 %far
  store i32 0, ptr addrspace(1) %e
  ret void
}

define void @bases(ptr addrspace(3) %p, i32 %i) {
  %bytes = getelementptr inbounds nuw i8, ptr addrspace(3) %p, i32 16
  %a = getelementptr inbounds nuw i32, ptr addrspace(3) %bytes, i32 %i
  store i32 0, ptr addrspace(3) %a
  %words = getelementptr inbounds i32, ptr addrspace(3) %p, i32 5
  %b = getelementptr inbounds i32, ptr addrspace(3) %words, i32 %i
  store i32 0, ptr addrspace(3) %b
  ret void
}
