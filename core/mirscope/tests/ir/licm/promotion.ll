; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -capture-tracking-max-uses-to-explore=1 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -disable-licm-promotion < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=licm -stop-after=licm -licm-mssa-max-acc-promotion=1 < %s
define void @sum(ptr addrspace(1) %total, ptr addrspace(1) noalias %in) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %i
  %next = load i32, ptr addrspace(1) %at
  %old = load i32, ptr addrspace(1) %total
  %new = add i32 %old, %next
  store i32 %new, ptr addrspace(1) %total
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Another thread could see a store that is added, so only the load of %shared goes. Nobody sees %own.
define i32 @guarded(ptr addrspace(1) %shared) {
entry:
  %own = alloca i32, addrspace(5)
  br label %loop
loop:
  %old = load i32, ptr addrspace(1) %shared
  %more = icmp ult i32 %old, 50
  br i1 %more, label %body, label %exit
body:
  %new = add i32 %old, 3
  store i32 %new, ptr addrspace(1) %shared
  store i32 %old, ptr addrspace(5) %own
  br label %loop
exit:
  %result = load i32, ptr addrspace(5) %own
  ret i32 %result
}
