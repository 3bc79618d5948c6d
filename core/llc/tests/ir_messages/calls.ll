; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -print-after=amdgpu-perf-hint,DummyCGSCCPass < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -print-after=safe-stack,stack-frame-layout -print-changed -filter-print-funcs=ping,leaf,unused < %s

define void @ping(ptr %unknown) {
  call void @leaf()
  call void %unknown()
  call void @pong()
  ret void
}

define void @pong() {
  call void @ping(ptr null)
  ret void
}

define void @leaf() {
  ret void
}

define internal void @unused() {
  ret void
}
