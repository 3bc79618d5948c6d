; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1030 -stop-after=amdgpu-lower-kernel-arguments < %s
; The last early-cse walks the dominator tree that loop-simplify has edited, in which %done comes before the loop. So it
; meets the phi of %flag before it learns that the loop is left with true, and the select stays.
define amdgpu_ps void @kept_tree(i32 %v, i32 inreg %s, i1 %enter, ptr addrspace(1) %p) {
entry:
  br i1 %enter, label %loop, label %done
loop:
  %i = phi i32 [ %v, %entry ], [ %next, %loop ]
  %next = mul i32 %i, %s
  %leave = icmp eq i32 %next, 9
  store volatile i32 %next, ptr addrspace(1) %p
  br i1 %leave, label %done, label %loop
done:
  %flag = phi i1 [ undef, %entry ], [ %leave, %loop ]
  %pick = select i1 %flag, i32 %v, i32 5
  store volatile i32 %pick, ptr addrspace(1) %p
  ret void
}
