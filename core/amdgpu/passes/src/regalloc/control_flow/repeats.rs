//! Turning `a & (a & b)` into `a & b`, and likewise for `|`.

use codegen::liveness::Liveness;

use crate::prelude::*;

/// What an input of a mask operation is known to be made of.
enum Makeup {
    One(Operand),
    /// The same operation on two masks.
    Two(Operand, Operand),
    Unknown,
}

impl Makeup {
    /// A virtual register is looked through if it is defined nearby, with EXEC unchanged since.
    fn of(func: &Function, at: OpRef) -> Makeup {
        let (user, exec) = (at.inst, func.wave().exec);
        if !func[at].is_virt() {
            return Makeup::One(func[at]);
        }
        let changes_exec =
            |data: &InstData| data.modifies_reg(reg::EXEC) && (!data.is_copy() || data.op(0).reg() == exec);
        let is_transparent = |&def: &Inst| {
            (func[def].is_full_copy() || func[def].opcode() == func[user].opcode())
                && func.block_of(def) == func.block_of(user)
                && func.insts_from(def).find(|&it| it == user || changes_exec(&func[it])) == Some(user)
        };
        let Some(def) = func.only_definer(func[at].reg()).filter(is_transparent) else { return Makeup::Unknown };
        let mut masks = func[def].explicit().iter().filter(|it| it.is_use() && (it.is_virt() || it.reg() == exec));
        match (masks.next(), masks.next()) {
            (Some(&only), None) => Makeup::One(only),
            (Some(&first), Some(&second)) => Makeup::Two(first, second),
            (None, _) => Makeup::Unknown,
        }
    }
}

/// Looks at each mask operation from `pos` to the end of its block.
pub(super) fn drop_from(func: &mut Function, liveness: &mut Liveness, pos: Pos) {
    let is_mask_op =
        |&it: &Inst| matches!(func[it].opcode(), op::S_AND_B32 | op::S_AND_B64 | op::S_OR_B32 | op::S_OR_B64);
    for inst in func.insts_from(pos).filter(is_mask_op).collect::<Vec<_>>() {
        if func[inst].is_erased() {
            continue;
        }
        // The input that goes, and the three masks from left to right.
        let (nested, [a, b, c]) = match [1, 2].map(|index| Makeup::of(func, inst.op(index))) {
            [Makeup::One(a), Makeup::Two(b, c)] => (inst.op(2), [a, b, c]),
            [Makeup::Two(a, b), Makeup::One(c)] => (inst.op(1), [a, b, c]),
            _ => continue,
        };
        if a != b && a != c && b != c {
            continue;
        }
        // llc chooses as if the nested input were always the second.
        let survivor = if a == b { c } else { b };
        if nested == inst.op(1) && a.part() != c.part() {
            func.miscompiled(inst, 203180);
        }
        let bypassed = func[nested].reg();
        func.remove_operand(nested);
        func.add_operand(inst, survivor);
        func.did(&[inst], || "one mask was applied twice, so the inner operation is bypassed".into());
        if func.all_uses(bypassed).next().is_none()
            && let Some(def) = func.def_of(bypassed)
        {
            liveness.erase(func, def);
        }
    }
}
