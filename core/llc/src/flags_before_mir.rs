//! Flags that nothing here reads.

use support::flags::Kind;

/// Those of the passes of `opt`, which never run, and of a check that only a debug build of llc makes.
pub(crate) const BEFORE_MIR: &[(&str, Kind)] = &[
    ("amdgpu-any-address-space-out-arguments", Kind::Switch),
    ("amdgpu-attributor-enable", Kind::Switch),
    ("amdgpu-early-inline-all", Kind::Switch),
    ("amdgpu-enable-promote-kernel-arguments", Kind::Switch),
    ("amdgpu-internalize-symbols", Kind::Switch),
    ("amdgpu-link-time-closed-world", Kind::Switch),
    ("amdgpu-prelink", Kind::Switch),
    ("amdgpu-simplify-libcall", Kind::Switch),
    ("disable-gisel-legality-check", Kind::Switch),
];

/// They are refused where selection runs.
pub(crate) const UNREAD_BY_SELECTION: &[(&str, Kind)] =
    &[("combiner-disabled", Kind::Switch), ("combiner-tokenfactor-inline-limit", Kind::Count)];
