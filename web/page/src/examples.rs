//! The examples in `public/examples`. Each opens with a comment on what to look at.

macro_rules! examples {
    ($($title:literal: $file:literal,)*) => {
        &[$(($title, include_str!(concat!("../../../public/examples/", $file)))),*]
    };
}

/// Titles and texts. The page opens on the first.
pub const ALL: &[(&str, &str)] = examples! {
    "VGPR to SGPR: readfirstlane": "readfirstlane.mir",
    "VGPR to SGPR: move to the VALU": "move-to-valu.mir",
    "CSE: commuted operands": "commute.mir",
    "A waterfall loop": "waterfall.mir",
    "PHIs become copies": "loop.mir",
    "A divergent branch": "divergent-branch.mir",
    "Two-address form": "two-address.mir",
    "Stack slots on three CPUs": "stack-slots.mir",
    "Borrowing the frame register": "frame-register.mir",
    "Waiting for loads": "wait-counts.mir",
    "A matrix hazard": "matrix-hazard.mir",
    "gfx1200's s_wait_alu": "wait-alu.mir",
    "The memory model": "atomics.mir",
    "Folding constants": "fold.mir",
    "Coalescing copies": "coalesce.mir",
    "Dual issue on gfx1200": "dual-issue.mir",
    "16-bit registers on gfx11": "true16.mir",
    "AGPR copies on gfx90a": "agpr-copies.mir",
    "High VGPRs on gfx1250": "high-vgprs.mir",
    "A clause of loads": "clause.mir",
    "A test that fails": "stale-checks.mir",
    "IR: three operations, one instruction": "shift-add.ll",
    "IR: structuring a branch": "structurize.ll",
    "IR: a private array in registers": "private-array.ll",
    "IR: one atomic for a wave": "wave-atomic.ll",
    "IR: types that no register has": "odd-types.ll",
    "GlobalISel: four steps from IR": "four-steps.ll",
    "GlobalISel: legal types": "legalize.mir",
    "GlobalISel: register banks": "banks.mir",
};
