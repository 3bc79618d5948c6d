//! The intrinsics for buffers become opcodes that all take a resource, an index and three offsets.

use amdgpu_dag::shared::{BufferWork, Format, buffer_work};

use super::Cpu;
use super::memory::{load_resources, resources_as_dwords};
use super::prelude::*;
use super::rules::memory::{as_dwords, holds_resources};

/// `None` for an intrinsic that is not one of them.
pub(super) fn lower(cpu: &Cpu, m: Site, name: &str) -> Option<Option<Done>> {
    let (has_index, work) = buffer_work(name.strip_prefix("llvm.amdgcn.")?)?;
    let access = Access { cpu, m, has_index };
    Some(match work {
        BufferWork::Load(format) => access.load(format),
        BufferWork::Store(format) => access.store(format),
        BufferWork::ToLds => return None,
        BufferWork::Atomic(name) => access.atomic(atomic_opcode(name)?),
    })
}

/// Packs the fields of a resource. A count of 45 bits starts in the low half, above an address of 57.
pub(super) fn make_resource(m: Site) -> Reg {
    let [result, _, address, stride, count, flags] = m.regs();
    m.step();
    let stride = m.anyext(S32, stride);
    if !st(m).has(Feature::Has45BitNumRecordsBufferResource) {
        let (count, [low, high]) = (m.trunc(S32, count), m.halves(address));
        return m.join(result, &[low, m.or(m.and(high, 0xffff), m.shl(stride, 16)), count, flags]);
    }
    let zero = m.int(S32, 0);
    let low = m.or(m.copy(S64, m.ptrtoint(S64, address)), m.shl(count, m.int(S32, 57)));
    let rest = m.lshr(count, m.int(S32, 7));
    let [stride, flags] = [(stride, 12), (flags, 28)].map(|(field, shift)| m.join(S64, &[zero, m.shl(field, shift)]));
    m.join(result, &[low, m.or(m.or(rest, stride), flags)])
}

/// A vector of halves in the dwords that a store with a format takes.
pub(super) fn halves_to_store(m: Site, value: Reg, is_for_image: bool) -> Reg {
    let (lanes, wide) = (m.ty(value).lanes(), m.ty(value).with_bits(32));
    if st(m).has(Feature::UnpackedD16Vmem) {
        let dwords: Vec<Reg> = m.split(S16, value).into_iter().map(|half| m.anyext(S32, half)).collect();
        return m.join(wide, &dwords);
    }
    // There the instruction reads as many registers as if the halves were not packed.
    let reads_too_many = is_for_image && st(m).has(Feature::ImageStoreD16Bug);
    match lanes {
        2 if reads_too_many => m.pad(wide, m.bitcast(S32, value)),
        3 if reads_too_many => m.bitcast(wide, m.pad(S16.with_lanes(6), value)),
        4 if reads_too_many => m.pad(wide, m.bitcast(V2S32, value)),
        3 => m.pad(Llt::V4S16, value),
        _ => value,
    }
}

fn atomic_opcode(operation: &str) -> Option<Opcode> {
    Some(match operation {
        "swap" => G_AMDGPU_BUFFER_ATOMIC_SWAP,
        "cmpswap" => G_AMDGPU_BUFFER_ATOMIC_CMPSWAP,
        "add" => G_AMDGPU_BUFFER_ATOMIC_ADD,
        "sub" => G_AMDGPU_BUFFER_ATOMIC_SUB,
        "sub.clamp.u32" => G_AMDGPU_BUFFER_ATOMIC_SUB_CLAMP_U32,
        "cond.sub.u32" => G_AMDGPU_BUFFER_ATOMIC_COND_SUB_U32,
        "inc" => G_AMDGPU_BUFFER_ATOMIC_INC,
        "dec" => G_AMDGPU_BUFFER_ATOMIC_DEC,
        "smin" => G_AMDGPU_BUFFER_ATOMIC_SMIN,
        "smax" => G_AMDGPU_BUFFER_ATOMIC_SMAX,
        "umin" => G_AMDGPU_BUFFER_ATOMIC_UMIN,
        "umax" => G_AMDGPU_BUFFER_ATOMIC_UMAX,
        "and" => G_AMDGPU_BUFFER_ATOMIC_AND,
        "or" => G_AMDGPU_BUFFER_ATOMIC_OR,
        "xor" => G_AMDGPU_BUFFER_ATOMIC_XOR,
        "fadd" => G_AMDGPU_BUFFER_ATOMIC_FADD,
        "fmin" => G_AMDGPU_BUFFER_ATOMIC_FMIN,
        "fmax" => G_AMDGPU_BUFFER_ATOMIC_FMAX,
        _ => return None,
    })
}

struct Access<'a, 'f> {
    cpu: &'a Cpu,
    m: Site<'a, 'f>,
    has_index: bool,
}

/// The resource and the index, and the place of the operands that follow them.
struct Start(Reg, Reg, usize);

impl Access<'_, '_> {
    /// The resource follows `values` inputs.
    fn has_shape(&self, results: usize, values: usize) -> bool {
        self.m.has_shape(results, values + 3 + usize::from(self.has_index)) && self.m.mem(0).is_some()
    }

    fn start(&self, place: usize) -> Start {
        let m = self.m;
        let resource =
            if holds_resources(m.ty(m.reg(place))) { resources_as_dwords(m, m.reg(place)) } else { m.reg(place) };
        match self.has_index {
            true => Start(resource, m.reg(place + 1), place + 2),
            false => Start(resource, m.int(S32, 0), place + 1),
        }
    }

    /// All operands from the resource on.
    fn address(&self, Start(resource, index, place): Start) -> Vec<Operand> {
        let m = self.m;
        let (offset, immediate) = self.split_offset(m.reg(place));
        let mut operands = [resource, index, offset, m.reg(place + 1)].map(Operand::from).to_vec();
        operands.push(Operand::Imm(immediate.into()));
        // The format and the cache policy lose their signs.
        let unsigned = |control: Operand| control.as_imm().map_or(control, |bits| Operand::Imm((bits as u32).into()));
        operands.extend((place + 2..m.num_operands()).map(|index| unsigned(m.operand(index))));
        operands.push(Operand::Imm(-i64::from(self.has_index)));
        operands
    }

    /// What is left in the register is a round number, which neighbouring accesses can share. It must not be negative.
    fn split_offset(&self, offset: Reg) -> (Reg, u32) {
        let m = self.m;
        let (base, constant) = self.base_and_constant(offset).unwrap_or((Some(offset), 0));
        let base = base.map(|base| if m.ty(base).is_pointer() { m.ptrtoint(m.ty(offset), base) } else { base });
        let immediate = if (constant as i32) < 0 { 0 } else { constant & self.cpu.st.max_buffer_offset() };
        let rest = match (base, constant - immediate) {
            (Some(base), 0) => base,
            (Some(base), rest) => m.add(base, rest),
            (None, rest) => m.int(S32, rest),
        };
        (rest, immediate)
    }

    fn base_and_constant(&self, offset: Reg) -> Option<(Option<Reg>, u32)> {
        let (m, def) = (self.m, self.m.source(offset)?);
        let number = |reg: Reg| m.plain_int(reg)?.to_i64().map(|number| number as u32);
        let behind = |reg: Reg, opcode: Opcode| m.read(|func| func.argument_of(reg, opcode));
        // GFX1250 adds the parts in more than 32 bits.
        let may_wrap = !self.cpu.st.has(Feature::Gfx1250Insts);
        match def.opcode() {
            G_CONSTANT => Some((None, number(def.reg(0))?)),
            G_ADD if may_wrap || def.has(InstFlags::NO_UNSIGNED_WRAP) => {
                Some((Some(def.reg(1)), number(behind(def.reg(2), COPY).unwrap_or(def.reg(2)))?))
            }
            G_PTRTOINT => {
                let sum = m.def(def.reg(1)).filter(|sum| sum.opcode() == G_PTR_ADD)?;
                Some((Some(behind(sum.reg(1), G_INTTOPTR).unwrap_or(m.def(sum.reg(1))?.reg(0))), number(sum.reg(2))?))
            }
            _ => None,
        }
    }

    fn atomic(&self, opcode: Opcode) -> Option<Done> {
        let place = if opcode == G_AMDGPU_BUFFER_ATOMIC_CMPSWAP { 4 } else { 3 };
        if !self.has_shape(1, place - 2) {
            return Some(Malformed);
        }
        let (m, mem) = (self.m, self.m.mem(0)?);
        let address = self.address(self.start(place));
        m.emit(build(opcode).def(m.reg(0)).ops((2..place).map(|index| m.reg(index).into())).ops(address).mem(mem));
        Some(Replaced)
    }

    fn store(&self, format: Format) -> Option<Done> {
        if !self.has_shape(0, 1) {
            return Some(Malformed);
        }
        let (m, mem) = (self.m, self.m.mem(0)?);
        let has_halves = m.ty(m.reg(1)).element_bits == 16;
        let opcode = match (format, mem.size()?) {
            (Format::OfInstruction, _) if has_halves => G_AMDGPU_TBUFFER_STORE_FORMAT_D16,
            (Format::OfInstruction, _) => G_AMDGPU_TBUFFER_STORE_FORMAT,
            (Format::OfDescriptor, _) if has_halves => G_AMDGPU_BUFFER_STORE_FORMAT_D16,
            (Format::OfDescriptor, _) => G_AMDGPU_BUFFER_STORE_FORMAT,
            (Format::None, 1) => G_AMDGPU_BUFFER_STORE_BYTE,
            (Format::None, 2) => G_AMDGPU_BUFFER_STORE_SHORT,
            (Format::None, _) => G_AMDGPU_BUFFER_STORE,
        };
        let value = self.in_dwords(m.reg(1), mem.ty?, format);
        m.emit(build(opcode).reg(value).ops(self.address(self.start(2))).mem(mem));
        Some(Replaced)
    }

    fn in_dwords(&self, mut value: Reg, stored: Llt, format: Format) -> Reg {
        let m = self.m;
        if holds_resources(m.ty(value)) {
            return resources_as_dwords(m, value);
        }
        if self.cpu.wants_dwords(m.ty(value), stored) {
            value = m.bitcast(as_dwords(m.ty(value)), value);
        }
        let ty = m.ty(value);
        let has_halves = format != Format::None && ty.element() == S16;
        match ty.lanes() {
            1 if ty.is_scalar() && matches!(ty.bits(), 8 | 16) => m.anyext(S32, value),
            2..=4 if has_halves => halves_to_store(m, value, false),
            _ => value,
        }
    }

    fn load(&self, format: Format) -> Option<Done> {
        if !self.has_shape(1, 0) && !self.has_shape(2, 0) {
            return Some(Malformed);
        }
        let (m, mem) = (self.m, self.m.mem(0)?);
        let (stored, status) = (mem.ty?, m.results().get(1).copied());
        let start = self.start(m.results().len() + 1);
        if holds_resources(m.ty(m.reg(0))) {
            load_resources(m);
            m.move_to(m.inst);
        }
        if self.cpu.wants_dwords(m.ty(m.reg(0)), stored) {
            m.cast_result(0, G_BITCAST, as_dwords(m.ty(m.reg(0))));
            m.move_to(m.inst);
        }
        let (result, ty, address) = (m.reg(0), m.ty(m.reg(0)), self.address(start));
        let has_halves = format != Format::None && ty.element_bits == 16;
        let [plain, with_status] = match (format, stored.bits()) {
            (Format::OfInstruction, _) if has_halves => [Some(G_AMDGPU_TBUFFER_LOAD_FORMAT_D16), None],
            (Format::OfInstruction, _) => [Some(G_AMDGPU_TBUFFER_LOAD_FORMAT), None],
            (Format::OfDescriptor, _) if has_halves => [Some(G_AMDGPU_BUFFER_LOAD_FORMAT_D16), None],
            (Format::OfDescriptor, _) => [G_AMDGPU_BUFFER_LOAD_FORMAT, G_AMDGPU_BUFFER_LOAD_FORMAT_TFE].map(Some),
            (Format::None, 8) => [G_AMDGPU_BUFFER_LOAD_UBYTE, G_AMDGPU_BUFFER_LOAD_UBYTE_TFE].map(Some),
            (Format::None, 16) => [G_AMDGPU_BUFFER_LOAD_USHORT, G_AMDGPU_BUFFER_LOAD_USHORT_TFE].map(Some),
            (Format::None, _) => [G_AMDGPU_BUFFER_LOAD, G_AMDGPU_BUFFER_LOAD_TFE].map(Some),
        };
        let opcode = if status.is_some() { with_status } else { plain }?;
        let load = |dest: Dest| {
            let loaded = m.fresh(dest);
            m.emit(build(opcode).def(loaded).ops(address).mem(mem));
            loaded
        };
        let is_part_of_dword = if has_halves { !ty.is_vector() } else { stored.bits() < 32 };
        if let Some(status) = status {
            let count = ty.bits().div_ceil(32);
            let (all, is_short) = (load(S32.with_lanes(count + 1).into()), stored.bits() < 32);
            let dwords: Vec<Reg> =
                (0..count).map(|_| if count == 1 && !is_short { result } else { m.fresh(S32) }).collect();
            m.split_into(&[&dwords[..], &[status]].concat(), all);
            if is_short {
                m.trunc(result, dwords[0]);
            } else if count > 1 {
                m.join(result, &dwords);
            }
        } else if is_part_of_dword {
            let dword = load(S32.into());
            m.step();
            m.trunc(result, dword);
        } else if has_halves && self.cpu.st.has(Feature::UnpackedD16Vmem) {
            let dwords = load(ty.with_bits(32).into());
            m.step();
            let halves: Vec<Reg> = m.split(S32, dwords).into_iter().map(|dword| m.trunc(ty.element(), dword)).collect();
            m.join(result, &halves);
        } else {
            load(result.into());
        }
        Some(Replaced)
    }
}
