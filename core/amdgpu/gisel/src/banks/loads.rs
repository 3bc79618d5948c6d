//! Which unit makes an access to memory, and how a load is cut or widened to fit it.

use amdgpu::access::{NO_CLOBBER, has_uniform_address};
use amdgpu::address_space::{CONSTANT, CONSTANT_32_BIT, FLAT, GLOBAL, LOCAL, PRIVATE};
use mir::{Atomicity, MemFlags, MemOperand};

use super::plans::Input::{AsItIs, InVgprs, OneValueAtATime};
use super::plans::Output::{Kept, Truncated};
use super::plans::{Case, Plan};
use crate::prelude::*;

/// The most that the vector unit loads or stores at once.
const VECTOR_BITS: u32 = 128;

pub(super) fn plan(case: &Case) -> Option<Plan> {
    let buffer_load = || case.on_vector_unit(&[OneValueAtATime, InVgprs, InVgprs, OneValueAtATime]);
    match case.opcode() {
        op::G_LOAD if is_register_sized(case) || matches!(case.ty.bits(), 256 | 512) => load(case),
        op::G_ZEXTLOAD | op::G_SEXTLOAD if case.ty == Llt::S32 => load(case),
        op::G_STORE if is_register_sized(case) => store(case),
        op::G_AMDGPU_BUFFER_LOAD | op::G_AMDGPU_BUFFER_LOAD_FORMAT | op::G_AMDGPU_TBUFFER_LOAD_FORMAT => {
            case.usual_bits().map(|_| buffer_load())
        }
        op::G_AMDGPU_BUFFER_LOAD_UBYTE
        | op::G_AMDGPU_BUFFER_LOAD_SBYTE
        | op::G_AMDGPU_BUFFER_LOAD_USHORT
        | op::G_AMDGPU_BUFFER_LOAD_SSHORT => (case.usual_bits() == Some(32)).then(buffer_load),
        op::G_AMDGPU_BUFFER_STORE if case.ty == Llt::S32 => {
            Some(Plan::new(&[Kept], &[InVgprs, AsItIs, InVgprs, InVgprs, AsItIs]))
        }
        _ => None,
    }
}

fn is_register_sized(case: &Case) -> bool {
    matches!(case.ty.bits(), 32 | 64 | 96 | 128) || (case.ty == Llt::S16 && case.func.st().uses_real_true16())
}

fn store(case: &Case) -> Option<Plan> {
    let address = case.input(1)?;
    let pointer = case.func.ty(address);
    match pointer.address_space? {
        GLOBAL if case.uniformity.is_uniform(address) => Some(Plan::new(&[Kept], &[InVgprs, AsItIs])),
        space => (matches!(space, FLAT | GLOBAL) || pointer.bits() == 32).then(|| Plan::new(&[Kept], &[InVgprs])),
    }
}

fn load(case: &Case) -> Option<Plan> {
    let pointer = case.func.ty(case.input(0)?);
    let is_wide = case.ty.bits() > VECTOR_BITS;
    let by_vector_unit = |address| {
        let plan = case.on_vector_unit(&[address]);
        if is_wide { plan.then(in_pieces) } else { plan }
    };
    Some(match pointer.address_space? {
        GLOBAL | CONSTANT if case.is_uniform => by_scalar_unit(case)?.unwrap_or_else(|| by_vector_unit(AsItIs)),
        GLOBAL | CONSTANT => by_vector_unit(InVgprs),
        _ if is_wide => return None,
        LOCAL if case.is_uniform && case.ty == Llt::S16 => by_vector_unit(AsItIs),
        LOCAL => by_vector_unit(InVgprs),
        _ if case.is_uniform => return None,
        FLAT | PRIVATE => by_vector_unit(InVgprs),
        _ if pointer.bits() == 128 && case.ty == Llt::S32 && case.opcode() == op::G_LOAD => by_vector_unit(InVgprs),
        _ => return None,
    })
}

/// The inner `None` leaves the load to the vector unit.
fn by_scalar_unit(case: &Case) -> Option<Option<Plan>> {
    let (st, mem) = (case.func.st(), case.func[case.inst].mems.first()?);
    let (bytes, is_narrow) = (mem.size()?, case.ty.bits() <= 32);
    let loads_subwords = st.has_scalar_subword_loads();
    let least_align = if is_narrow && loads_subwords { bytes } else { 4 };
    if !is_unchanging(case.func, mem) || mem.align() < least_align {
        return Some(None);
    }
    let plan = Plan::new(if case.ty == Llt::S16 { &[Truncated] } else { &[Kept] }, &[AsItIs]);
    Some(Some(match case.ty.bits() {
        _ if is_narrow && (loads_subwords || bytes == 4) => plan,
        _ if is_narrow && (bytes <= 2 || case.opcode() != op::G_LOAD) => plan.then(as_dword),
        _ if is_narrow => return None,
        96 if !st.has(Feature::ScalarDwordx3Loads) => plan.then(if mem.align() >= 16 { padded } else { in_pieces }),
        _ => plan,
    }))
}

/// The scalar cache does not see what the vector unit has stored.
pub(crate) fn is_unchanging(func: &Function, mem: &MemOperand) -> bool {
    let is_constant = matches!(mem.address_space, CONSTANT | CONSTANT_32_BIT);
    let is_untouched =
        mem.flags.intersects(MemFlags::INVARIANT | NO_CLOBBER) && !mem.flags.contains(MemFlags::VOLATILE);
    mem.ordering == Atomicity::NotAtomic && has_uniform_address(func, mem) && (is_constant || is_untouched)
}

struct Load {
    result: Reg,
    ty: Llt,
    bank: RegBank,
    address: Reg,
    mem: MemOperand,
}

impl Load {
    fn of(func: &Function, inst: Inst) -> Option<Load> {
        let (result, address) = (func.reg(inst, 0), func.reg(inst, 1));
        Some(Load {
            result,
            ty: func.ty(result),
            bank: func.own_bank(result)?,
            address,
            mem: *func[inst].mems.first()?,
        })
    }

    /// The unit in which three dwords are put together, if they have a shape that llc knows.
    fn dword(&self) -> Option<Llt> {
        let is_known =
            self.ty.address_space.is_none() && (self.ty.is_scalar() || matches!(self.ty.element_bits, 16 | 32));
        is_known.then(|| self.ty.resized(32))
    }
}

/// A byte or a word is loaded with the rest of its dword.
pub(crate) fn as_dword(b: &mut Builder, inst: Inst) -> Option<()> {
    let Load { result, address, mem, .. } = Load::of(b, inst)?;
    let (opcode, bits) = (b[inst].opcode(), 8 * mem.size()? as i64);
    if opcode == op::G_LOAD {
        b.load_part(result, address, &mem, 0, Llt::S32);
        return Some(());
    }
    let dword = b.load_part(SGPR_32, address, &mem, 0, Llt::S32);
    if opcode == op::G_SEXTLOAD {
        b.extend_within(result, dword, bits);
    } else {
        let mask = b.int(SGPR_32, (1_i64 << bits) - 1);
        b.op(op::G_AND, result, [dword, mask]);
    }
    Some(())
}

/// Three dwords are loaded with a fourth.
fn padded(b: &mut Builder, inst: Inst) -> Option<()> {
    let load = Load::of(b, inst)?;
    let (dword, ty) = (load.dword()?, load.ty.resized(128));
    let four = b.load_part((load.bank, ty), load.address, &load.mem, 0, ty);
    if ty.is_scalar() {
        b.op(op::G_TRUNC, load.result, [four]);
    } else {
        let dwords = b.split((load.bank, dword), four);
        b.join(load.result, &dwords[..3]);
    }
    Some(())
}

/// Three dwords are loaded as two and one, and more than four by fours.
fn in_pieces(b: &mut Builder, inst: Inst) -> Option<()> {
    let load = Load::of(b, inst)?;
    let (sizes, unit) = match load.ty.bits() {
        96 => (vec![64, 32], load.dword()?),
        bits => (vec![VECTOR_BITS; (bits / VECTOR_BITS) as usize], load.ty.resized(VECTOR_BITS)),
    };
    let (address_bank, pointer) = (b.own_bank(load.address)?, b.ty(load.address));
    let (mut pieces, mut offset) = (Vec::new(), 0);
    for bits in sizes {
        let mut address = load.address;
        if offset > 0 {
            let distance = b.int((address_bank, Llt::scalar(pointer.bits())), offset);
            let flags = InstFlags::NO_UNSIGNED_WRAP | InstFlags::IN_BOUNDS;
            address = b.op_with(op::G_PTR_ADD, (address_bank, pointer), &[address.into(), distance.into()], flags);
        }
        let ty = load.ty.resized(bits);
        pieces.push(b.load_part((load.bank, ty), address, &load.mem, offset, ty));
        offset += bits / 8;
    }
    let mut units = Vec::new();
    for piece in pieces {
        units.extend(if b.ty(piece) == unit { vec![piece] } else { b.split((load.bank, unit), piece) });
    }
    b.join(load.result, &units);
    Some(())
}
