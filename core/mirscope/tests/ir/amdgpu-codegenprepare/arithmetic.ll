; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -amdgpu-codegenprepare-mul24=0 -amdgpu-codegenprepare-widen-constant-loads -start-before=amdgpu-codegenprepare -stop-after=amdgpu-codegenprepare < %s

define <2 x i64> @short_factors(<2 x i16> %x, i32 %y, ptr %out) {
  %low = and i32 %y, 4095
  %unsigned = mul i32 %low, 1000
  store i32 %unsigned, ptr %out
  %wide = sext <2 x i16> %x to <2 x i64>
  %signed = mul <2 x i64> %wide, %wide
  ret <2 x i64> %signed
}

define i64 @short_sum(i16 %x) {
  %wide = zext i16 %x to i64
  %sum = add i64 %wide, 9
  ret i64 %sum
}

define i32 @into_select(i1 %c) {
  %choice = select i1 %c, i16 5, i16 -8
  %wide = sext i16 %choice to i32
  %q = sdiv i32 1000, %wide
  ret i32 %q
}

define void @casts(i1 %c, ptr addrspace(5) %any, ptr addrspace(3) align 4 %aligned, ptr %out) {
  %slot = alloca i32, addrspace(5)
  %own = addrspacecast ptr addrspace(5) %slot to ptr
  store volatile ptr %own, ptr %out
  %either = select i1 %c, ptr addrspace(5) %slot, ptr addrspace(5) %any
  %unknown = addrspacecast ptr addrspace(5) %either to ptr
  store volatile ptr %unknown, ptr %out
  %even = addrspacecast ptr addrspace(3) %aligned to ptr
  store volatile ptr %even, ptr %out
  ret void
}

define amdgpu_kernel void @narrow_load(ptr addrspace(4) %in, ptr %out) {
  %x = load i8, ptr addrspace(4) %in, align 4, !range !{i8 3, i8 9}
  store i8 %x, ptr %out
  ret void
}

define i32 @lane_in_one_wave() !reqd_work_group_size !{i32 32, i32 1, i32 1} {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  ret i32 %lane
}

define i32 @lane_in_rows() !reqd_work_group_size !{i32 128, i32 2, i32 1} {
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  ret i32 %lane
}
