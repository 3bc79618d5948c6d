; CPU gfx900 -O2 until building
define float @choices(float %x, i32 %n) {
  %less = fcmp olt float %x, 2.0
  %least = select i1 %less, float %x, float 2.0
  %cube = call float @llvm.powi(float %least, i32 -3)
  ret float %cube
}

define <3 x float> @shuffles(<2 x float> %a, <2 x float> %b) {
  %mixed = shufflevector <2 x float> %a, <2 x float> %b, <3 x i32> <i32 3, i32 0, i32 poison>
  ret <3 x float> %mixed
}

define i1 @class_by_bits(bfloat %x) {
  %is = call i1 @llvm.is.fpclass(bfloat %x, i32 273)
  ret i1 %is
}

define float @constrained(float %x, ptr addrspace(8) inreg %buffer) strictfp {
  %y = call float @llvm.amdgcn.raw.ptr.buffer.load(ptr addrspace(8) %buffer, i32 4, i32 0, i32 0) strictfp
  %sum = call float @llvm.experimental.constrained.fadd(float %x, float %y, metadata !"round.tonearest", metadata !"fpexcept.strict") strictfp
  ret float %sum
}

define i32 @atomics(ptr addrspace(3) %place, i32 %n) {
  %room = alloca i32, i32 %n, align 32, addrspace(5)
  %pair = cmpxchg ptr addrspace(3) %place, i32 0, i32 %n acq_rel monotonic
  %old = extractvalue { i32, i1 } %pair, 0
  store volatile i32 %old, ptr addrspace(5) %room
  ret i32 %old
}
