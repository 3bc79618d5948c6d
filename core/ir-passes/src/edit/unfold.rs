//! Turning constants into instructions, so that each function can get its own value for a global in them.

use crate::prelude::*;

pub fn is_composite(ir: &Module, value: ValueId) -> bool {
    matches!(ir.as_constant(value), Some(Constant::Expr { .. } | Constant::Aggregate(_) | Constant::Splat(_)))
}

/// Afterwards, no instruction uses one of `globals` by way of a constant expression or an aggregate.
pub fn unfold_constants_of(ir: &mut Module, globals: &[GlobalId]) {
    let users = globals.iter().flat_map(|&it| ir.users(ir[it].value));
    unfold_constants(ir, users.filter(|&user| is_composite(ir, user)).collect());
    for &global in globals {
        ir.remove_dead_constant_users(ir[global].value);
    }
}

/// Afterwards, no instruction uses one of these composite constants, or a constant that holds one.
pub fn unfold_constants(ir: &mut Module, mut pending: Vec<ValueId>) {
    let mut composites = OrderedSet::default();
    while let Some(constant) = pending.pop() {
        if composites.insert(constant) {
            pending.extend(ir.users(constant).filter(|&user| is_composite(ir, user)));
        }
    }
    let users = composites.iter().flat_map(|&constant| ir.users(constant));
    let mut users: OrderedSet<ValueId> = users.filter(|&user| ir.instruction(user).is_some()).collect();
    let mut unfolded: FxHashMap<(ValueId, BlockId), Vec<ValueId>> = FxHashMap::default();
    while let Some(user) = users.pop() {
        for index in 0..ir[user].operands.len() {
            let constant = ir[user].operands[index];
            if !composites.contains(&constant) {
                continue;
            }
            let pos =
                if ir[user].op == Op::Phi { ir.pos_after_phis(ir[user].blocks[index]) } else { Pos::Before(user) };
            let steps = unfolded.entry((constant, ir.block_at(pos))).or_default();
            if steps.first().zip(pos.inst()).is_none_or(|(&first, here)| ir.comes_before(here, first)) {
                *steps = spell_out(ir, constant, pos);
            }
            for &step in steps.iter() {
                ir.set_loc(step, ir[user].loc());
                users.insert(step);
            }
            ir.set_operand(user, index, steps[steps.len() - 1]);
        }
    }
}

/// The instructions that make a constant from its parts.
fn spell_out(ir: &mut Module, constant: ValueId, pos: Pos) -> Vec<ValueId> {
    let mut b = Builder::new(ir, pos).without_folding();
    if let Some(draft) = b.draft_of(constant) {
        return vec![b.force(draft)];
    }
    let ty = b.value_type(constant);
    let mut whole = b.poison(ty);
    for (index, member) in (0u32..).zip(b.members(constant).unwrap_or_default()) {
        whole = if b.is_vector(ty) {
            let lane = b.i32(index);
            b.insert_element(whole, member, lane)
        } else {
            b.insert_value(whole, member, &[index])
        };
    }
    b.made
}
