//! The units and widths of the launch settings, by generation.

use amdgpu::Subtarget;
use amdgpu::subtarget::Generation::{Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};

pub(crate) struct Hardware {
    /// Whether a wave asks for its SGPRs. Otherwise it gets them all.
    pub counts_sgprs: bool,
    /// Whether memory results can be told to return in order, and waves to make progress.
    pub has_ordering_modes: bool,
    /// The bytes in which a wave's scratch is handed out.
    pub scratch_block: u32,
    /// The width of the count of those blocks.
    pub scratch_bits: u32,
    /// How many blocks of LDS make one of a pixel shader's.
    pub pixel_lds_blocks: u32,
    /// The width of the count of code lines to fetch at launch, if there is one.
    pub prefetch_bits: Option<u32>,
    /// The bytes of a line of the instruction cache.
    pub code_line: u32,
}

const OLDEST: Hardware = Hardware {
    counts_sgprs: true,
    has_ordering_modes: false,
    scratch_block: 1024,
    scratch_bits: 13,
    pixel_lds_blocks: 1,
    prefetch_bits: None,
    code_line: 64,
};
const GFX10: Hardware = Hardware { counts_sgprs: false, has_ordering_modes: true, ..OLDEST };
const GFX11: Hardware = Hardware {
    scratch_block: 256,
    scratch_bits: 15,
    pixel_lds_blocks: 2,
    prefetch_bits: Some(6),
    code_line: 128,
    ..GFX10
};
const GFX12: Hardware = Hardware { scratch_bits: 18, prefetch_bits: Some(8), ..GFX11 };

impl Hardware {
    pub fn of(st: &Subtarget) -> &'static Hardware {
        match st.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => &OLDEST,
            Gfx10 => &GFX10,
            Gfx11 => &GFX11,
            Gfx12 => &GFX12,
        }
    }
}

/// The bytes in which LDS is counted, and those that PAL is told each such block has.
pub(super) fn lds_block(st: &Subtarget) -> (u32, u32) {
    match st.addressable_lds() {
        ..=32768 => (256, 256),
        65536 => (512, 512),
        163840 => (2048, 1280),
        _ => (2048, 2048),
    }
}
