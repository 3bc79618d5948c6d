; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=codegenprepare -stop-after=codegenprepare -profile-guided-section-prefix=0 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -stop-before=amdgpu-isel -disable-cgp < %s

define void @f() cold {
  ret void
}
