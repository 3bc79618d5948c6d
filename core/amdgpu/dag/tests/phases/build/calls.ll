; CPU gfx900 -O2 until building
declare fastcc signext i16 @callee(i1 zeroext, i32 inreg, <3 x half>, ptr addrspace(5) byval([5 x i8])) #0
declare float @next(float) #0

define i16 @plain(i1 %flag, <3 x half> %halves, ptr addrspace(5) %bytes) #0 {
  %result = call fastcc signext i16 @callee(i1 zeroext %flag, i32 inreg 7, <3 x half> %halves, ptr addrspace(5) byval([5 x i8]) %bytes)
  ret i16 %result
}

define float @jumps(float %x) #0 {
  %result = tail call float @next(float %x)
  ret float %result
}

define amdgpu_kernel void @packs_ids() {
  call float @next(float 1.0) "amdgpu-no-dispatch-ptr"
  ret void
}

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-lds-kernel-id"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-cluster-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-z" }
