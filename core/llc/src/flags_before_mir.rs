//! The flags that only instruction selection and the passes of `opt` read. None of those runs here.

use support::flags::Kind;

pub(crate) const BEFORE_MIR: &[(&str, Kind)] = &[
    ("amdgpu-any-address-space-out-arguments", Kind::Switch),
    ("amdgpu-attributor-enable", Kind::Switch),
    ("amdgpu-early-inline-all", Kind::Switch),
    ("amdgpu-enable-promote-kernel-arguments", Kind::Switch),
    ("amdgpu-global-isel-new-legality", Kind::Switch),
    ("amdgpu-internalize-symbols", Kind::Switch),
    ("amdgpu-mfma-vgpr-form", Kind::Switch),
    ("amdgpu-nsa-threshold", Kind::Count),
    ("amdgpu-scalarize-global-loads", Kind::Switch),
    ("amdgpu-use-divergent-register-indexing", Kind::Switch),
    ("combiner-alias-analysis", Kind::Switch),
    ("combiner-disabled", Kind::Switch),
    ("combiner-global-alias-analysis", Kind::Switch),
    ("combiner-store-merging", Kind::Switch),
    ("combiner-tokenfactor-inline-limit", Kind::Count),
    ("disable-gisel-legality-check", Kind::Switch),
    ("global-isel-abort", Kind::Choice(&["0", "1", "2"])),
    ("new-reg-bank-select", Kind::Switch),
    ("pre-RA-sched", Kind::Choice(&["default", "source", "list-burr", "list-hybrid", "list-ilp", "fast", "linearize"])),
    ("regbankselect-fast", Kind::Switch),
    ("regbankselect-greedy", Kind::Switch),
];
