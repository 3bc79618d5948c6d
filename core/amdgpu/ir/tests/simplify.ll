; Each value goes to @use. simplify.out is this file after `opt -passes=instsimplify -S`.
target triple = "amdgcn"

@table = addrspace(4) constant { i16, [3 x i32], ptr addrspace(1), <2 x half> } { i16 258, [3 x i32] [i32 1, i32 -2, i32 3], ptr addrspace(1) @words, <2 x half> <half 1.0, half 2.0> }
@zeros = addrspace(4) constant [8 x i32] zeroinitializer
@words = addrspace(1) global [8 x i32] poison, align 16

declare void @use(...)

define void @arithmetic(i32 %x, i32 %y) {
  %sum = add i32 %x, %y
  %back = sub i32 %sum, %y
  %product = mul nuw i32 %x, %y
  %factor = udiv i32 %product, %y
  %low = and i32 %x, 7
  %small = urem i32 %low, 9
  %high = shl nuw i32 %y, 3
  %packed = or i32 %high, %low
  %field = lshr i32 %packed, 3
  %not = xor i32 %x, -1
  %all = or i32 %not, %x
  call void (...) @use(i32 %back, i32 %factor, i32 %small, i32 %field, i32 %all)
  ret void
}

define void @conditions(i32 %x, i32 %y, i8 %z) {
  %below = icmp ult i32 %x, 10
  %lower = icmp ult i32 %x, 5
  %both = and i1 %below, %lower
  %wide = zext i8 %z to i32
  %fits = icmp slt i32 %wide, 256
  %same = icmp eq i32 %x, %y
  %either = select i1 %same, i32 %x, i32 %y
  %most = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  %ordered = icmp sge i32 %most, %y
  call void (...) @use(i1 %both, i1 %fits, i32 %either, i1 %ordered)
  br i1 %lower, label %then, label %end
then:
  %known = icmp ne i32 %x, 7
  call void (...) @use(i1 %known)
  br label %end
end:
  ret void
}

define void @floats(float %x, i32 %n) "denormal-fp-math-f32"="preserve-sign" {
  %kept = fadd float %x, 0.0
  %same = fadd float %x, -0.0
  %whole = uitofp i32 %n to float
  %floor = call float @llvm.floor.f32(float %whole)
  %negative = fcmp olt float %whole, 0.0
  %flushed = fmul float 0x3810000000000000, -0.5
  %inverse = call float @llvm.amdgcn.rcp.f32(float %whole)
  %abs = call float @llvm.fabs.f32(float %inverse)
  call void (...) @use(float %kept, float %same, float %floor, i1 %negative, float %flushed, float %abs)
  ret void
}

define void @lanes(<2 x i32> %v, i32 %x) {
  %set = insertelement <2 x i32> %v, i32 %x, i32 1
  %turned = shufflevector <2 x i32> %set, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %lane = extractelement <2 x i32> %turned, i32 0
  %back = shufflevector <2 x i32> %turned, <2 x i32> poison, <2 x i32> <i32 1, i32 0>
  %split = bitcast <2 x i32> <i32 65538, i32 undef> to <4 x half>
  %joined = bitcast <4 x i8> <i8 1, i8 undef, i8 3, i8 4> to float
  call void (...) @use(i32 %lane, <2 x i32> %back, <4 x half> %split, float %joined)
  ret void
}

define void @addresses(ptr addrspace(1) %p, i64 %n) {
  %slot = alloca i32, addrspace(5)
  %other = alloca i32, addrspace(5)
  %apart = icmp eq ptr addrspace(5) %slot, %other
  %next = getelementptr inbounds i32, ptr addrspace(1) %p, i64 3
  %after = icmp ugt ptr addrspace(1) %next, %p
  %start = ptrtoint ptr addrspace(1) %p to i64
  %end = ptrtoint ptr addrspace(1) %next to i64
  %distance = sub i64 %end, %start
  %fixed = getelementptr [8 x i32], ptr addrspace(1) @words, i32 0, i32 2
  %back = getelementptr i16, ptr addrspace(1) %fixed, i64 -1
  %from.null = getelementptr i32, ptr addrspace(3) null, i32 5
  %low = and i64 ptrtoint (ptr addrspace(1) @words to i64), 15
  call void (...) @use(i1 %apart, i1 %after, i64 %distance, ptr addrspace(1) %fixed, ptr addrspace(1) %back, ptr addrspace(3) %from.null, i64 %low)
  %field = load float, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8)
  %across = load i64, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 1)
  %pointer = load i64, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 16)
  %lane = load i16, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 26)
  %beyond = load i8, ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 64)
  %any = getelementptr i32, ptr addrspace(4) @zeros, i64 %n
  %zero = load i32, ptr addrspace(4) %any
  call void (...) @use(float %field, i64 %across, i64 %pointer, i16 %lane, i8 %beyond, i32 %zero)
  ret void
}

define void @intrinsics() {
  %sum = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 100, i8 100)
  %parts = call { <2 x float>, <2 x i32> } @llvm.frexp.v2f32.v2i32(<2 x float> <float 12.0, float 0.0>)
  %root = call double @llvm.sqrt.f64(double 2.0)
  %invalid = call float @llvm.sqrt.f32(float -1.0)
  %power = call float @llvm.powi.f32.i32(float 3.0, i32 -2)
  %capped = call i8 @llvm.fptosi.sat.i8.f32(float 1000.0)
  %total = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> <i32 3, i32 4>)
  call void (...) @use({ i8, i1 } %sum, { <2 x float>, <2 x i32> } %parts, double %root, float %invalid, float %power, i8 %capped, i32 %total)
  %bytes = call i32 @llvm.amdgcn.perm(i32 -2023406815, i32 305419896, i32 218826752)
  %quads = call i64 @llvm.amdgcn.s.wqm.i64(i64 4353)
  %mask = call i32 @llvm.amdgcn.s.quadmask.i32(i32 4353)
  %doubled = call i64 @llvm.amdgcn.s.bitreplicate(i32 -2147483643)
  %fraction = call float @llvm.amdgcn.fract.f32(float -0.25)
  %sine = call float @llvm.amdgcn.sin.f32(float 0.125)
  %face = call float @llvm.amdgcn.cubeid(float 1.0, float -4.0, float 2.0)
  %t = call float @llvm.amdgcn.cubetc(float 1.0, float -4.0, float 2.0)
  %legacy = call float @llvm.amdgcn.fmul.legacy(float 0.0, float 0x7FF0000000000000)
  call void (...) @use(i32 %bytes, i64 %quads, i32 %mask, i64 %doubled, float %fraction, float %sine, float %face, float %t, float %legacy)
  ret void
}

define void @constrained() strictfp {
  %exact = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %inexact = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float 3.0, metadata !"round.dynamic", metadata !"fpexcept.ignore") strictfp
  %down = call float @llvm.experimental.constrained.fdiv.f32(float 1.0, float 3.0, metadata !"round.downward", metadata !"fpexcept.ignore") strictfp
  call void (...) @use(float %exact, float %inexact, float %down) strictfp
  ret void
}
