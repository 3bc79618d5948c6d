//! Loads, stores, atomics and the stack: the banks that they want, and how they are cut or widened to fit those.

use amdgpu::address_space::{BUFFER_RESOURCE, CONSTANT, CONSTANT_32_BIT, FLAT, GLOBAL};
use amdgpu_dag::shared::held_offset;
use gisel::legalize::Action;
use mir::{MemBase, MemFlags, MemOperand};

use super::mend::Job;
use super::scalars::{self, base_and_offset};
use super::wants::{Mapping, Operands};
use crate::banks::loads::is_unchanging;
use crate::prelude::*;

/// The most that the vector unit loads at once.
const VECTOR_BITS: u32 = 128;
const STACK_ALIGN: i64 = 16;
/// Address spaces above those of AMDGPU count as global.
const LAST_SPACE: u32 = 9;

fn is_flat_or_global(pointer: Option<Llt>) -> bool {
    let space = pointer.and_then(|ty| ty.address_space);
    space.is_some_and(|space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > LAST_SPACE)
}

pub(super) fn fits_scalar_unit(func: &Function, load: Inst) -> bool {
    let [mem] = func[load].mems[..] else { return false };
    let subword = mem.size().filter(|&bytes| bytes <= 2 && func.st().has_scalar_subword_loads());
    mem.align() >= subword.unwrap_or(4) && is_unchanging(func, &mem)
}

pub(super) fn vector_twin(scalar_buffer_load: Opcode) -> Option<Opcode> {
    Some(match scalar_buffer_load {
        op::G_AMDGPU_S_BUFFER_LOAD => op::G_AMDGPU_BUFFER_LOAD,
        op::G_AMDGPU_S_BUFFER_LOAD_UBYTE => op::G_AMDGPU_BUFFER_LOAD_UBYTE,
        op::G_AMDGPU_S_BUFFER_LOAD_SBYTE => op::G_AMDGPU_BUFFER_LOAD_SBYTE,
        op::G_AMDGPU_S_BUFFER_LOAD_USHORT => op::G_AMDGPU_BUFFER_LOAD_USHORT,
        op::G_AMDGPU_S_BUFFER_LOAD_SSHORT => op::G_AMDGPU_BUFFER_LOAD_SSHORT,
        _ => return None,
    })
}

#[rustfmt::skip]
pub(super) fn usual(it: Operands) -> Option<Mapping> {
    use op::*;
    // Buffer instructions can take a global address from SGPRs.
    let takes_any_bank = is_flat_or_global(it.ty(1)) && !it.func.st().has(Feature::FlatForGlobal);
    let address = if takes_any_bank { it.bank(1).unwrap_or(VGPR) } else { VGPR };
    let own = |index| it.bank(index).unwrap_or(SGPR);
    Some(match it.func[it.inst].opcode() {
        G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => match it.bank(1) {
            Some(SGPR) if is_flat_or_global(it.ty(1)) && fits_scalar_unit(it.func, it.inst) => it.listed(&[SGPR]),
            Some(SGPR) => it.listed(&[VGPR, address]),
            _ => it.listed(&[VGPR]),
        },
        G_STORE | G_ATOMIC_CMPXCHG | G_AMDGPU_ATOMIC_CMPXCHG | G_ATOMICRMW_XCHG | G_ATOMICRMW_ADD | G_ATOMICRMW_SUB
        | G_ATOMICRMW_AND | G_ATOMICRMW_OR | G_ATOMICRMW_XOR | G_ATOMICRMW_MAX | G_ATOMICRMW_MIN | G_ATOMICRMW_UMAX
        | G_ATOMICRMW_UMIN | G_ATOMICRMW_FADD | G_ATOMICRMW_FMIN | G_ATOMICRMW_FMAX | G_ATOMICRMW_UINC_WRAP
        | G_ATOMICRMW_UDEC_WRAP | G_ATOMICRMW_USUB_COND | G_ATOMICRMW_USUB_SAT => it.listed(&[VGPR, address, VGPR]),
        G_PREFETCH => it.listed(&[own(0)]),
        opcode if vector_twin(opcode).is_some() => {
            it.listed(&[if own(1) == own(2) { own(1) } else { VGPR }, own(1), own(2)])
        }
        _ => super::intrinsics::by_letters(it)?,
    })
}

impl Job<'_, '_> {
    pub(super) fn load(&mut self) -> Option<()> {
        let (result, address, mem) = (self.reg(0), self.reg(1), *self.b[self.inst].mems.first()?);
        let (ty, st) = (self.b.ty(result), self.b.st());
        let is_widened = ty.is_scalar() || ty.is_pointer();
        match (self.bank(0)?, ty.bits()) {
            (SGPR, 32) if is_widened && mem.size()? != 4 && !st.has_scalar_subword_loads() => {
                crate::banks::loads::as_dword(self.b, self.inst)?;
                self.erase()
            }
            (SGPR, 96) if !st.has(Feature::ScalarDwordx3Loads) && mem.align() < 16 => self.cut(SGPR, ty, 64),
            (SGPR, 96) if !st.has(Feature::ScalarDwordx3Loads) => {
                let (wide, b) = (ty.resized(VECTOR_BITS), &mut *self.b);
                let four = b.load_part((SGPR, wide), address, &mem, 0, wide);
                if ty.is_vector() {
                    let elements = b.split((SGPR, ty.element()), four);
                    b.join(result, &elements[..ty.lanes() as usize]);
                } else {
                    b.op(op::G_TRUNC, result, [four]);
                }
                self.erase()
            }
            (VGPR, bits) if bits > VECTOR_BITS => {
                // llc has made a copy of the address, and leaves it unused.
                let (copy, space) = (self.stand_in(1), mem.address_space);
                self.b[copy].ty = self.b.type_of(address);
                if matches!(space, GLOBAL | CONSTANT | CONSTANT_32_BIT | BUFFER_RESOURCE) || space > LAST_SPACE {
                    self.cut(VGPR, ty, bits / (bits / VECTOR_BITS))?;
                }
                super::set_bank(self.b, result, VGPR);
                Some(())
            }
            _ => self.take_all(),
        }
    }

    fn cut(&mut self, bank: RegBank, ty: Llt, bits: u32) -> Option<()> {
        let part = ty.resized(bits);
        self.legalize(bank, if ty.is_vector() { Action::Fewer(0, part) } else { Action::Narrow(0, part) })
    }

    /// With a divergent offset or descriptor it becomes loads of the vector unit.
    pub(super) fn scalar_buffer_load(&mut self, opcode: Opcode) -> Option<()> {
        let [result, descriptor, offset] = [0, 1, 2].map(|index| self.reg(index));
        if self.bank(1)? == SGPR && self.bank(2)? == SGPR {
            return Some(());
        }
        let b = &mut *self.b;
        let whole = b.ty(result);
        let count = if matches!(whole.bits(), 256 | 512) { whole.bits() / VECTOR_BITS } else { 1 };
        let ty = whole.resized(whole.bits() / count);
        let Offsets { vector, scalar, held, known } = Offsets::of(b, offset, if count > 1 { 16 * count } else { 1 })?;
        let flags = MemFlags::LOAD | MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT;
        let mut mem =
            MemOperand::new(flags, MemBase::Unknown, 0, ty.size_in_bytes(), 4).slice(known, ty.size_in_bytes());
        let index = b.int(VGPR_32, 0);
        let (mut parts, mut loads) = (Vec::new(), Vec::new());
        for start in (0..i64::from(count)).map(|part| 16 * part) {
            let part = if count == 1 { result } else { b.register((VGPR, ty)) };
            let load = build(opcode).def(part).reg(descriptor).reg(index).reg(vector).reg(scalar);
            loads.push(b.add(load.imm(held + start).imm(0).imm(0).mem(mem)));
            parts.push(part);
            // llc's offsets add up, and lag by one load.
            if start > 0 {
                mem = mem.slice(known + start, ty.size_in_bytes());
            }
        }
        b.step();
        b.erase(self.inst);
        scalars::repeat(b, [loads[0], *loads.last()?], &[descriptor]);
        if count > 1 {
            b.join(result, &parts);
        }
        Some(())
    }

    /// The stack pointer counts for the whole wave, which takes the largest size of any lane.
    pub(super) fn stack_allocation(&mut self) -> Option<()> {
        let (result, mut size, align) = (self.reg(0), self.reg(1), self.b[self.inst].op(2).as_imm()?);
        let b = &mut *self.b;
        if bank_of(b, size) != Some(SGPR) {
            let inputs = [Operand::Intrinsic(intrinsic::WAVE_REDUCE_UMAX), size.into(), Operand::Imm(0)];
            size = b.op_with(op::G_INTRINSIC_CONVERGENT, SGPR_32, &inputs, InstFlags::empty());
        }
        let (pointer, top, scale) = ((SGPR, b.ty(result)), b.info().stack_pointer, b.st().wave_size_log2());
        let scaled = crate::banks::lower::with_constant(b, op::G_SHL, SGPR_32, size, scale.into());
        let old = b.copy(pointer, top);
        if align > STACK_ALIGN {
            let step = align.checked_shl(scale)?;
            let most = b.int(SGPR_32, step - 1);
            let beyond = b.op(op::G_PTR_ADD, pointer, [old, most]);
            let mask = b.int(SGPR_32, -step);
            b.op(op::G_PTRMASK, result, [beyond, mask]);
        } else {
            b.copy(result, old);
        }
        let new = b.op(op::G_PTR_ADD, pointer, [result, scaled]);
        b.copy(top, new);
        self.erase()
    }

    /// Whether it is a prefetch for which the CPU has no instruction that is safe.
    pub(super) fn is_useless_prefetch(&self) -> bool {
        if self.b.intrinsic(self.inst) == Some(intrinsic::S_PREFETCH_DATA) {
            return !is_flat_or_global(self.b.type_of(self.reg(1)));
        }
        if self.opcode() != op::G_PREFETCH {
            return false;
        }
        let (st, pointer) = (self.b.st(), self.b.type_of(self.reg(0)));
        let is_for_data = self.b[self.inst].op(3).as_imm() != Some(0);
        let is_short = pointer.is_some_and(|ty| ty.address_space == Some(CONSTANT_32_BIT));
        let by_vector_unit = st.has(Feature::VmemPrefInsts) && is_for_data;
        let by_scalar_unit = st.has(Feature::SafeSmemPrefetch) && (self.bank(0) != Some(VGPR) || by_vector_unit);
        !(by_scalar_unit && is_short || (by_scalar_unit || by_vector_unit) && is_flat_or_global(pointer))
    }
}

/// The three parts of a buffer instruction's offset.
struct Offsets {
    vector: Reg,
    scalar: Reg,
    held: i64,
    /// All of it, if it is a constant.
    known: i64,
}

impl Offsets {
    /// The instruction's part leaves room for `span` bytes.
    fn of(b: &mut Builder, offset: Reg, span: u32) -> Option<Offsets> {
        let (base, constant) = base_and_offset(b, offset);
        let held = held_offset(&b.st(), constant as u32, span);
        let rest = held.map(|held| (constant as u32).wrapping_sub(held));
        let parts = |vector, scalar, held: u32| Some(Offsets { vector, scalar, held: held.into(), known: 0 });
        if let Some((held, rest)) = held.zip(rest) {
            match base {
                None if b.plain_bits(offset).is_some() => {
                    let (vector, scalar) = (b.int(VGPR_32, 0), b.int(SGPR_32, rest));
                    return Some(Offsets { vector, scalar, held: held.into(), known: (constant as u32).into() });
                }
                Some(base) if constant > 0 && bank_of(b, base) == Some(VGPR) => {
                    return parts(base, b.int(SGPR_32, rest), held);
                }
                Some(base) if constant > 0 && rest == 0 => return parts(b.int(VGPR_32, 0), base, held),
                _ => {}
            }
        }
        if let Some(sum) = b.source_of(offset).filter(|&def| b[def].opcode() == op::G_ADD && constant >= 0) {
            let copied = |&reg: &Reg| b.argument_of(reg, op::COPY).filter(|&from| b.type_of(from).is_some());
            let source = |index| std::iter::successors(Some(b.reg(sum, index)), copied).take(b.num_virt_regs()).last();
            let [x, y] = [source(1)?, source(2)?];
            match [x, y].map(|term| bank_of(b, term)) {
                [Some(VGPR), Some(SGPR)] => return parts(x, y, 0),
                [Some(SGPR), Some(VGPR)] => return parts(y, x, 0),
                _ => {}
            }
        }
        let vector = if bank_of(b, offset) == Some(VGPR) { offset } else { b.copy(VGPR_32, offset) };
        parts(vector, b.int(SGPR_32, 0), 0)
    }
}
