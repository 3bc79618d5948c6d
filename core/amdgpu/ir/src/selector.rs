//! The flags that choose the selector. Some IR passes depend on the choice.

use support::Flag;
use support::flags::{Flags, Spec};

pub const GLOBAL_ISEL: Flag<bool> = Flag::switch("global-isel", false, "Selects instructions with GlobalISel.");
pub const ABORT: Flag<&str> = Flag::choice(
    "global-isel-abort",
    &["1", "0", "2"],
    "With 0, a function that GlobalISel fails on goes to the DAG, and is no error. With 2 it also gets a warning.",
);
pub const NEW_BANKS: Flag<bool> = Flag::switch(
    "new-reg-bank-select",
    false,
    "With -global-isel, runs amdgpu-regbankselect and amdgpu-regbanklegalize in place of regbankselect.",
);

pub const FLAGS: &[Spec] = &[GLOBAL_ISEL.spec, ABORT.spec, NEW_BANKS.spec];

pub fn is_global(flags: &Flags) -> bool {
    flags.get(GLOBAL_ISEL)
}

pub fn falls_back(flags: &Flags) -> bool {
    is_global(flags) && flags.get(ABORT) != "1"
}

pub fn may_use_dag(flags: &Flags) -> bool {
    !is_global(flags) || falls_back(flags)
}

pub fn maps_banks(flags: &Flags) -> bool {
    is_global(flags) && !flags.get(NEW_BANKS)
}

pub fn takes_banks_from_uniformity(flags: &Flags) -> bool {
    is_global(flags) && flags.get(NEW_BANKS)
}

/// Only the new way to register banks finds by itself the values that leave a divergent loop. llc asks here whether
/// `-global-isel` is given at all, so `-global-isel=0` counts too.
pub(crate) fn needs_closed_loops(flags: &Flags) -> bool {
    flags.given(GLOBAL_ISEL).is_none() || flags.get(ABORT) != "1" || !flags.get(NEW_BANKS)
}
