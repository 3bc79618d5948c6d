//! An image instruction loads only the channels that its users take out.
//!
//! ```text
//! t = IMAGE_LOAD_V4 dmask 15;  t.sub1;  t.sub3   =>   t = IMAGE_LOAD_V2 dmask 10;  t.sub0;  t.sub1
//! ```

use amdgpu::prelude::{InstKind, Name, facts, op, sub};
use amdgpu_facts::image::{Image, ImageFlags};
use mir::{DescFlags, SubReg};

use super::input;
use crate::prelude::*;

/// Four channels and a status.
const DWORDS: [SubReg; 5] = [sub::sub0, sub::sub1, sub::sub2, sub::sub3, sub::sub4];

/// Gives the instruction that has replaced it.
pub(super) fn drop_unused_channels(d: &Dag, node: Node) -> Option<Value> {
    let (at, opcode) = (d.at(node), d.opcode(node)?);
    let (form, desc) = (Image::of(opcode)?, facts().desc(opcode));
    need!(!desc.has(DescFlags::MAY_STORE) && !form.flags().intersects(ImageFlags::GATHER4 | ImageFlags::NO_RETURN));
    let is_set = |name| input(d, node, name).is_some_and(|it| !d.is_zero(it));
    need!(is_set(Name::Dmask) && !is_set(Name::D16));
    let (old_mask, reports) = (d.u64(input(d, node, Name::Dmask)?)?, is_set(Name::Tfe) || is_set(Name::Lwe));
    let users = users_by_dword(d, node)?;
    let channels: Vec<u64> = (0..u64::BITS).map(|bit| 1 << bit).filter(|bit| old_mask & bit != 0).collect();
    // Where the instruction has no operand to ask for a status, llc takes that dword for the last channel.
    let is_data = |&dword: &usize| users[dword].is_some() && !(reports && dword == channels.len());
    let used = (0..users.len()).filter(is_data).fold(0, |used, dword| used | channels[dword.min(channels.len() - 1)]);
    // The status needs a channel to go with it.
    need!(used != old_mask && (used != 0 || reports && old_mask.count_ones() > 1));
    let mask = used.max(1);
    let dwords = mask.count_ones() + u32::from(reports);

    let (mut types, mut args) = (d.types(node), d.args(node));
    types[0] = if dwords == 1 { types[0].element() } else { types[0].with_lanes(dwords.next_power_of_two()) };
    args[opcode.index_of(Name::Dmask)? - desc.num_defs()] = at.imm(mask);
    let narrow = at.machine(Image { data_dwords: dwords, ..form }.opcode()?, &types, args);
    if let Data::Mems(mems) = d.data(node) {
        d.set_mems(narrow, mems);
    }
    if types.len() > 1 {
        d.replace_value(node.result(1), narrow.result(1));
    }
    for (user, part) in users.into_iter().flatten().zip(&DWORDS[usize::from(used == 0)..]) {
        let new = match dwords {
            1 => at.machine(op::COPY, [d.ty(user)], [narrow]).node,
            _ => d.with_args(user, &[narrow, at.imm(part.0)]),
        };
        if new != user {
            d.replace_node(user, new);
        }
    }
    Some(narrow)
}

/// If each use takes out a dword of its own.
fn users_by_dword(d: &Dag, node: Node) -> Option<[Option<Node>; 5]> {
    let mut users = [None; 5];
    for user in d.uses_of(node.into()).into_iter().map(|it| it.user) {
        need!(d.opcode(user) == Some(op::EXTRACT_SUBREG));
        let part = d.u64(d.arg(user, 1))?;
        need!(users[DWORDS.iter().position(|it| u64::from(it.0) == part)?].replace(user).is_none());
    }
    Some(users)
}
