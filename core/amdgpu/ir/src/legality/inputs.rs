//! What the rules of legality ask of a subtarget. Generated from LLVM (see NOTICE); do not edit.

use super::{Feature, Generation, Input};

pub(super) const INPUTS: &[Input] = &[
    Input::Has(Feature::Has16BitInsts),
    Input::Has(Feature::Bf16CvtInsts),
    Input::Has(Feature::Bf16TransInsts),
    Input::Has(Feature::CvtPkF16F32Inst),
    Input::Has(Feature::Gfx90aInsts),
    Input::Has(Feature::SMemrealtime),
    Input::Has(Feature::Vop3p),
    Input::Has(Feature::Bf16PkInsts),
    Input::Has(Feature::RealTrue16),
    Input::Has(Feature::True16),
    Input::Since(Generation::Gfx9),
    Input::Has(Feature::AddNoCarryInsts),
    Input::Has(Feature::CiInsts),
    Input::Has(Feature::Gfx1250Insts),
    Input::Since(Generation::Gfx12),
    Input::Has(Feature::MadMacF32Insts),
    Input::Since(Generation::Gfx8),
    Input::Since(Generation::Gfx10),
    Input::Has(Feature::VgprAlign2),
    Input::Has(Feature::IeeeMinimumMaximumInsts),
    Input::Has(Feature::Minimum3Maximum3F16),
    Input::Has(Feature::Minimum3Maximum3Pkf16),
    Input::Has(Feature::Minimum3Maximum3F32),
    Input::Has(Feature::IntClampInsts),
    Input::Has(Feature::PackedFp32Ops),
    Input::Has(Feature::SafeSmemPrefetch),
    Input::Has(Feature::VmemPrefInsts),
    Input::Since(Generation::Gfx7),
];
