//! Image intrinsics get the data and the address in the dwords that the instruction will take, and a result of the dwords that
//! it will write. An operand that has been packed into an earlier one becomes `$noreg`.
//!
//! ```text
//! %r:_(<4 x s32>) = G_INTRINSIC image.load.2d, 3, %x, %y, …
//!     =>   %two:_(<2 x s32>) = G_AMDGPU_INTRIN_IMAGE_LOAD image.load.2d, 3, %xy, $noreg, …
//! ```

use amdgpu_dag::shared::images::{Groups, Operation};
use amdgpu_facts::image::ImageFlags as Kind;

use super::buffers::halves_to_store;
use super::prelude::*;

const MOST_CHANNELS: u32 = 4;

/// `name` is without `llvm.amdgcn.image.`.
pub(super) fn lower(m: Site, name: &str) -> Option<Done> {
    let Some(operation) = Operation::named(name, true) else { return Some(Kept) };
    let results = m.results();
    let places: Vec<usize> = (results.len() + 1..m.num_operands()).collect();
    let Some(arguments) = operation.arguments(&places) else { return Some(Malformed) };
    let Some(groups) = operation.groups(arguments.address) else { return Some(Malformed) };
    let has_type =
        |&place: &usize| m.operand(place).as_reg().is_some_and(|reg| m.read(|func| func.type_of(reg)).is_some());
    let (returns, is_atomic, has_status) =
        (!operation.is(Kind::NO_RETURN), operation.is(Kind::ATOMIC), results.len() == 2);
    let mask = arguments.mask.map_or(Some(0), |place| m.operand(place).as_imm());
    let is_well_formed = m.has_shape(results.len(), 0)
        && results.len() <= 2
        && returns != results.is_empty()
        && !groups.coordinates.is_empty()
        && arguments.data.iter().chain(arguments.address).all(has_type);
    let Some(mask) = mask.filter(|_| is_well_formed) else { return Some(Malformed) };

    let mut channels = operation.channels(mask as u64);
    if channels == 0 && !is_atomic && !has_status && !operation.is(Kind::STORE) {
        return Some(results.first().map(|&result| m.undef(result)).map_or(Malformed, |_| Replaced));
    }
    // To the instruction, a packed sum is a dword like any other.
    let is_packed_sum = name.starts_with("atomic.pk.add.");
    let data = results.first().copied().or(arguments.data.first().map(|&place| m.reg(place)));
    let has_halves = !is_packed_sum && data.is_some_and(|data| m.ty(data).element() == S16);
    m.set_opcode(match (operation.is(Kind::STORE), has_halves) {
        (true, true) => G_AMDGPU_INTRIN_IMAGE_STORE_D16,
        (true, false) => G_AMDGPU_INTRIN_IMAGE_STORE,
        _ if !returns => G_AMDGPU_INTRIN_IMAGE_LOAD_NORET,
        (false, true) => G_AMDGPU_INTRIN_IMAGE_LOAD_D16,
        (false, false) => G_AMDGPU_INTRIN_IMAGE_LOAD,
    });
    // The hardware reports only if it loads something.
    if let Some(place) = arguments.mask.filter(|_| has_status && mask == 0) {
        m.edit(|b| b.set_imm(m.inst.op(place), 1));
        channels = 1;
    }
    if is_atomic {
        let (values, ty) = (regs_at(m, arguments.data), m.ty(m.reg(arguments.data[0])));
        if ty.is_vector() && !is_packed_sum {
            return None;
        }
        if values.len() == 2 {
            refill(m, arguments.data, &[m.join(ty.with_lanes(2), &values)]);
        }
    }
    lay_out_address(m, &operation, arguments.address, groups)?;
    if returns {
        return unpack_result(m, channels, has_halves);
    }
    if has_halves && m.ty(m.reg(1)).is_vector() {
        refill(m, &[1], &[halves_to_store(m, m.reg(1), true)]);
    }
    Some(Changed)
}

fn regs_at(m: Site, places: &[usize]) -> Vec<Reg> {
    places.iter().map(|&place| m.reg(place)).collect()
}

/// The places that are left over get no register.
fn refill(m: Site, places: &[usize], regs: &[Reg]) {
    for (index, &place) in places.iter().enumerate() {
        let reg = regs.get(index).copied().unwrap_or(Reg::NONE);
        if reg != m.reg(place) {
            m.set_reg(place, reg);
        }
    }
}

/// It adds a last operand, which tells the selector which parts have 16 bits.
fn lay_out_address(m: Site, operation: &Operation, places: &[usize], groups: Groups<usize>) -> Option<()> {
    let Groups { extras, gradients: [horizontal, vertical], coordinates } = groups;
    let is_short = |group: &[usize]| m.ty(m.reg(group[0])) == S16;
    let has_short_coordinates = is_short(coordinates);
    let has_short_gradients = match horizontal {
        [] => has_short_coordinates && !st(m).has(Feature::G16),
        _ => is_short(horizontal),
    };
    if !operation.takes_widths(&st(m), has_short_gradients, has_short_coordinates) {
        return None;
    }
    let mut dwords = regs_at(m, places);
    if has_short_coordinates || has_short_gradients {
        let alone = extras.chunks(1).map(|extra| (extra, has_short_coordinates && is_short(extra)));
        let paired =
            [(horizontal, has_short_gradients), (vertical, has_short_gradients), (coordinates, has_short_coordinates)];
        dwords = alone.chain(paired).flat_map(|(group, is_short)| as_pairs(m, &regs_at(m, group), is_short)).collect();
    }
    if let (_, Some(first)) = m.read(|func| operation.scattering(func, dwords.len()))
        && dwords.len() > first + 1
    {
        let run = dwords.split_off(first);
        let unit = if m.ty(run[0]).is_vector() { V2S16 } else { S32 };
        dwords.push(m.join(unit.with_lanes(unit.lanes() * run.len() as u32), &run));
    }
    refill(m, places, &dwords);
    let widths = i64::from(has_short_coordinates) | i64::from(has_short_gradients) << 1;
    m.edit(|b| b.add_operand(m.inst, Operand::Imm(widths)));
    Some(())
}

/// Where any part has 16 bits, all dwords get the type of two of those.
fn as_pairs(m: Site, parts: &[Reg], is_short: bool) -> Vec<Reg> {
    if !is_short {
        return parts.iter().map(|&dword| m.bitcast(V2S16, dword)).collect();
    }
    parts
        .chunks(2)
        .map(|pair| m.join(V2S16, &[pair[0], pair.get(1).copied().unwrap_or_else(|| m.undef(S16))]))
        .collect()
}

/// The instruction writes only the channels of its mask, in whole dwords, and then any status. An atomic one has no channels.
fn unpack_result(m: Site, channels: u32, has_halves: bool) -> Option<Done> {
    let (result, ty, status) = (m.reg(0), m.ty(m.reg(0)), m.results().get(1).copied());
    if !(channels..=MOST_CHANNELS).contains(&ty.lanes()) {
        return None;
    }
    let is_unpacked = has_halves && st(m).has(Feature::UnpackedD16Vmem);
    let unit = if is_unpacked { S32 } else { Llt::scalar(ty.element_bits) };
    let count = (if channels == 0 { ty.lanes() } else { channels } * unit.bits()).div_ceil(32);
    let written = if status.is_some() { S32.with_lanes(count + 1) } else { unit.with_lanes(32 * count / unit.bits()) };
    if status.is_none() && (written == ty || !ty.is_vector()) {
        return Some(Changed);
    }
    if !has_halves && ty.element() != S32 {
        return Some(Malformed);
    }
    m.step();
    let all = m.fresh(written);
    m.set_reg(0, all);
    if let Some(status) = status {
        if m.ty(status) != S32 {
            return None;
        }
        m.edit(|b| b.remove_operand(m.inst.op(1)));
        if ty == S32 {
            m.split_into(&[result, status], all);
            return Some(Changed);
        }
    }
    let mut dwords = vec![all];
    if written.bits() > 32 {
        dwords = (0..count).map(|_| m.fresh(written.resized(32))).collect();
        m.split_into(&[&dwords, status.as_slice()].concat(), all);
    }
    let filled = |mut parts: Vec<Reg>| {
        let (part, count) = (m.ty(parts[0]), (ty.bits() / m.bits(parts[0])) as usize);
        if parts.len() < count {
            parts.resize(count, m.undef(part));
        }
        m.join(result, &parts);
    };
    match ty {
        S16 => _ = m.trunc(result, dwords[0]),
        _ if is_unpacked => filled(dwords.into_iter().map(|dword| m.trunc(S16, dword)).collect()),
        _ if !has_halves => filled(dwords),
        V2S16 => _ = m.bitcast(result, dwords[0]),
        _ => {
            let pairs: Vec<Reg> = if status.is_some() { as_pairs(m, &dwords, false) } else { dwords };
            match (ty.lanes(), &pairs[..]) {
                (3, &[only]) => _ = m.pad(result, only),
                (3, _) => m.shorten(result, if status.is_some() { m.join(Llt::V4S16, &pairs) } else { all }),
                _ => filled(pairs),
            }
        }
    }
    Some(Changed)
}
