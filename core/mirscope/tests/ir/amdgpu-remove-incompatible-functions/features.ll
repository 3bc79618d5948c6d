; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -stop-after=amdgpu-remove-incompatible-functions < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1030 -start-before=amdgpu-remove-incompatible-functions -stop-after=amdgpu-remove-incompatible-functions < %s
@table = addrspace(1) global [3 x ptr] [ptr @newer, ptr @dot, ptr @narrow]
define void @newer() "target-features"="+gfx10-insts" {
  ret void
}
define void @dot() "target-features"="+dot3-insts" {
  ret void
}
define void @narrow() "target-features"="+wavefrontsize32" {
  ret void
}
define void @wide() "target-cpu"="gfx1250" "target-features"="+wavefrontsize64" {
  ret void
}
define void @generic() "target-cpu"="generic" "target-features"="+dpp" {
  call void @dot()
  ret void
}
