; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -start-before=amdgpu-lower-module-lds -stop-after=amdgpu-lower-module-lds < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-super-align-lds-globals=0 -start-before=amdgpu-lower-module-lds -stop-after=amdgpu-lower-module-lds < %s
@odd = addrspace(3) global [17 x i8] poison, align 1
@spaced = addrspace(3) global i8 poison, align 32
@word = addrspace(3) global [3 x i32] poison
@byte = addrspace(3) global i8 poison
@valued = addrspace(3) global [3 x i8] c"abc"
@unused = addrspace(3) global i32 poison
define amdgpu_kernel void @k(i1 %c, i32 %i, ptr %out) {
entry:
  store i8 0, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @odd, i32 4), !noalias !0
  %any = getelementptr i32, ptr addrspace(3) @word, i32 %i
  store i32 0, ptr addrspace(3) %any, align 1, !alias.scope !0
  call void @llvm.memcpy.p3.p3.i32(ptr addrspace(3) @spaced, ptr addrspace(3) @byte, i32 1, i1 false)
  store <2 x ptr addrspace(3)> <ptr addrspace(3) @byte, ptr addrspace(3) @valued>, ptr %out
  br i1 %c, label %then, label %end
then:
  br label %end
end:
  %p = phi ptr [ addrspacecast (ptr addrspace(3) @byte to ptr), %then ], [ null, %entry ]
  ret void
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
