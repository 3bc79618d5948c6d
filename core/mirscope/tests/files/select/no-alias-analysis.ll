; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s | FileCheck -check-prefix=O0 %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O2 < %s | FileCheck -check-prefix=O2 %s

; Only with optimisation does alias analysis show that the read need not wait for the transfer.

; O0: global_load_lds_dword
; O0: s_waitcnt vmcnt(0)
; O0-NEXT: ds_read_b32

; O2: global_load_lds_dword
; O2-NOT: vmcnt
; O2: ds_read_b32

define i32 @read_beside_transfer(ptr addrspace(1) %from, ptr addrspace(3) inreg noalias %to, ptr addrspace(3) noalias %other) {
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %from, ptr addrspace(3) %to, i32 4, i32 0, i32 0), !alias.scope !0
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %x = load i32, ptr addrspace(3) %other, !noalias !0
  ret i32 %x
}

!0 = !{!1}
!1 = !{!"transfer", !2}
!2 = !{!"tiles"}
