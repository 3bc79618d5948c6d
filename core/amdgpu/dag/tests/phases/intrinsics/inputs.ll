; CPU gfx1250 -O2 until legalising operations
define i32 @work_group_of_unknown_cluster() {
  %id = call i32 @llvm.amdgcn.workgroup.id.y()
  ret i32 %id
}

define i32 @work_group_of_fixed_cluster() "amdgpu-cluster-dims"="4,1,1" {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  ret i32 %id
}

define i1 @in_scratch(ptr %p) {
  %is = call i1 @llvm.amdgcn.is.private(ptr %p)
  ret i1 %is
}
