; CPU gfx942 -O0 until building

define i32 @undef_takes_the_easiest_value() {
  %x = load volatile i32, ptr addrspace(3) null
  %ones = or i32 undef, %x
  %most = call i32 @llvm.smax.i32(i32 %x, i32 undef)
  %sum = add i32 %ones, %most
  ret i32 %sum
}

define i32 @arm_alone_is_frozen() {
  %x = load volatile i32, ptr addrspace(3) null
  %small = icmp ult i32 %x, 9
  %chosen = select i1 %small, i32 undef, i32 %x
  ret i32 %chosen
}

define float @neutral_operands() {
  %x = load volatile float, ptr addrspace(3) null
  %same = fmul float 1.0, %x
  %still = fadd float %same, -0.0
  %kept = fadd float %still, 0.0
  ret float %kept
}

define <2 x i32> @unused_operand_goes_last() {
  %x = load volatile <2 x i32>, ptr addrspace(3) null
  %swapped = shufflevector <2 x i32> zeroinitializer, <2 x i32> %x, <2 x i32> <i32 3, i32 2>
  ret <2 x i32> %swapped
}
