//! Loads that take on the work of their users.

use mir::{AliasInfo, MemBase, MemFlags, MemOperand, OpRef, align_at_offset};
use rustc_hash::FxHashMap;

use super::prelude::*;

/// How many instructions a load may be moved past.
const REACH: usize = 20;

/// Another access at the same address.
fn retyped(mem: MemOperand, ty: Llt) -> MemOperand {
    MemOperand { ty: Some(ty), alias: AliasInfo::default(), range: None, ..mem }
}

fn is_plain(mem: &MemOperand) -> bool {
    !mem.is_atomic() && !mem.is_volatile()
}

fn is_fast(c: Root, ty: Llt, mem: &MemOperand) -> bool {
    mem.align() >= c.natural_align(ty) || c.target.misaligned_speed(ty.bits(), mem.address_space, mem.align()) > Some(0)
}

fn loading(extension: Opcode) -> Opcode {
    match extension {
        G_SEXT => G_SEXTLOAD,
        G_ZEXT => G_ZEXTLOAD,
        _ => G_LOAD,
    }
}

/// The extension that a load is to do: one that defines the new bits, with a sign if that is as wide, and else the widest.
fn best_extension<'a, 'f>(c: Root<'a, 'f>, mem: MemOperand) -> Option<Root<'a, 'f>> {
    let mut best: Option<Root> = None;
    for user in c.users(c.result()) {
        let opcode = user.opcode();
        if !matches!(opcode, G_SEXT | G_ZEXT | G_ANYEXT)
            || !c.allows_load(loading(opcode), user.own_type(), c.reg(1), mem)
        {
            continue;
        }
        let is_better = match best {
            None => c.opcode() == G_LOAD || c.opcode() == loading(opcode),
            Some(best) if (best.opcode() == G_ANYEXT) != (opcode == G_ANYEXT) => opcode != G_ANYEXT,
            Some(best) if best.own_type() == user.own_type() => {
                c.opcode() != G_ZEXTLOAD && best.opcode() == G_ZEXT && opcode == G_SEXT
            }
            Some(best) => user.own_type().bits() > best.own_type().bits(),
        };
        if is_better {
            best = Some(user);
        }
    }
    best
}

/// A load does one of the extensions of its value. The other users get a truncation, one in each block.
pub fn extended_load(c: Root) -> Option<Done> {
    let (narrow, ty, mem) = (c.result(), c.own_type(), c.mem(0)?);
    need!(ty.is_scalar() && ty.bits() >= 8 && ty.bits().is_power_of_two() && !mem.is_atomic());
    let best = best_extension(c, mem)?;
    let (extension, wide) = (best.opcode(), best.result());
    c.edit(|b| b.changing(c.inst));
    c.set_opcode(loading(extension));
    let mut truncations = FxHashMap::default();
    for at in c.read(|func| func.all_uses(narrow).collect::<Vec<OpRef>>()) {
        let user = c.on(at.inst);
        let is_alike = user.opcode() == extension || user.opcode() == G_ANYEXT;
        if is_alike && user.own_type() == c.ty(wide) {
            if user.inst != best.inst {
                c.forward(user.result(), wide);
            }
            user.erase();
        } else if is_alike && user.own_type().bits() > c.bits(wide) {
            user.change_reg(1, wide);
        } else {
            let block = c.read(|func| match func[user.inst].is_phi() {
                true => func[user.inst].op(at.index + 1).as_block(),
                false => Some(func.block_of(user.inst)),
            })?;
            let truncated = *truncations.entry(block).or_insert_with(|| {
                c.move_to(c.read(|f| if block == f.block_of(c.inst) { f.after(c.inst) } else { f.after_phis(block) }));
                c.trunc(c.edit(|b| b.new_reg_like(narrow)), wide)
            });
            user.change_reg(at.index, truncated);
        }
    }
    c.set_reg(0, wide);
    c.edit(|b| b.changed(c.inst));
    Some(Changed)
}

/// Writes, in the place of `load`, one of only `bits` bits that gives the root's result.
fn narrow_to(c: Root, load: Root, opcode: Opcode, bits: u32) -> Option<()> {
    let (mem, ty, address) = (load.mem(0)?, load.own_type(), load.reg(1));
    let stored = mem.ty?;
    need!(bits >= 8 && bits.is_power_of_two() && (is_plain(&mem) || stored.bits() == bits && bits != ty.bits()));
    let keeps_type = opcode == G_ZEXTLOAD && !is_plain(&mem);
    let mem = retyped(mem, if keeps_type { stored } else { Llt::scalar(bits) });
    need!(c.allows_load(opcode, ty, address, mem));
    c.go_to(load.inst);
    c.load(opcode, c.result(), address, mem);
    Some(())
}

/// load & 0xff => zextload
pub fn masked_load(c: Root) -> Option<Done> {
    let load = c.maker(c.reg(1)).filter(|load| load.is_load() && c.is_used_once(c.reg(1)))?;
    let bits = c.constant(c.reg(2)).filter(Int::is_mask)?.trailing_ones();
    need!(bits <= load.mem(0)?.ty?.bits() && bits < c.own_type().bits());
    narrow_to(c, load, G_ZEXTLOAD, bits)?;
    load.erase();
    Some(Replaced)
}

/// sext_inreg load => sextload
pub fn sign_extended_load(c: Root) -> Option<Done> {
    let load = c.op_behind(c.reg(1), G_LOAD)?;
    need!(!c.own_type().is_vector() && c.is_used_once(c.reg(1)));
    narrow_to(c, load, G_SEXTLOAD, c.imm(2).min(load.mem(0)?.ty?.bits()))?;
    c.erase();
    load.erase();
    Some(Replaced)
}

/// Whether there are few instructions from `first` to before `last`, and none that a load cannot pass.
fn is_near(c: Root, first: Inst, last: Inst, counts: impl Fn(Inst) -> bool) -> bool {
    c.read(|func| {
        let mut between = func.insts_from(first).take_while(|&inst| inst != last).filter(|&inst| counts(inst));
        between.by_ref().take(REACH).all(|inst| !func[inst].is_load_fold_barrier()) && between.next().is_none()
    })
}

/// Of a vector that is loaded for one lane, only that lane is loaded.
pub fn lane_of_load(c: Root) -> Option<Done> {
    let ([vector, mut index], ty) = (c.args(), c.own_type());
    let load = c.op_behind(vector, G_LOAD).filter(|&load| c.is_used_once(vector) && c.shares_block(load))?;
    let (mem, address, count, bytes) = (load.mem(0)?, load.reg(1), c.ty(vector).lanes(), ty.bits() / 8);
    need!(is_plain(&mem) && ty.bits().is_multiple_of(8) && is_near(c, load.inst, c.inst, |_| true));
    let anywhere = MemOperand { base: MemBase::Unknown, offset: 0, ..retyped(mem, ty) };
    need!(c.allows_load(G_LOAD, ty, address, anywhere) && is_fast(c, ty, &anywhere));

    if c.number(index).is_none_or(|index| index >= count.into()) {
        index = if count.is_power_of_two() { c.and(index, count - 1) } else { c.umin(index, count - 1) };
    }
    let space = c.ty(address).address_space?;
    let index_type = Llt::scalar(c.read(|func| func.ir.layout().index_bits(space)).next_multiple_of(8));
    if c.ty(index) != index_type {
        index = c.resize(G_SEXT, index_type, index);
    }
    let align = align_at_offset(mem.align(), bytes.into());
    let lane = MemOperand::new(MemFlags::LOAD, MemBase::Unknown, mem.address_space, bytes.into(), align);
    c.load(G_LOAD, c.result(), c.op(G_PTR_ADD, &[address, c.mul(index, bytes)]), retyped(lane, ty));
    load.erase();
    Some(Replaced)
}

/// The operands of a tree of `or`, of which llc opens one for each byte but the first.
fn leaves(c: Root) -> Option<Vec<Reg>> {
    let (mut open, mut leaves) = (vec![c], Vec::new());
    for _ in 1..c.own_type().size_in_bytes() {
        let Some(or) = open.pop() else { break };
        for input in or.args::<2>() {
            need!(c.is_used_once(input));
            match c.op_behind(input, G_OR) {
                Some(inner) => open.push(inner),
                None => leaves.push(input),
            }
        }
    }
    Some(leaves)
}

/// One load among those that are joined.
struct Piece<'a, 'f> {
    load: Root<'a, 'f>,
    /// In the value, counted in pieces.
    place: i64,
    base: Reg,
    offset: i64,
}

impl<'a, 'f> Piece<'a, 'f> {
    fn of(c: Root<'a, 'f>, leaf: Reg, bits: u32) -> Option<Self> {
        let (value, shift) = c.by_number(leaf, G_SHL).unwrap_or((leaf, 0));
        let load = c.op_behind(value, G_ZEXTLOAD)?;
        let mem = load.mem(0)?;
        need!(shift % i64::from(bits) == 0 && mem.is_unordered() && mem.ty?.bits() == bits);
        let (base, offset) = c.by_number(load.reg(1), G_PTR_ADD).unwrap_or((load.reg(1), 0));
        Some(Piece { load, place: shift / i64::from(bits), base, offset })
    }
}

/// a[0] | a[1] << 8 | … => one load, with a byte swap if they come the other way round
pub fn joined_loads<'a, 'f>(c: Root<'a, 'f>) -> Option<Done> {
    let ty = c.own_type();
    need!(!ty.is_vector() && ty.bits() >= 16 && ty.bits().is_multiple_of(8));
    let leaves = leaves(c).filter(|leaves| !leaves.is_empty() && leaves.len() % 2 == 0)?;
    let (count, bits) = (leaves.len() as i64, ty.bits() / leaves.len() as u32);
    need!(bits > 0 && bits.is_multiple_of(8));
    let pieces: Vec<Piece> = leaves.into_iter().map(|leaf| Piece::of(c, leaf, bits)).collect::<Option<_>>()?;
    let lowest = pieces.iter().min_by_key(|piece| piece.offset)?;
    let (address, mem) = (lowest.load.reg(1), retyped(lowest.load.mem(0)?, ty));
    let is_kin = |piece: &Piece<'a, 'f>| {
        let is_in_space = piece.load.mem(0).is_some_and(|own| own.address_space == mem.address_space);
        piece.base == lowest.base && piece.load.shares_block(lowest.load) && is_in_space
    };
    need!(pieces.iter().all(is_kin));
    // llc wants offsets one apart, whatever the size of a piece.
    let is_at = |place: i64, step: i64| {
        pieces.iter().any(|it| it.place == place && it.offset.wrapping_sub(lowest.offset) == step)
    };
    let is_swapped = (0..count).all(|place| is_at(place, count - 1 - place));
    need!(is_swapped && c.allows(G_BSWAP, &[ty]) || (0..count).all(|place| is_at(place, place)));

    let loads = || pieces.iter().map(|piece| piece.load);
    let first = loads().reduce(|a, b| if b.leads_to(a) { b } else { a })?;
    let last = loads().reduce(|a, b| if a.leads_to(b) { b } else { a })?;
    let counts = |inst: Inst| !c.read(|func| func[inst].is_debug()) && !loads().any(|load| load.inst == inst);
    need!(is_near(c, first.inst, last.inst, counts) && c.allows_load(G_LOAD, ty, address, mem) && is_fast(c, ty, &mem));
    c.go_to(last.inst);
    let result = c.result();
    if is_swapped {
        return c.becomes(G_BSWAP, &[c.load(G_LOAD, c.edit(|b| b.new_reg_like(result)), address, mem)]);
    }
    c.load(G_LOAD, result, address, mem);
    Some(Replaced)
}
