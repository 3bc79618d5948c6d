; Modules that llc refuses, with a blank line between them. `ERROR:` marks the line at fault, with a part of the message.

define i32 @f(i32 %a) {
  %x = add i32 %z, 1
  %y = add i32 %b, 1 ; ERROR: use of undefined value '%b'
  ret i32 %y
}

define void @f() {
  br label %gone ; ERROR: use of undefined value '%gone'
}

define void @f(i32 %x) {
  br label %x ; ERROR: is not a basic block
}

define i64 @f() {
  br label %b
a:
  ret i64 %x
b:
  %x = add i32 1, 1 ; ERROR: is used further up as 'i64'
  br label %a
}

define i32 @f(i1 %c) {
  %x = select i1 %c, i32 1
  ret i32 %x ; ERROR: expected ','
}

define void @f() {
  %x = add i32 1, 1
} ; ERROR: expected instruction opcode

define void @f(float %x) {
  %y = fadd nuw float %x, %x ; ERROR: cannot have the flag nuw
  ret void
}

define void @f(<2 x i32> %x) {
  %y = zext <2 x i32> %x to i64 ; ERROR: invalid cast opcode
  ret void
}

define void @f(ptr %p) {
  %y = getelementptr { i8 }, ptr %p, i32 0, i64 0 ; ERROR: invalid operands for getelementptr
  ret void
}

define void @f([2 x i8] %a) {
  %y = extractvalue [2 x i8] %a, 2 ; ERROR: invalid operands for extractvalue
  ret void
}

define void @f(i32 %x) {
a:
  switch i32 %x, label %a [ i32 1, label %a i32 1, label %a ] ; ERROR: duplicate case
}

define void @f(ptr %p) {
  %x = load atomic i32, ptr %p release, align 4 ; ERROR: load cannot be release
  ret void
}

define void @f(ptr %p) {
  store atomic i32 0, ptr %p monotonic ; ERROR: explicit non-zero alignment
  ret void
}

define void @f(ptr %p) {
  %x = atomicrmw fadd ptr %p, i32 1 seq_cst ; ERROR: must be a floating point type
  ret void
}

define void @f(ptr %p) {
  %x = load atomic i24, ptr %p monotonic, align 4 ; ERROR: power-of-two size
  ret void
}

define void @f() {
  %x = call i32 asm "", "=v,=v"() ; ERROR: number of output constraints
  ret void
}

define void @f(ptr %p) {
  call void asm "", "*m"(ptr %p) ; ERROR: elementtype
  ret void
}

define void @f() {
  %x = call float @llvm.fabs.f32(i32 1) ; ERROR: invalid intrinsic signature
  ret void
}

define void @f() {
  call void @llvm.amdgcn.s.barier() ; ERROR: unknown intrinsic
  ret void
}

declare i64 @llvm.amdgcn.workitem.id.x()
define void @f() {
  %x = call i64 @llvm.amdgcn.workitem.id.x() ; ERROR: Intrinsic has incorrect return type!
  ret void
}

declare float @llvm.fabs.f32(float)
define void @f() {
  %x = call i32 @llvm.fabs.f32(i32 1) ; ERROR: Intrinsic called with incompatible signature
  ret void
}

define void @f(i32 %x) {
  call void @llvm.amdgcn.s.sleep(i32 %x) ; ERROR: immarg operand has non-immediate parameter
  ret void
}

define void @f(float %x) {
  %y = call float @llvm.experimental.constrained.sqrt.f32(float %x, metadata !"round.up", metadata !"fpexcept.strict") ; ERROR: invalid rounding mode
  ret void
}

define void @f(ptr addrspace(5) %p) {
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %p) ; ERROR: alloca or poison
  ret void
}

define i32 @f(i1 %c) {
  br i1 %c, label %a, label %b
a:
  %x = add i32 1, 1
  br label %b
b:
  ret i32 %x ; ERROR: does not dominate all uses
}

define void @f() {
  %x = add i32 %x, 1 ; ERROR: Only PHI nodes
  ret void
}

define void @f(i1 %c) {
entry:
  br i1 %c, label %a, label %a
a:
  %x = phi i32 [ 1, %entry ] ; ERROR: one entry for each predecessor
  ret void
}

define void @f(i1 %c) {
entry:
  br i1 %c, label %a, label %a
a:
  %x = phi i32 [ 1, %entry ], [ 2, %entry ] ; ERROR: different incoming values
  ret void
}

define void @f() {
entry:
  br label %entry ; ERROR: must not have predecessors
}

define void @f() {
  %x = alloca i32 ; ERROR: must be in addrspace(5)
  ret void
}

declare amdgpu_kernel i32 @f() ; ERROR: requires void return type

declare amdgpu_ps void @f(ptr addrspace(5) byval(i32)) ; ERROR: disallows byval

declare amdgpu_gfx_whole_wave void @f(i32) ; ERROR: first argument to be i1

define void @f(ptr %g) {
  call amdgpu_kernel void %g() ; ERROR: does not permit calls
  ret void
}

define void @f(ptr %g) {
  musttail call void %g() ; ERROR: mismatched parameter counts
  ret void
}

define amdgpu_cs void @f(ptr %next) {
  call void (ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr %next, i32 -1, i32 0, i32 0, i32 0) ; ERROR: SGPR arguments must have
  unreachable
}

define amdgpu_ps void @f(i32 %x) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %x, i32 0) ; ERROR: only inreg arguments
  ret void
}

define void @f(<4 x i32> %m, <4 x float> %c) {
  %x = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4(<4 x i32> %m, <4 x i32> %m, <4 x float> %c, i32 4, i32 2, i32 0, i32 0, i32 0, i32 0) ; ERROR: invalid vector type for format
  ret void
}

declare void @f(i32 noalias) ; ERROR: applied to incompatible type

declare void @f(i32 zeroext signext) ; ERROR: are incompatible

declare void @f() optnone ; ERROR: requires 'noinline'

declare void @f() "target-features"="xnack" ; ERROR: invalid value for 'target-features'

declare readonly ptr @f() ; ERROR: return values

declare void @f() memory(argmem: read, none) ; ERROR: must be specified first

declare void @f(i8 range(i8 0, 256)) ; ERROR: too large

define void @f(ptr %p) {
  %x = load i32, ptr %p, !range !{i64 0, i64 4} ; ERROR: Range types must match
  ret void
}

define void @f(ptr %p) {
  %x = load i32, ptr %p, !range !{i32 0, i32 4, i32 4, i32 8} ; ERROR: contiguous
  ret void
}

define void @f(ptr %p) {
  %x = load i32, ptr %p, !noalias !{!{!"scope"}} ; ERROR: not a list of alias scopes
  ret void
}

define void @f(ptr %p) {
  %x = load i32, ptr %p, !tbaa !{!1, !2, i64 0} ; ERROR: Did not see access type
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}

define void @f(i32 %x) {
  %y = add i32 %x, 1, !fpmath !{float 1.0} ; ERROR: cannot have !fpmath
  ret void
}

define void @f() convergent {
  %t = call token @llvm.experimental.convergence.entry()
  call void @llvm.amdgcn.s.barrier() ; ERROR: Cannot mix controlled and uncontrolled
  ret void
}

define void @f() {
  %t = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  call void @llvm.amdgcn.s.barrier() [ "convergencectrl"(token %t) ] ; ERROR: only the loop intrinsic
  br label %loop
}

define void @f() {
  %a = call token @llvm.experimental.convergence.anchor()
  %b = call token @llvm.experimental.convergence.anchor()
  call void @llvm.amdgcn.s.barrier() [ "convergencectrl"(token %a) ]
  call void @llvm.amdgcn.s.barrier() [ "convergencectrl"(token %b) ] ; ERROR: not well-nested
  ret void
}

@g = external global i32
@a = alias i32, ptr @g ; ERROR: Alias must point to a definition

@a = alias i8, ptr getelementptr (i8, ptr @b, i32 1)
@b = alias i8, ptr @a ; ERROR: Aliases cannot form a cycle

@g = common global i32 1 ; ERROR: a common global is zero

@llvm.used = appending global [1 x ptr] [ptr null] ; ERROR: named globals

@g = global i32 0, comdat($c) ; ERROR: undefined comdat

%t = type { [1 x %t] } ; ERROR: contains itself

@g = global i32 0
target triple = "amdgcn" ; ERROR: expected top-level entity

!llvm.module.flags = !{!0, !0} ; ERROR: must be unique
!0 = !{i32 1, !"flag", i32 0}

!0 = !DIFile(filename: "a") ; ERROR: missing required field 'directory'

!0 = !DIBasicType(nmae: "a") ; ERROR: unknown field 'nmae'

!0 = !DISubprogram(name: "f") ; ERROR: missing 'distinct'

define void @f(i32 %x) {
  %y = add i32 %x, %x
  ret void
  uselistorder i32 %x, { 2, 1, 0 } ; ERROR: wrong number of indexes
}

define void @f() {
  ret void
  uselistorder label %nowhere, { 1, 0 } ; ERROR: wrong number of indexes
}
