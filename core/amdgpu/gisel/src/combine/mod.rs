//! The combiners.

use crate::prelude::*;

pub static BEFORE_LEGALIZER: Pass = Pass {
    name: "amdgpu-prelegalizer-combiner",
    is_legacy_only: true,
    title: "AMDGPUPreLegalizerCombiner",
    sentence: "Simplifies generic operations of any type.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass amdgpu-prelegalizer-combiner"))),
    ..Pass::BASE
};

pub static AFTER_LEGALIZER: Pass = Pass {
    name: "amdgpu-postlegalizer-combiner",
    is_legacy_only: true,
    title: "AMDGPUPostLegalizerCombiner",
    sentence: "Simplifies generic operations, and keeps them legal.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass amdgpu-postlegalizer-combiner"))),
    ..Pass::BASE
};

pub static AFTER_BANKS: Pass = Pass {
    name: "amdgpu-regbank-combiner",
    is_legacy_only: true,
    title: "AMDGPURegBankCombiner",
    sentence: "Finds medians and clamps, now that the banks are known.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass amdgpu-regbank-combiner"))),
    ..Pass::BASE
};
