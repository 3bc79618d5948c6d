; RUN: llc -mtriple=amdgcn-amd-amdhsa -stop-before=pre-isel-intrinsic-lowering < %s
; Only the structs and comdats in use are printed, in the order in which they are met. Numbered ones are counted anew.

%unused = type { i8 }
%inner = type { i16 }
%3 = type { float }
%7 = type { %inner, %3 }
%outer = type { %late, [2 x %inner] }
%late = type <{ i8 }>
%8 = type opaque
%in.attribute = type { i32 }
%in.metadata = type { i64 }
%in.address = type { i8, i8 }

$never = comdat any
$first = comdat largest
$shared = comdat any

@first = addrspace(1) global %outer zeroinitializer, align 8, comdat, code_model "small", partition "p", section ""
@5 = thread_local( localexec ) addrspace(1) global %7 poison
@empty = addrspace(1) constant [0 x i32] []
@table = addrspace(1) constant ptr addrspace(1) getelementptr inbounds inrange(-4, 4) (i8, ptr addrspace(1) @first, i32 0)

declare cc 200 void @convention(ptr addrspace(5) byval(%in.attribute))
declare void @llvm.no.such.thing()

define void @9(ptr %p) comdat($shared) {
  %3 = load i8, ptr getelementptr (%in.address, ptr null, i32 0, i32 1), !note !0, !note !1
  call void asm sideeffect alignstack "", ""()
  ret void
}

define i32 @orders(i1 %c, i32 %x) {
  br i1 %c, label %a, label %b
a:
  br i1 %c, label %join, label %b
b:
  br label %join
join:
  ret i32 %x
  uselistorder label %join, { 1, 0 }
}

uselistorder_bb @orders, %b, { 1, 0 }

!0 = !{}
!1 = !{%in.metadata zeroinitializer}
