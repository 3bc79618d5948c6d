; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=nary-reassociate -stop-after=nary-reassociate < %s

declare void @use(...)

define void @arithmetic(i32 %a, i32 %b, i32 %c) {
  %ac = add nsw i32 %a, %c
  %ab = add i32 %a, %b
  %sum = add i32 %ab, %c
  %bc = mul i32 %b, %c
  %ba = mul i32 %a, %b
  %product = mul i32 %c, %ba
  call void (...) @use(i32 %ac, i32 %sum, i32 %bc, i32 %product)
  ret void
}

define void @extremum(i32 %a, i32 %b, i32 %c) {
  %ac = call i32 @llvm.smax.i32(i32 %a, i32 %c)
  %ab = call i32 @llvm.smax.i32(i32 %a, i32 %b)
  %test = icmp sgt i32 %ab, %c
  %all = select i1 %test, i32 %ab, i32 %c
  call void (...) @use(i32 %ac, i32 %all)
  ret void
}

define void @address(ptr addrspace(1) %p, i32 %i, i32 %j) {
  %row = getelementptr [6 x i32], ptr addrspace(1) %p, i32 %i, i32 1
  %wraps = add i32 %i, %j
  %stays = getelementptr [6 x i32], ptr addrspace(1) %p, i32 %wraps, i32 1
  %exact = add nsw i32 %j, %i
  %moves = getelementptr inbounds [6 x i32], ptr addrspace(1) %p, i32 %exact, i32 1
  call void (...) @use(ptr addrspace(1) %row, ptr addrspace(1) %stays, ptr addrspace(1) %moves)
  ret void
}
