//! The operands that a dump spells for people, in the spelling that llc reads.

use amdgpu::prelude::{Reg, facts};
use mir::inline_asm::{Effects, Group};
use mir::{Operand, RegMask};

/// `$a $b and 900 more...` as a mask, if it is a convention's or is listed in full.
pub(super) fn register_mask(list: &str) -> Option<String> {
    let (listed, more) = list.split_once(" and ").unwrap_or((list, "0"));
    let listed: Vec<&str> = listed.split_whitespace().collect();
    let more: usize = more.split(' ').next()?.parse().ok()?;
    let is_it = |mask: &RegMask| {
        let regs = (1..facts().num_regs()).map(|index| Reg::phys(index as u16));
        let mut kept = regs.filter(|&reg| !Operand::RegMask(*mask).clobbers(reg));
        listed.iter().all(|name| kept.next().is_some_and(|reg| name.strip_prefix('$') == Some(facts().reg_name(reg))))
            && kept.count() == more
    };
    match facts().reg_masks().find(is_it) {
        Some(mask) => Some(facts().reg_mask_name(mask).to_owned()),
        None => (more == 0).then(|| format!("CustomRegMask({})", listed.join(","))),
    }
}

/// What follows the text of inline assembly: ` [sideeffect] [attdialect], $0:[reguse:VGPR_32], $vgpr0`.
pub(super) fn inline_asm(operands: &str) -> Option<String> {
    let mut operands = operands.split(", ");
    let words = operands.next()?;
    let is_named = |effect: &Effects| {
        effect.words().find(|&word| word != "attdialect").is_some_and(|word| words.contains(&format!("[{word}]")))
    };
    let effects: Effects = Effects::all().iter().filter(is_named).collect();
    // The metadata is the place in the source, for errors.
    let operands: Vec<&str> = operands.filter(|operand| !operand.starts_with(['!', '<'])).collect();

    let mut out = format!(", {}", effects.bits());
    let mut groups = operands.chunk_by(|_, next| !next.contains(":[")).peekable();
    while let Some(group) = groups.next() {
        let mut members = group;
        if let Some((_, description)) = group[0].split_once(":[") {
            members = &group[1..];
            // The instruction's own implicit operands follow the last group.
            let count = match groups.peek() {
                Some(_) => members.len(),
                None => 1 + members.iter().skip(1).take_while(|operand| !operand.starts_with("implicit")).count(),
            };
            out += &format!(", {}", descriptor(description.strip_suffix(']')?, count)?.0);
        }
        out.extend(members.iter().flat_map(|&member| [", ", member]));
    }
    Some(out)
}

/// `reguse:VGPR_32`, `reguse tiedto:$0` or `mem:m`, for `count` operands.
fn descriptor(description: &str, count: usize) -> Option<Group> {
    let mut words = description.split(' ');
    let first = words.next()?;
    let (kind, constraint) = first.split_once(':').unwrap_or((first, ""));
    let mut group = Group::of_kind(kind, count)?;
    if kind == "mem" {
        group = group.with_memory_constraint(constraint).unwrap_or(group);
    } else if !constraint.is_empty() {
        group = group.with_class(facts().classes().find(|&class| facts().class_llvm_name(class) == constraint)?);
    }
    for word in words {
        group = match word.strip_prefix("tiedto:$") {
            Some(number) => group.tied_to(number.parse().ok()?),
            None => group.foldable(),
        };
    }
    Some(group)
}
