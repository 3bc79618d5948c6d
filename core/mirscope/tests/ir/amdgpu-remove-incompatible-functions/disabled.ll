; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-printf-runtime-binding < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-printf-runtime-binding -amdgpu-enable-remove-incompatible-functions=0 < %s

define void @dot() "target-features"="+dot3-insts" {
  ret void
}
