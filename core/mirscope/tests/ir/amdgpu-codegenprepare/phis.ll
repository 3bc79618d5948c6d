; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -amdgpu-codegenprepare-force-break-large-phis -amdgpu-codegenprepare-break-large-phis-threshold=40 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -amdgpu-codegenprepare-break-large-phis=0 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -global-isel=0 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s

define <5 x i8> @built_by_lane(i1 %c, <5 x i8> %v) {
entry:
  br i1 %c, label %then, label %end
then:
  %set = insertelement <5 x i8> zeroinitializer, i8 1, i32 3
  br label %end
end:
  %r = phi <5 x i8> [ %v, %entry ], [ %set, %then ]
  ret <5 x i8> %r
}

define <2 x float> @opaque(i1 %c, <2 x float> %v, <2 x float> %w) {
entry:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %r = phi <2 x float> [ %v, %entry ], [ %w, %then ]
  ret <2 x float> %r
}
