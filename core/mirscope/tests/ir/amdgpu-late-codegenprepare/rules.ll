; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-late-codegenprepare -stop-after=amdgpu-late-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 -start-before=amdgpu-late-codegenprepare -stop-after=amdgpu-late-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=tahiti -amdgpu-late-codegenprepare-widen-constant-loads=0 -start-before=amdgpu-late-codegenprepare -stop-after=amdgpu-late-codegenprepare < %s

define amdgpu_kernel void @loads(ptr addrspace(4) align 4 %in, ptr addrspace(4) %any, ptr %out) {
  %first = load i8, ptr addrspace(4) %in, align 1
  store volatile i8 %first, ptr %out
  %at = getelementptr i8, ptr addrspace(4) %in, i64 6
  %upper = load half, ptr addrspace(4) %at, align 2
  store volatile half %upper, ptr %out
  %unaligned = load i8, ptr addrspace(4) %any, align 1
  store volatile i8 %unaligned, ptr %out
  ret void
}

define void @across_blocks(ptr %p, i1 %c) {
entry:
  %three = load <3 x i8>, ptr %p
  %five = load <5 x i8>, ptr %p
  %halves = load <2 x i16>, ptr %p
  br i1 %c, label %then, label %end
then:
  store <5 x i8> %five, ptr %p
  store <2 x i16> %halves, ptr %p
  br label %end
end:
  %r = phi <3 x i8> [ %three, %entry ], [ zeroinitializer, %then ]
  store <3 x i8> %r, ptr %p
  ret void
}

define void @argument_stays(ptr %p, <4 x i8> %v, i1 %c) {
entry:
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %r = phi <4 x i8> [ %v, %entry ], [ zeroinitializer, %then ]
  store <4 x i8> %r, ptr %p
  ret void
}
