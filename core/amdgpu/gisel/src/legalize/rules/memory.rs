//! Loads, stores and atomic operations.

use mir::MemOperand;

use super::prelude::*;

pub(super) fn decide(cpu: &Cpu, query: &Query) -> Option<Action> {
    let (t, pointer) = (query.slot(0), query.slot(1).ty);
    let has = |feature| cpu.st.has(feature);
    let has_doubles = has(Feature::Gfx90aInsts) || has(Feature::Gfx1250Insts);
    let is_reachable =
        |space| matches!(space, GLOBAL | LOCAL | REGION) || (space == FLAT && has(Feature::FlatAddressSpace));
    match query.opcode {
        G_LOAD | G_STORE | G_SEXTLOAD | G_ZEXTLOAD => {
            let access = Access::new(cpu.st, query.opcode, t.ty, pointer, query.mem?)?;
            if matches!(query.opcode, G_LOAD | G_STORE) { plain(cpu, t, &access) } else { extending(cpu, t, &access) }
        }
        G_MEMCPY | G_MEMCPY_INLINE | G_MEMMOVE | G_MEMSET | G_ATOMIC_CMPXCHG_WITH_SUCCESS => LOWER,
        G_ATOMIC_CMPXCHG if t.is(&[S32, S64]) => match pointer.address_space? {
            GLOBAL | FLAT => custom(true),
            space => legal(matches!(space, LOCAL | REGION)),
        },
        G_ATOMICRMW_XCHG
        | G_ATOMICRMW_ADD
        | G_ATOMICRMW_SUB
        | G_ATOMICRMW_AND
        | G_ATOMICRMW_OR
        | G_ATOMICRMW_XOR
        | G_ATOMICRMW_MAX
        | G_ATOMICRMW_MIN
        | G_ATOMICRMW_UMAX
        | G_ATOMICRMW_UMIN
        | G_ATOMICRMW_UINC_WRAP
        | G_ATOMICRMW_UDEC_WRAP => legal(t.is(&[S32, S64]) && is_reachable(pointer.address_space?)),
        G_ATOMICRMW_USUB_COND | G_ATOMICRMW_USUB_SAT => legal(t.ty == S32 && is_reachable(pointer.address_space?)),
        G_ATOMICRMW_FADD => {
            let adds_pairs =
                has(Feature::AtomicBufferGlobalPkAddF16Insts) || has(Feature::AtomicBufferGlobalPkAddF16NoRtnInsts);
            legal(match (t.ty, pointer.address_space?) {
                (S32, LOCAL | REGION) => has(Feature::Gfx8Insts),
                (S32, GLOBAL) => has(Feature::AtomicFaddRtnInsts) || has(Feature::AtomicFaddNoRtnInsts) || has_doubles,
                (S32, FLAT) => has(Feature::FlatAtomicFaddF32Inst),
                (S64, LOCAL | GLOBAL | FLAT) => has_doubles,
                (V2S16, LOCAL) => has(Feature::AtomicDsPkAdd16Insts),
                (V2S16, GLOBAL) => adds_pairs || has(Feature::AtomicGlobalPkAddBf16Inst),
                (V2S16, BUFFER_FAT_POINTER) => adds_pairs,
                (V2S16, FLAT) => has(Feature::AtomicFlatPkAdd16Insts),
                _ => false,
            })
        }
        // Where flat memory has them, llc takes them in every address space.
        G_ATOMICRMW_FMIN | G_ATOMICRMW_FMAX => {
            let (in_global, in_flat) = match t.ty {
                S32 => (Feature::AtomicFminFmaxGlobalF32, Feature::AtomicFminFmaxFlatF32),
                S64 => (Feature::AtomicFminFmaxGlobalF64, Feature::AtomicFminFmaxFlatF64),
                _ => return None,
            };
            let space = pointer.address_space?;
            legal(space == LOCAL || has(in_flat) || (matches!(space, GLOBAL | BUFFER_FAT_POINTER) && has(in_global)))
        }
        _ => None,
    }
}

pub(super) fn is_buffer_pointer(ty: Llt) -> bool {
    ty.is_pointer() && matches!(ty.address_space, Some(BUFFER_FAT_POINTER..=BUFFER_STRIDED_POINTER))
}

pub fn holds_resources(ty: Llt) -> bool {
    ty.address_space == Some(BUFFER_RESOURCE)
}

/// The type in which the selector wants a value of this size.
pub fn as_dwords(ty: Llt) -> Llt {
    if ty.bits() <= 32 { ty.to_integer() } else { S32.with_lanes(ty.bits() / 32) }
}

pub struct Access {
    st: Subtarget,
    is_store: bool,
    is_atomic: bool,
    ty: Llt,
    pointer: Llt,
    space: u32,
    /// The type in memory, and its size.
    stored: Llt,
    bits: u32,
    /// In bytes.
    align: u64,
}

impl Access {
    pub fn new(st: Subtarget, opcode: Opcode, ty: Llt, pointer: Llt, mem: MemOperand) -> Option<Access> {
        let (stored, space, is_store) = (mem.ty?, pointer.address_space?, opcode == G_STORE);
        let (bits, align) = (stored.bits(), mem.align());
        Some(Access { st, is_store, is_atomic: mem.is_atomic(), ty, pointer, space, stored, bits, align })
    }

    /// A load from global memory may yet go to the scalar unit.
    fn most_bits(&self) -> u32 {
        match self.space {
            PRIVATE if self.st.has_flat_scratch() => 128,
            PRIVATE => 32,
            LOCAL if self.st.has_three_dword_accesses() && self.st.has(Feature::EnableDs128) => 128,
            LOCAL => 64,
            GLOBAL | CONSTANT | CONSTANT_32_BIT | BUFFER_RESOURCE if !self.is_store => 512,
            GLOBAL | CONSTANT | CONSTANT_32_BIT | BUFFER_RESOURCE => 128,
            _ if self.st.generation() >= Gfx9 || self.is_atomic => 128,
            _ => 32,
        }
    }

    fn is_aligned_to(&self, bits: u32) -> bool {
        self.align.saturating_mul(8) >= bits.into()
    }

    fn speed(&self, bits: u32) -> Option<u32> {
        amdgpu_ir::misaligned_speed(&self.st, bits, self.space, self.align)
    }

    fn has_three_dwords(&self) -> bool {
        self.st.has_three_dword_accesses()
    }

    fn has_instruction(&self) -> bool {
        let has_size =
            matches!(self.bits, 8 | 16 | 32 | 64 | 128 | 256 | 512) || (self.bits == 96 && self.has_three_dwords());
        self.space != CONSTANT_32_BIT
            && (self.bits == self.ty.bits() || (self.ty.bits() == 32 && !self.ty.is_vector()))
            && has_size
            && self.bits <= self.most_bits()
            && (self.is_aligned_to(self.bits) || self.speed(self.bits).is_some())
    }

    /// Common accesses that are legal whatever [`Access::has_instruction`] says.
    fn is_common(&self) -> bool {
        let takes_any = self.st.has(Feature::UnalignedBufferAccess) && self.st.has(Feature::UnalignedAccessMode);
        let is_aligned =
            self.is_aligned_to(self.bits.min(32)) || (takes_any && matches!(self.space, GLOBAL | CONSTANT));
        let is_listed = match (self.space, self.ty.element(), self.ty.lanes()) {
            (GLOBAL | LOCAL | PRIVATE, S32, 1) if matches!(self.bits, 8 | 16) => return is_aligned,
            (GLOBAL | LOCAL | PRIVATE | CONSTANT, S32, 1) | (GLOBAL | LOCAL | PRIVATE, S16, 2) => true,
            (GLOBAL | LOCAL | CONSTANT, S32, 2) | (GLOBAL | LOCAL | CONSTANT, S64, 1) => true,
            (GLOBAL | CONSTANT, S32, 4) | (GLOBAL, S64, 2) => true,
            _ => false,
        };
        is_listed && is_aligned && self.bits == self.ty.bits()
    }

    /// Whether its alignment makes it safe, and fast, to load up to the next power of two.
    pub fn can_read_on(&self) -> bool {
        let rounded = self.bits.next_power_of_two();
        let is_odd = rounded != self.bits && !(self.bits == 96 && self.has_three_dwords());
        let is_plain_load = !self.is_store && !self.is_atomic;
        is_plain_load
            && is_odd
            && self.bits < self.most_bits()
            && self.is_aligned_to(rounded)
            && self.speed(rounded) > Some(0)
    }

    fn is_too_large(&self) -> bool {
        let dwords = self.bits.div_ceil(32);
        (self.ty.is_vector() && self.ty.bits() > self.bits)
            || self.bits > self.most_bits()
            || if dwords == 3 { !self.has_three_dwords() } else { !dwords.is_power_of_two() }
    }

    fn piece_bits(&self) -> u32 {
        match self.most_bits() {
            _ if self.ty.bits() > self.bits => self.bits,
            most if self.bits > most => most,
            _ => self.align.saturating_mul(8).min(1 << 30) as u32,
        }
    }

    fn piece_lanes(&self) -> u32 {
        let (most, lanes, element) = (self.most_bits(), self.ty.lanes(), self.ty.element_bits);
        match self.bits / most {
            _ if self.bits > most && most.is_multiple_of(element) => most / element,
            pieces @ 2.. if lanes.is_multiple_of(pieces) => lanes / pieces,
            _ if self.bits > most || self.ty.bits() > self.bits || self.ty.bits().is_power_of_two() => 1,
            _ => (1 << self.ty.bits().ilog2()) / element,
        }
    }
}

impl Cpu {
    /// The selector knows wide values only as vectors of dwords, or of pairs of them.
    fn has_no_pattern(&self, ty: Llt) -> bool {
        let is_known = ty.bits() <= 64 || holds_resources(ty) || (ty.is_vector() && matches!(ty.element_bits, 32 | 64));
        !self.has_any_type_in_memory && (!is_known || (ty.is_vector() && ty.address_space.is_some()))
    }

    fn has_access(&self, access: &Access) -> bool {
        let ty = access.ty;
        self.fills_registers(ty) && access.has_instruction() && !holds_resources(ty) && !self.has_no_pattern(ty)
    }

    /// Whether a value of type `ty`, which is `stored` in memory, is accessed [`as_dwords`].
    pub(crate) fn wants_dwords(&self, ty: Llt, stored: Llt) -> bool {
        if ty.bits() != stored.bits() {
            return ty.is_vector() && ty.bits() <= 32;
        }
        let has_odd_elements = ty.is_vector() && ty.element_bits != 16 && !ty.element_bits.is_multiple_of(32);
        (self.has_no_pattern(ty) && self.fills_registers(ty))
            || (has_odd_elements
                && (!stored.is_vector() || stored == ty)
                && (ty.bits() <= 32 || self.is_register_size(ty.bits())))
    }
}

fn plain(cpu: &Cpu, t: Slot, access: &Access) -> Option<Action> {
    let (is_vector, bits) = (t.ty.is_vector(), access.bits);
    rule![
        legal(access.is_common() || cpu.has_access(access)),
        when(is_buffer_pointer(access.pointer), Some(Action::Impossible)),
        custom(holds_resources(t.ty) || access.space == CONSTANT_32_BIT),
        when(cpu.wants_dwords(t.ty, access.stored), Some(Action::Bitcast(as_dwords(t.ty)))),
        custom(access.can_read_on()),
        when(
            access.is_too_large(),
            if is_vector { t.split(access.piece_lanes()) } else { t.narrow(access.piece_bits()) }
        ),
        t.at_least(32),
        when(!is_vector && t.bits() > bits.max(32) && bits.is_power_of_two(), t.narrow(bits)),
        t.power_of_two(0),
        when(is_vector && t.bits() < 32, t.pad(32_u32.div_ceil(t.ty.element_bits))),
        LOWER,
    ]
}

fn extending(cpu: &Cpu, t: Slot, access: &Access) -> Option<Action> {
    let is_reachable = matches!(access.space, GLOBAL | LOCAL | PRIVATE | CONSTANT)
        || (access.space == FLAT && cpu.st.has(Feature::FlatAddressSpace));
    let is_common = t.ty == S32 && matches!(access.bits, 8 | 16) && access.is_aligned_to(access.bits) && is_reachable;
    rule![legal(is_common || cpu.has_access(access)), custom(access.space == CONSTANT_32_BIT), t.within(32, 32), LOWER]
}
