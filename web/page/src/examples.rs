//! The examples in `public/examples`. Each opens with a comment on what to look at.

macro_rules! examples {
    ($($title:literal: $file:literal,)*) => {
        &[$(($title, include_str!(concat!("../../../public/examples/", $file, ".mir")))),*]
    };
}

/// Titles and texts. The page opens on the first.
pub const ALL: &[(&str, &str)] = examples! {
    "VGPR to SGPR: readfirstlane": "readfirstlane",
    "VGPR to SGPR: move to the VALU": "move-to-valu",
    "CSE: commuted operands": "commute",
    "A waterfall loop": "waterfall",
    "PHIs become copies": "loop",
    "A divergent branch": "divergent-branch",
    "Two-address form": "two-address",
    "Stack slots on three CPUs": "stack-slots",
    "Borrowing the frame register": "frame-register",
    "Waiting for loads": "wait-counts",
    "A matrix hazard": "matrix-hazard",
    "gfx1200's s_wait_alu": "wait-alu",
    "The memory model": "atomics",
    "Folding constants": "fold",
    "Coalescing copies": "coalesce",
    "Dual issue on gfx1200": "dual-issue",
    "16-bit registers on gfx11": "true16",
    "AGPR copies on gfx90a": "agpr-copies",
    "High VGPRs on gfx1250": "high-vgprs",
    "A clause of loads": "clause",
    "A test that fails": "stale-checks",
};
