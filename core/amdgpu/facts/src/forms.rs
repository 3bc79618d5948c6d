//! Other forms of an opcode: its encodings, addressing modes and widths.
//!
//! Each function gives `None` where there is no such form. A form that exists may still be missing on a given CPU,
//! which [`encoded`] tells.

use mir::Opcode;
use mir::facts::blob::{U8Lists, U8s, U16Lists, U16s};

use crate::storage::{Table, blob, table};
use crate::{Cpu, facts};

/// A map holds its first opcode, then for that and each later one the distance to its image, or 0 for none.
fn look_up(map: U16s, opcode: Opcode) -> Option<Opcode> {
    const ITSELF: u16 = 0xc000;
    match map.at(usize::from(opcode.0.checked_sub(map.at(0))?) + 1) {
        0 => None,
        ITSELF => Some(opcode),
        distance => Some(Opcode(opcode.0.wrapping_add(distance))),
    }
}

macro_rules! maps {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(opcode: Opcode) -> Option<Opcode> {
            static MAP: Table<U16s> = table!(blob().column(concat!("map.", stringify!($name))));
            look_up(*MAP, opcode)
        }
    )*};
}

maps! {
    /// From e64 to e32.
    e32,
    /// From e32 to e64.
    e64,
    /// From e32 to SDWA.
    sdwa,
    /// From SDWA to e32.
    without_sdwa,
    /// From e32 to DPP.
    dpp32,
    /// From e64 to its DPP form.
    dpp64,
    /// From `V_SUB` to `V_SUBREV`, and the like.
    reversed,
    /// From `V_SUBREV` to `V_SUB`, and the like.
    unreversed,
    /// From a scalar compare to the one with a 16-bit constant.
    sopk,
    /// From a global access with a vector address to the one with a scalar base.
    global_saddr,
    /// The inverse of [`global_saddr`].
    global_vaddr,
    /// Scratch accesses are named for their address: SS scalar, SV vector, SVS both, ST neither.
    scratch_st_from_ss,
    scratch_sv_from_svs,
    scratch_ss_from_sv,
    scratch_sv_from_ss,
    /// From a buffer access with an offset alone to the one with a 64-bit address.
    addr64,
    /// The opcode itself if it is a buffer access with a 64-bit address.
    if_addr64,
    /// From an MFMA whose accumulator is tied to the one with an early-clobber result.
    mfma_early_clobber,
    /// From an MFMA that accumulates in VGPRs to the one that does in AGPRs.
    mfma_agpr,
    /// From a `V_CMPX` to the one that writes only EXEC.
    cmpx_without_sdst,
    /// From `V_CMP` to `V_CMPX`.
    cmpx,
    wmma_three_address,
    wmma_two_address,
    /// From a `_t16` memory access to the one for the high half of a VGPR.
    d16_high,
    /// From a `_t16` memory access to the one for the low half.
    d16_low,
    /// From a MUBUF or MTBUF access to the one-element access of its family.
    buffer_base,
}

/// The opcode that encodes a pseudo on `cpu`. An opcode that has no encodings at all, be it a real one or a pseudo that
/// is expanded instead, gives itself. `None` means that `cpu` lacks the instruction; only [`cpus_with`] proves that it has it.
pub fn encoded(opcode: Opcode, cpu: Cpu) -> Option<Opcode> {
    // The table swaps "itself" and "none", since most opcodes are their own encoding.
    static MAPS: Table<U16Lists> = table!(blob().lists("map.encoded"));
    look_up(MAPS.at(cpu as usize), opcode).map_or(Some(opcode), |real| (real != opcode).then_some(real))
}

/// The CPUs whose assembler takes `opcode`, in some wave size and with some form of 16-bit operands. There are none if
/// it has no assembly of its own, as a pseudo that is expanded has not.
pub fn cpus_with(opcode: Opcode) -> impl Iterator<Item = Cpu> {
    static CPUS: Table<U8Lists> = table!(blob().lists("op.cpus"));
    CPUS.at(opcode.0.into()).iter().map(|row| Cpu::ALL[usize::from(row)])
}

/// The dwords or components that a MUBUF or MTBUF access moves, or 0.
pub fn buffer_elements(opcode: Opcode) -> u32 {
    static ELEMENTS: Table<U8s> = table!(blob().column("shape.elements"));
    ELEMENTS.at(facts().desc(opcode).shape()).into()
}

/// The access of the family of `base`, a result of [`buffer_base`], that moves `elements`.
pub fn buffer_with_elements(base: Opcode, elements: u32) -> Option<Opcode> {
    static MAPS: Table<U16Lists> = table!(blob().lists("map.buffer_with_elements"));
    look_up(MAPS.at(elements as usize), base)
}

/// The pairs that one CPU can issue together in one encoding.
#[derive(Clone, Copy)]
pub struct DualForms {
    row: usize,
}

impl DualForms {
    /// `is_long` is for VOPD3, which takes e64 halves.
    pub fn of(cpu: Cpu, is_long: bool) -> DualForms {
        DualForms { row: 2 * cpu as usize + usize::from(is_long) }
    }

    fn halves(self) -> U16s {
        static HALVES: Table<U16Lists> = table!(blob().lists("dual.halves"));
        HALVES.at(self.row)
    }

    fn roles(self, opcode: Opcode) -> u8 {
        static ROLES: Table<U8Lists> = table!(blob().lists("dual.roles"));
        self.halves().search(opcode.0).map_or(0, |at| ROLES.at(self.row).at(at))
    }

    pub fn can_be_x(self, opcode: Opcode) -> bool {
        self.roles(opcode) & 1 != 0
    }

    pub fn can_be_y(self, opcode: Opcode) -> bool {
        self.roles(opcode) & 2 != 0
    }

    /// The opcode that does both.
    pub fn pair(self, x: Opcode, y: Opcode) -> Option<Opcode> {
        static PAIRS: Table<U16Lists> = table!(blob().lists("dual.pairs"));
        let halves = self.halves();
        let pair = PAIRS.at(self.row).at(halves.search(x.0)? * halves.len() + halves.search(y.0)?);
        (pair != 0).then_some(Opcode(pair))
    }
}

/// A value of an MTBUF access's `format` operand whose components are all of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFormat {
    pub format: u8,
    pub component_bits: u8,
    pub components: u8,
    pub number_format: u8,
}

pub fn buffer_formats(cpu: Cpu) -> impl Iterator<Item = BufferFormat> {
    static FORMATS: Table<U8Lists> = table!(blob().lists("buffer_formats"));
    let list = FORMATS.at(cpu as usize);
    (0..list.len()).step_by(4).map(move |at| BufferFormat {
        format: list.at(at),
        component_bits: list.at(at + 1),
        components: list.at(at + 2),
        number_format: list.at(at + 3),
    })
}
