//! Values that are cut into parts or put together from them.

use mir::VirtReg;

use super::prelude::*;

/// The parts of a merge are its inputs.
pub fn parts_of_merge(c: Root) -> Option<Done> {
    let mut whole = c.last_reg();
    for _ in 0..c.read(|func| func.num_virt_regs()) {
        let Some(source) = c.arg_of(whole, G_BITCAST) else { break };
        whole = source;
    }
    let merge = c.maker_behind(whole)?;
    need!(matches!(merge.opcode(), G_MERGE_VALUES | G_CONCAT_VECTORS | G_BUILD_VECTOR));
    need!(c.bits(merge.reg(1)) == c.own_type().bits());
    for (part, mut source) in c.results().into_iter().zip(merge.inputs()) {
        let kind = |reg: Reg| c.read(|func| (func[reg].class, func.own_bank(reg)));
        let (class, bank) = kind(part);
        if (class, bank) != (None, None) && (class, bank) != kind(source) {
            let data = VirtReg { class, bank, ty: Some(c.ty(source)), ..VirtReg::default() };
            source = c.copy(c.edit(|b| b.add_virt_reg(data)), source);
        }
        if c.ty(part) == c.ty(source) {
            c.forward(part, source);
        } else {
            c.reinterpret(part, source);
        }
    }
    Some(Replaced)
}

pub fn parts_of_constant(c: Root) -> Option<Done> {
    let (whole, bits) = (c.read(|func| func.plain_bits(c.last_reg()))?, c.own_type().bits());
    for (place, part) in (0..).zip(c.results()) {
        c.wide_int(part, whole.extract(place * bits, bits));
    }
    Some(Replaced)
}

pub fn parts_of_undefined(c: Root) -> Option<Done> {
    c.op_of(c.last_reg(), G_IMPLICIT_DEF)?;
    for part in c.results() {
        c.undef(part);
    }
    Some(Replaced)
}

pub fn only_the_lowest_part(c: Root) -> Option<Done> {
    need!(!c.own_type().is_vector() && !c.ty(c.last_reg()).is_vector());
    need!(!c.results()[1..].iter().any(|&part| c.is_used(part)));
    c.becomes(G_TRUNC, &[c.last_reg()])
}

/// All but the lowest part are zero.
pub fn parts_of_zero_extension(c: Root) -> Option<Done> {
    let (x, ty, parts) = (c.arg_of(c.last_reg(), G_ZEXT)?, c.own_type(), c.results());
    need!(!ty.is_vector() && !c.ty(x).is_vector() && c.bits(x) <= ty.bits());
    if c.bits(x) < ty.bits() {
        c.zext(parts[0], x);
    } else {
        c.forward(parts[0], x);
    }
    let zero = c.int(ty, 0);
    parts[1..].iter().for_each(|&part| c.forward(part, zero));
    Some(Replaced)
}

/// Each part of an extended vector is built from its own lanes.
pub fn parts_of_extended_lanes(c: Root) -> Option<Done> {
    let (narrow, ty) = (c.arg_of(c.last_reg(), G_ANYEXT)?, c.own_type());
    let (lanes, parts) = (c.op_of(narrow, G_BUILD_VECTOR)?.inputs(), c.results());
    need!(ty.is_vector() && lanes.len() == parts.len() * ty.lanes() as usize);
    need!(c.is_used_once(c.last_reg()) && c.is_used_once(narrow));
    need!(c.allows(G_BUILD_VECTOR, &[ty, ty.element()]) && c.allows(G_ANYEXT, &[ty.element(), c.ty(lanes[0])]));
    for (part, lanes) in parts.into_iter().zip(lanes.chunks(ty.lanes() as usize)) {
        let wide: Vec<Reg> = lanes.iter().map(|&lane| c.anyext(ty.element(), lane)).collect();
        c.to(part).op(G_BUILD_VECTOR, &wide);
    }
    Some(Replaced)
}

/// The value of which these are all the parts, in order.
fn whole_of(c: Root, parts: &[Reg]) -> Option<Reg> {
    c.op_behind(*parts.first()?, G_UNMERGE_VALUES).filter(|cut| cut.results() == parts).map(|cut| cut.last_reg())
}

pub fn merge_of_all_parts(c: Root) -> Option<Done> {
    c.is(whole_of(c, &c.inputs())?)
}

/// A high half that is undefined or zero makes an extension.
pub fn merge_with_empty_half(c: Root) -> Option<Done> {
    let [low, high] = c.inputs().try_into().ok()?;
    need!(c.is_undef(high) || c.int_behind(high)?.is_zero());
    let opcode = if c.is_undef(high) { G_ANYEXT } else { G_ZEXT };
    need!(c.allows(opcode, &[c.own_type(), c.ty(low)]));
    c.becomes(opcode, &[low])
}

/// All lanes of a vector and as many undefined ones => a concatenation
pub fn vector_padded_to_double(c: Root) -> Option<Done> {
    let lanes = c.inputs();
    let (low, high) = lanes.split_at(lanes.len() / 2);
    let whole = whole_of(c, low).filter(|&whole| c.ty(whole).is_vector())?;
    need!(low.len() == high.len() && high.iter().all(|&lane| c.is_undef(lane)));
    need!(c.allows(G_CONCAT_VECTORS, &[c.own_type(), c.ty(whole)]));
    c.becomes(G_CONCAT_VECTORS, &[whole, c.undef(c.ty(whole))])
}

/// Truncated lanes of one vector, and then undefined ones => one truncation. llc does not ask which lanes they are.
pub fn vector_of_truncated_lanes(c: Root) -> Option<Done> {
    let (lanes, ty) = (c.inputs(), c.own_type());
    let cuts: Vec<Root> = lanes.iter().map_while(|&lane| c.maker(c.arg_of(lane, G_TRUNC)?)).collect();
    let cut = *cuts.get(1).filter(|cut| cut.opcode() == G_UNMERGE_VALUES)?;
    need!(cuts.iter().all(|other| other.inst == cut.inst));
    need!(lanes[cuts.len()..].iter().all(|&lane| c.op_of(lane, G_IMPLICIT_DEF).is_some()));
    let (mut whole, from) = (cut.last_reg(), c.ty(cut.last_reg()));
    need!(from.is_vector() && ty.lanes().is_multiple_of(from.lanes()) && from.element() == cut.own_type());
    let padded = from.with_lanes(ty.lanes());
    need!((padded == from || c.allows(G_CONCAT_VECTORS, &[padded, from])) && c.allows(G_TRUNC, &[ty, padded]));
    if padded != from {
        let mut parts = vec![c.undef(from); (ty.lanes() / from.lanes()) as usize];
        parts[0] = whole;
        whole = c.to(padded).op(G_CONCAT_VECTORS, &parts);
    }
    c.becomes(G_TRUNC, &[whole])
}

/// A concatenation of vectors that are built from lanes is built from those.
pub fn concatenation_of_lanes(c: Root) -> Option<Done> {
    let ty = c.own_type();
    let (mut lanes, mut undef) = (Vec::new(), None);
    // llc makes the undefined lane before it knows that all parts will do, and the register's number is spent.
    for part in c.inputs() {
        let def = c.maker(part).filter(|_| c.is_used_once(part))?;
        match def.opcode() {
            G_BUILD_VECTOR => lanes.extend(def.inputs()),
            G_IMPLICIT_DEF => {
                let lane = *undef.get_or_insert_with(|| c.undef(ty.element()));
                lanes.resize(lanes.len() + c.ty(part).lanes() as usize, lane);
            }
            _ => return None,
        }
    }
    need!(c.allows(G_BUILD_VECTOR, &[ty, ty.element()]));
    let result = c.result();
    let whole = c.edit(|b| b.new_reg_like(result));
    if c.inputs().into_iter().all(|part| c.is_undef(part)) {
        c.undef(whole);
    } else {
        c.to(whole).op(G_BUILD_VECTOR, &lanes);
    }
    c.is(whole)
}

/// A pair that is built from the two halves of a pair, or from its low half alone, is that pair.
pub fn pair_of_own_halves(c: Root) -> Option<Done> {
    let [low, high] = c.inputs().try_into().ok()?;
    let wide = |lane: Reg| if c.opcode() == G_BUILD_VECTOR { c.arg_of(lane, G_TRUNC) } else { Some(lane) };
    let pair = c.arg_of(wide(low)?, G_BITCAST).filter(|&pair| c.ty(pair) == c.own_type())?;
    if c.opcode() != G_BUILD_VECTOR || c.op_of(high, G_IMPLICIT_DEF).is_none() {
        need!(c.arg_of(shifted_down(c, wide(high)?, c.own_type().element_bits)?, G_BITCAST)? == pair);
    }
    c.is(pair)
}

/// The `x` of `x >> bits`.
fn shifted_down(c: Root, reg: Reg, bits: u32) -> Option<Reg> {
    let [x, amount] = c.args_of(reg, G_LSHR)?;
    (c.constant(amount)?.to_u64()? == bits.into()).then_some(x)
}

/// The low or the high half of the bits of a pair is its lane.
pub fn half_of_pair(c: Root) -> Option<Done> {
    let high = shifted_down(c, c.reg(1), c.own_type().bits());
    let lanes: [Reg; 2] = c.args_of(c.arg_of(high.unwrap_or(c.reg(1)), G_BITCAST)?, G_BUILD_VECTOR)?;
    need!(c.ty(lanes[0]) == c.own_type());
    c.is(lanes[usize::from(high.is_some())])
}
