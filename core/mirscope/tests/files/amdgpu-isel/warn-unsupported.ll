; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -o /dev/null %s 2>&1 | FileCheck --implicit-check-not=warning %s

; Without HSA there is no trap handler, and LDS that no kernel reaches has no address.

; CHECK: warning: <unknown>:0:0: in function pause void (i32): debugtrap handler not supported
; CHECK: warning: <unknown>:0:0: in function orphan void (): local memory global used by non-kernel function

@counter = internal addrspace(3) global i32 poison

define void @pause(i32 %unused) {
  call void @llvm.debugtrap()
  ret void
}

define void @orphan() {
  store volatile i32 1, ptr addrspace(3) @counter
  ret void
}
