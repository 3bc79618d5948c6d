//! The subtarget features. Generated from LLVM (see NOTICE); do not edit.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u16)]
pub enum Feature {
    /// `1024-addressable-vgprs`
    Has1024AddressableVgprs,
    /// `16-bit-insts`
    Has16BitInsts,
    /// `45-bit-num-records-buffer-resource`
    Has45BitNumRecordsBufferResource,
    /// `64-bit-literals`
    Has64BitLiterals,
    /// `DumpCode`
    DumpCode,
    /// `a16`
    A16,
    /// `add-min-max-insts`
    AddMinMaxInsts,
    /// `add-no-carry-insts`
    AddNoCarryInsts,
    /// `add-sub-u64-insts`
    AddSubU64Insts,
    /// `addressablelocalmemorysize163840`
    Addressablelocalmemorysize163840,
    /// `addressablelocalmemorysize32768`
    Addressablelocalmemorysize32768,
    /// `addressablelocalmemorysize327680`
    Addressablelocalmemorysize327680,
    /// `addressablelocalmemorysize65536`
    Addressablelocalmemorysize65536,
    /// `agent-scope-fine-grained-remote-memory-atomics`
    AgentScopeFineGrainedRemoteMemoryAtomics,
    /// `allocate1_5xvgprs`
    Allocate1_5xvgprs,
    /// `aperture-regs`
    ApertureRegs,
    /// `architected-flat-scratch`
    ArchitectedFlatScratch,
    /// `architected-sgprs`
    ArchitectedSgprs,
    /// `ashr-pk-insts`
    AshrPkInsts,
    /// `assembler-permissive-wavesize`
    AssemblerPermissiveWavesize,
    /// `atomic-buffer-global-pk-add-f16-insts`
    AtomicBufferGlobalPkAddF16Insts,
    /// `atomic-buffer-global-pk-add-f16-no-rtn-insts`
    AtomicBufferGlobalPkAddF16NoRtnInsts,
    /// `atomic-buffer-pk-add-bf16-inst`
    AtomicBufferPkAddBf16Inst,
    /// `atomic-csub-no-rtn-insts`
    AtomicCsubNoRtnInsts,
    /// `atomic-ds-pk-add-16-insts`
    AtomicDsPkAdd16Insts,
    /// `atomic-fadd-no-rtn-insts`
    AtomicFaddNoRtnInsts,
    /// `atomic-fadd-rtn-insts`
    AtomicFaddRtnInsts,
    /// `atomic-flat-pk-add-16-insts`
    AtomicFlatPkAdd16Insts,
    /// `atomic-fmin-fmax-flat-f32`
    AtomicFminFmaxFlatF32,
    /// `atomic-fmin-fmax-flat-f64`
    AtomicFminFmaxFlatF64,
    /// `atomic-fmin-fmax-global-f32`
    AtomicFminFmaxGlobalF32,
    /// `atomic-fmin-fmax-global-f64`
    AtomicFminFmaxGlobalF64,
    /// `atomic-global-pk-add-bf16-inst`
    AtomicGlobalPkAddBf16Inst,
    /// `auto-waitcnt-before-barrier`
    AutoWaitcntBeforeBarrier,
    /// `back-off-barrier`
    BackOffBarrier,
    /// `bf16-cvt-insts`
    Bf16CvtInsts,
    /// `bf16-pk-insts`
    Bf16PkInsts,
    /// `bf16-trans-insts`
    Bf16TransInsts,
    /// `bf8-cvt-scale-insts`
    Bf8CvtScaleInsts,
    /// `bitop3-insts`
    Bitop3Insts,
    /// `block-vgpr-csr`
    BlockVgprCsr,
    /// `bvh-dual-bvh-8-insts`
    BvhDualBvh8Insts,
    /// `ci-insts`
    CiInsts,
    /// `clusters`
    Clusters,
    /// `cube-insts`
    CubeInsts,
    /// `cumode`
    Cumode,
    /// `cvt-fp8-vop1-bug`
    CvtFp8Vop1Bug,
    /// `cvt-norm-insts`
    CvtNormInsts,
    /// `cvt-pk-f16-f32-inst`
    CvtPkF16F32Inst,
    /// `cvt-pknorm-vop2-insts`
    CvtPknormVop2Insts,
    /// `cvt-pknorm-vop3-insts`
    CvtPknormVop3Insts,
    /// `d16-write-vgpr32`
    D16WriteVgpr32,
    /// `default-component-broadcast`
    DefaultComponentBroadcast,
    /// `default-component-zero`
    DefaultComponentZero,
    /// `dl-insts`
    DlInsts,
    /// `dot1-insts`
    Dot1Insts,
    /// `dot10-insts`
    Dot10Insts,
    /// `dot11-insts`
    Dot11Insts,
    /// `dot12-insts`
    Dot12Insts,
    /// `dot13-insts`
    Dot13Insts,
    /// `dot2-insts`
    Dot2Insts,
    /// `dot3-insts`
    Dot3Insts,
    /// `dot4-insts`
    Dot4Insts,
    /// `dot5-insts`
    Dot5Insts,
    /// `dot6-insts`
    Dot6Insts,
    /// `dot7-insts`
    Dot7Insts,
    /// `dot8-insts`
    Dot8Insts,
    /// `dot9-insts`
    Dot9Insts,
    /// `dpp`
    Dpp,
    /// `dpp-64bit`
    Dpp64bit,
    /// `dpp-src1-sgpr`
    DppSrc1Sgpr,
    /// `dpp8`
    Dpp8,
    /// `ds-src2-insts`
    DsSrc2Insts,
    /// `dumpcode`
    Dumpcode,
    /// `emulated-system-scope-atomics`
    EmulatedSystemScopeAtomics,
    /// `enable-ds128`
    EnableDs128,
    /// `enable-flat-scratch`
    EnableFlatScratch,
    /// `enable-prt-strict-null`
    EnablePrtStrictNull,
    /// `extended-image-insts`
    ExtendedImageInsts,
    /// `f16bf16-to-fp6bf6-cvt-scale-insts`
    F16bf16ToFp6bf6CvtScaleInsts,
    /// `f32-to-f16bf16-cvt-sr-insts`
    F32ToF16bf16CvtSrInsts,
    /// `fast-denormal-f32`
    FastDenormalF32,
    /// `fast-fmaf`
    FastFmaf,
    /// `flat-address-space`
    FlatAddressSpace,
    /// `flat-atomic-fadd-f32-inst`
    FlatAtomicFaddF32Inst,
    /// `flat-buffer-global-fadd-f64-inst`
    FlatBufferGlobalFaddF64Inst,
    /// `flat-for-global`
    FlatForGlobal,
    /// `flat-global-insts`
    FlatGlobalInsts,
    /// `flat-gvs-mode`
    FlatGvsMode,
    /// `flat-inst-offsets`
    FlatInstOffsets,
    /// `flat-scratch-insts`
    FlatScratchInsts,
    /// `flat-segment-offset-bug`
    FlatSegmentOffsetBug,
    /// `fma-mix-bf16-insts`
    FmaMixBf16Insts,
    /// `fma-mix-insts`
    FmaMixInsts,
    /// `fmacf64-inst`
    Fmacf64Inst,
    /// `fmaf`
    Fmaf,
    /// `fp4-cvt-scale-insts`
    Fp4CvtScaleInsts,
    /// `fp64`
    Fp64,
    /// `fp6bf6-cvt-scale-insts`
    Fp6bf6CvtScaleInsts,
    /// `fp8-conversion-insts`
    Fp8ConversionInsts,
    /// `fp8-cvt-scale-insts`
    Fp8CvtScaleInsts,
    /// `fp8-insts`
    Fp8Insts,
    /// `fp8e5m3-insts`
    Fp8e5m3Insts,
    /// `full-rate-64-ops`
    FullRate64Ops,
    /// `g16`
    G16,
    /// `gcn3-encoding`
    Gcn3Encoding,
    /// `gds`
    Gds,
    /// `get-wave-id-inst`
    GetWaveIdInst,
    /// `gfx10`
    Gfx10,
    /// `gfx10-3-insts`
    Gfx10_3Insts,
    /// `gfx10-insts`
    Gfx10Insts,
    /// `gfx10_a-encoding`
    Gfx10AEncoding,
    /// `gfx10_b-encoding`
    Gfx10BEncoding,
    /// `gfx11`
    Gfx11,
    /// `gfx11-insts`
    Gfx11Insts,
    /// `gfx12`
    Gfx12,
    /// `gfx12-insts`
    Gfx12Insts,
    /// `gfx1250-insts`
    Gfx1250Insts,
    /// `gfx7-gfx8-gfx9-insts`
    Gfx7Gfx8Gfx9Insts,
    /// `gfx8-insts`
    Gfx8Insts,
    /// `gfx9`
    Gfx9,
    /// `gfx9-insts`
    Gfx9Insts,
    /// `gfx90a-insts`
    Gfx90aInsts,
    /// `gfx940-insts`
    Gfx940Insts,
    /// `gfx950-insts`
    Gfx950Insts,
    /// `globally-addressable-scratch`
    GloballyAddressableScratch,
    /// `gws`
    Gws,
    /// `half-rate-64-ops`
    HalfRate64Ops,
    /// `ieee-minimum-maximum-insts`
    IeeeMinimumMaximumInsts,
    /// `image-gather4-d16-bug`
    ImageGather4D16Bug,
    /// `image-insts`
    ImageInsts,
    /// `image-store-d16-bug`
    ImageStoreD16Bug,
    /// `inst-fwd-prefetch-bug`
    InstFwdPrefetchBug,
    /// `int-clamp-insts`
    IntClampInsts,
    /// `inv-2pi-inline-imm`
    Inv2piInlineImm,
    /// `kernarg-preload`
    KernargPreload,
    /// `lds-barrier-arrive-atomic`
    LdsBarrierArriveAtomic,
    /// `lds-branch-vmem-war-hazard`
    LdsBranchVmemWarHazard,
    /// `lds-misaligned-bug`
    LdsMisalignedBug,
    /// `ldsbankcount16`
    Ldsbankcount16,
    /// `ldsbankcount32`
    Ldsbankcount32,
    /// `lerp-inst`
    LerpInst,
    /// `load-store-opt`
    LoadStoreOpt,
    /// `lshl-add-u64-inst`
    LshlAddU64Inst,
    /// `mad-intra-fwd-bug`
    MadIntraFwdBug,
    /// `mad-mac-f32-insts`
    MadMacF32Insts,
    /// `mad-mix-insts`
    MadMixInsts,
    /// `mad-u32-inst`
    MadU32Inst,
    /// `mai-insts`
    MaiInsts,
    /// `max-hard-clause-length-32`
    MaxHardClauseLength32,
    /// `max-hard-clause-length-63`
    MaxHardClauseLength63,
    /// `max-private-element-size-16`
    MaxPrivateElementSize16,
    /// `max-private-element-size-4`
    MaxPrivateElementSize4,
    /// `max-private-element-size-8`
    MaxPrivateElementSize8,
    /// `mcast-load-insts`
    McastLoadInsts,
    /// `memory-atomic-fadd-f32-denormal-support`
    MemoryAtomicFaddF32DenormalSupport,
    /// `mfma-inline-literal-bug`
    MfmaInlineLiteralBug,
    /// `mimg-r128`
    MimgR128,
    /// `min3-max3-pkf16`
    Min3Max3Pkf16,
    /// `minimum3-maximum3-f16`
    Minimum3Maximum3F16,
    /// `minimum3-maximum3-f32`
    Minimum3Maximum3F32,
    /// `minimum3-maximum3-pkf16`
    Minimum3Maximum3Pkf16,
    /// `movrel`
    Movrel,
    /// `msaa-load-dst-sel-bug`
    MsaaLoadDstSelBug,
    /// `negative-scratch-offset-bug`
    NegativeScratchOffsetBug,
    /// `negative-unaligned-scratch-offset-bug`
    NegativeUnalignedScratchOffsetBug,
    /// `no-data-dep-hazard`
    NoDataDepHazard,
    /// `no-sdst-cmpx`
    NoSdstCmpx,
    /// `nsa-clause-bug`
    NsaClauseBug,
    /// `nsa-encoding`
    NsaEncoding,
    /// `nsa-to-vmem-bug`
    NsaToVmemBug,
    /// `offset-3f-bug`
    Offset3fBug,
    /// `packed-fp32-ops`
    PackedFp32Ops,
    /// `packed-tid`
    PackedTid,
    /// `partial-nsa-encoding`
    PartialNsaEncoding,
    /// `permlane16-swap`
    Permlane16Swap,
    /// `permlane32-swap`
    Permlane32Swap,
    /// `pk-add-min-max-insts`
    PkAddMinMaxInsts,
    /// `pk-fmac-f16-inst`
    PkFmacF16Inst,
    /// `point-sample-accel`
    PointSampleAccel,
    /// `precise-memory`
    PreciseMemory,
    /// `priv-enabled-trap2-nop-bug`
    PrivEnabledTrap2NopBug,
    /// `prng-inst`
    PrngInst,
    /// `promote-alloca`
    PromoteAlloca,
    /// `pseudo-scalar-trans`
    PseudoScalarTrans,
    /// `qsad-insts`
    QsadInsts,
    /// `r128-a16`
    R128A16,
    /// `real-true16`
    RealTrue16,
    /// `relaxed-buffer-oob-mode`
    RelaxedBufferOobMode,
    /// `required-export-priority`
    RequiredExportPriority,
    /// `requires-cov6`
    RequiresCov6,
    /// `restricted-soffset`
    RestrictedSoffset,
    /// `s-memrealtime`
    SMemrealtime,
    /// `s-memtime-inst`
    SMemtimeInst,
    /// `s-wakeup-barrier-inst`
    SWakeupBarrierInst,
    /// `sad-insts`
    SadInsts,
    /// `safe-cu-prefetch`
    SafeCuPrefetch,
    /// `safe-smem-prefetch`
    SafeSmemPrefetch,
    /// `salu-float`
    SaluFloat,
    /// `scalar-atomics`
    ScalarAtomics,
    /// `scalar-dwordx3-loads`
    ScalarDwordx3Loads,
    /// `scalar-flat-scratch-insts`
    ScalarFlatScratchInsts,
    /// `scalar-stores`
    ScalarStores,
    /// `sdwa`
    Sdwa,
    /// `sdwa-mav`
    SdwaMav,
    /// `sdwa-omod`
    SdwaOmod,
    /// `sdwa-out-mods-vopc`
    SdwaOutModsVopc,
    /// `sdwa-scalar`
    SdwaScalar,
    /// `sdwa-sdst`
    SdwaSdst,
    /// `sea-islands`
    SeaIslands,
    /// `setprio-inc-wg-inst`
    SetprioIncWgInst,
    /// `setreg-vgpr-msb-fixup`
    SetregVgprMsbFixup,
    /// `sgpr-init-bug`
    SgprInitBug,
    /// `shader-cycles-hi-lo-registers`
    ShaderCyclesHiLoRegisters,
    /// `shader-cycles-register`
    ShaderCyclesRegister,
    /// `si-scheduler`
    SiScheduler,
    /// `smem-to-vector-write-hazard`
    SmemToVectorWriteHazard,
    /// `southern-islands`
    SouthernIslands,
    /// `sramecc`
    Sramecc,
    /// `sramecc-support`
    SrameccSupport,
    /// `tanh-insts`
    TanhInsts,
    /// `tensor-cvt-lut-insts`
    TensorCvtLutInsts,
    /// `tgsplit`
    Tgsplit,
    /// `transpose-load-f4f6-insts`
    TransposeLoadF4f6Insts,
    /// `trap-handler`
    TrapHandler,
    /// `trig-reduced-range`
    TrigReducedRange,
    /// `true16`
    True16,
    /// `unaligned-access-mode`
    UnalignedAccessMode,
    /// `unaligned-buffer-access`
    UnalignedBufferAccess,
    /// `unaligned-ds-access`
    UnalignedDsAccess,
    /// `unaligned-scratch-access`
    UnalignedScratchAccess,
    /// `unpacked-d16-vmem`
    UnpackedD16Vmem,
    /// `unsafe-ds-offset-folding`
    UnsafeDsOffsetFolding,
    /// `user-sgpr-init16-bug`
    UserSgprInit16Bug,
    /// `valu-trans-use-hazard`
    ValuTransUseHazard,
    /// `vcmpx-exec-war-hazard`
    VcmpxExecWarHazard,
    /// `vcmpx-permlane-hazard`
    VcmpxPermlaneHazard,
    /// `vgpr-align2`
    VgprAlign2,
    /// `vgpr-index-mode`
    VgprIndexMode,
    /// `vmem-pref-insts`
    VmemPrefInsts,
    /// `vmem-to-lds-load-insts`
    VmemToLdsLoadInsts,
    /// `vmem-to-scalar-write-hazard`
    VmemToScalarWriteHazard,
    /// `vmem-write-vgpr-in-order`
    VmemWriteVgprInOrder,
    /// `volcanic-islands`
    VolcanicIslands,
    /// `vop3-literal`
    Vop3Literal,
    /// `vop3p`
    Vop3p,
    /// `vopd`
    Vopd,
    /// `vscnt`
    Vscnt,
    /// `wait-xcnt`
    WaitXcnt,
    /// `waits-before-system-scope-stores`
    WaitsBeforeSystemScopeStores,
    /// `wavefrontsize16`
    Wavefrontsize16,
    /// `wavefrontsize32`
    Wavefrontsize32,
    /// `wavefrontsize64`
    Wavefrontsize64,
    /// `xf32-insts`
    Xf32Insts,
    /// `xnack`
    Xnack,
    /// `xnack-support`
    XnackSupport,
}

impl Feature {
    pub const COUNT: usize = 256;
}
