//! The access tags of type-based alias analysis: a base type, the type accessed, and its offset within the base.
//!
//! In the old form a type is `!{name, member, offset, ...}`, and a scalar's one member is its parent. In the new form it is
//! `!{parent, size, name, member, offset, size, ...}`.

use rustc_hash::FxHashSet;
use support::{Error, Result};

use super::metadata::{int_at, node_at};
use super::require;
use crate::{MdId, Module};

pub(super) fn check(ir: &Module, tag: MdId) -> Result<()> {
    let offset = int_at(ir, tag, 2).and_then(|offset| offset.to_u64());
    let (Some(base), Some(accessed), Some(offset)) = (node_at(ir, tag, 0), node_at(ir, tag, 1), offset) else {
        return Err(Error::input("a !tbaa tag holds a base type, an access type and an offset"));
    };
    let is_new = ir.md_operands(accessed).len() >= 3 && node_at(ir, accessed, 0).is_some();
    let fixed = 3 + usize::from(is_new);
    let rest_fits = match ir.md_operands(tag).len().checked_sub(fixed) {
        Some(0) => true,
        Some(1) => int_at(ir, tag, fixed).is_some_and(|flag| flag.is_zero() || flag.is_one()),
        _ => false,
    };
    require(
        rest_fits && int_at(ir, tag, fixed - 1).is_some(),
        "a !tbaa tag can end only with a 0 or 1 for 'constant'",
    )?;
    require(is_new || is_scalar(ir, accessed), "Access type node must be a valid scalar type")?;
    check_path(ir, base, offset, accessed, is_new)
}

fn is_root(ir: &Module, ty: MdId) -> bool {
    ir.md_operands(ty).len() < 2
}

fn is_scalar(ir: &Module, mut ty: MdId) -> bool {
    let mut seen = FxHashSet::default();
    while let (true, Some(&[(parent, 0)])) = (seen.insert(ty), members(ir, ty, false).as_deref()) {
        if is_root(ir, parent) {
            return true;
        }
        ty = parent;
    }
    false
}

/// Each with its offset. `None` if the type is malformed.
fn members(ir: &Module, ty: MdId, is_new: bool) -> Option<Vec<(MdId, u64)>> {
    let count = ir.md_operands(ty).len();
    let (first, step) = if is_new { (3, 3) } else { (1, 2) };
    if is_new {
        int_at(ir, ty, 1)?;
    } else {
        ir.md_string(ir.md_operand(ty, 0)?)?;
        if count == 2 {
            return Some(vec![(node_at(ir, ty, 1)?, 0)]);
        }
    }
    let member = |index| {
        int_at(ir, ty, index + step - 1)?;
        Some((node_at(ir, ty, index)?, int_at(ir, ty, index + 1)?.to_u64()?))
    };
    let members: Vec<_> = (first..count).step_by(step).map(member).collect::<Option<_>>()?;
    members.is_sorted_by_key(|member| member.1).then_some(members)
}

/// Going down through the members that hold the offset must come upon the type accessed.
fn check_path(ir: &Module, mut ty: MdId, mut offset: u64, accessed: MdId, is_new: bool) -> Result<()> {
    let mut seen = FxHashSet::default();
    while ty != accessed {
        require(!is_root(ir, ty) && seen.insert(ty), "Did not see access type in access path!")?;
        if ir.md_operands(ty).len() == 2 && !is_scalar(ir, ty) {
            // LLVM gives up here without a word.
            return Ok(());
        }
        let members = members(ir, ty, is_new).ok_or_else(|| Error::input("a type of this !tbaa tag is malformed"))?;
        let holder = members.into_iter().rfind(|member| member.1 <= offset);
        let parent = if is_new { node_at(ir, ty, 0).map(|parent| (parent, 0)) } else { None };
        let (member, start) =
            holder.or(parent).ok_or_else(|| Error::input("no member of a !tbaa type is at this offset"))?;
        ty = member;
        offset -= start;
    }
    require(offset == 0, "Offset not zero at the point of scalar access")
}
