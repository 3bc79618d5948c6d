source_filename = "round-trip.ll"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"

%pair = type { i8, %inner, <3 x i32> }
%inner = type <{ i16, i64 }>

$shared = comdat any

@text = private unnamed_addr addrspace(4) constant [4 x i8] c"a\22\0A\00", section ".strings", align 4
@0 = internal addrspace(3) global [16 x float] poison, align 16, !absolute_symbol !0
@shared = linkonce_odr protected addrspace(1) externally_initialized global { ptr addrspace(1), half, <2 x i32> } { ptr addrspace(1) getelementptr inbounds (i8, ptr addrspace(1) @outside, i64 4), half 0xH3C00, <2 x i32> splat (i32 -1) }, comdat
@outside = external addrspace(1) global %pair

@other = alias i32, ptr addrspace(1) @shared

; Function Attrs: nounwind
define amdgpu_kernel void @kernel(ptr addrspace(1) noalias align 4 dereferenceable(16) %out, ptr addrspace(4) byref(%pair) %0, i32 %"odd name") #0 !dbg !5 {
  %slot = alloca [4 x i32], align 4, addrspace(5)
  %second = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 2
    #dbg_value(i32 %"odd name", !8, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value), !9)
  switch i32 %"odd name", label %done [
    i32 1, label %loop
  ], !dbg !9

loop:                                             ; preds = %loop, %1
  %i = phi i32 [ 0, %1 ], [ %next, %loop ]
  %2 = load atomic volatile float, ptr addrspace(1) %second syncscope("agent") acquire, align 4, !noalias !10
  %3 = tail call fast float @callee(float inreg %2, double 0x3FB999999999999B)
  %4 = cmpxchg weak ptr addrspace(1) %out, i32 %i, i32 7 acq_rel monotonic, align 4
  %5 = extractvalue { i32, i1 } %4, 0
  %6 = atomicrmw umax ptr addrspace(3) @0, i32 %5 seq_cst, align 4
  %next = add nuw nsw i32 %i, 1
  %more = icmp samesign ult i32 %next, 9
  br i1 %more, label %loop, label %done

done:                                             ; preds = %loop, %1
  call void asm sideeffect "s_nop 0", "~{v0}"()
  ret void
}

declare hidden float @callee(float inreg, double)

attributes #0 = { nounwind "amdgpu-no-queue-ptr" "target-cpu"="gfx942" }

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3, !4}

!0 = !{i32 0, i32 1}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/src")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!5 = distinct !DISubprogram(name: "kernel", scope: !2, file: !2, line: 1, type: !6, spFlags: DISPFlagDefinition, unit: !1)
!6 = !DISubroutineType(types: !7)
!7 = !{null}
!8 = !DILocalVariable(name: "n", arg: 3, scope: !5, file: !2, line: 1)
!9 = !DILocation(line: 2, column: 3, scope: !5)
!10 = !{!11}
!11 = distinct !{!11, !12}
!12 = distinct !{!12}
