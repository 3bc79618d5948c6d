//! Copies, freezes, phis and branches.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::PROMISES;
use super::prelude::*;

pub fn needless_copy(c: Root) -> Option<Done> {
    let source = c.reg(1);
    need!(source != c.result() && c.can_stand_in(source, c.result()));
    c.is(source)
}

/// For operations that change nothing the second time.
pub fn done_twice(c: Root) -> Option<Done> {
    c.op_behind(c.reg(1), c.opcode())?;
    c.is_just(c.reg(1))
}

pub fn needless_freeze(c: Root) -> Option<Done> {
    need!(c.is_well_defined(c.reg(1)));
    c.is_just(c.reg(1))
}

/// freeze (x + 1) => freeze x + 1, where only one input may be undefined
pub fn freeze_of_one_input(c: Root) -> Option<Done> {
    let value = c.reg(1);
    let def = c.maker(value).filter(|def| def.opcode() != G_PHI && c.is_used_once(value))?;
    let (first, inputs) = (def.results().len(), def.inputs());
    need!(!c.is_never_poison(value) && def.is_total() && first + inputs.len() == def.num_operands());
    let doubtful: Vec<usize> = (0..inputs.len()).filter(|&index| !c.is_well_defined(inputs[index])).collect();
    need!(doubtful.len() <= 1);
    def.change(|b, inst| b[inst].flags -= PROMISES);
    let Some(&index) = doubtful.first() else { return c.becomes(COPY, &[value]) };
    c.move_to(def.inst);
    def.change_reg(first + index, c.op(G_FREEZE, &[inputs[index]]));
    c.is(value)
}

/// The only use of a phi is an extension, which moves to where the values come from if it is likely to fold there.
pub fn extended_phi(c: Root) -> Option<Done> {
    need!(!c.own_type().is_vector() && c.is_used_once(c.result()));
    let (extension, values) = (c.users(c.result())[0], c.inputs());
    match extension.opcode() {
        G_ANYEXT => {}
        G_ZEXT | G_SEXT => {
            let folds = |def: &Root| matches!(def.opcode(), G_LOAD | G_TRUNC | G_SEXT | G_ZEXT | G_ANYEXT | G_CONSTANT);
            let sources = values.iter().map(|&value| Some(c.maker_behind(value).filter(folds)?.inst));
            need!(sources.collect::<Option<FxHashSet<Inst>>>()?.len() <= 2);
        }
        _ => return None,
    }
    let defs: Vec<Root> = values.iter().map(|&value| c.maker(value)).collect::<Option<_>>()?;
    let (mut extended, mut phi) = (FxHashMap::default(), build(G_PHI).def(extension.result()));
    for (place, (value, def)) in values.into_iter().zip(defs).enumerate() {
        let wide = *extended.entry(def.inst).or_insert_with(|| {
            c.move_to(c.read(|func| func.skip_while(func.after(def.inst), |_, data| data.is_phi())));
            c.cast(extension.opcode(), extension.own_type(), value)
        });
        phi = phi.reg(wide).op(c.operand(2 + 2 * place));
    }
    c.go_to(c.inst);
    c.emit(phi);
    extension.erase();
    Some(Changed)
}

/// A branch to the next block swaps targets with the jump after it, which then only falls through.
pub fn branch_to_next_block(c: Root) -> Option<Done> {
    let branch = c.on(c.read(|func| func.prev(c.inst))?);
    need!(branch.opcode() == G_BRCOND);
    let (near, far) = (branch.operand(1), c.operand(0));
    need!(near != far && near.as_block() == c.read(|func| func.next_block(func.block_of(c.inst))));
    c.go_to(branch.inst);
    let opposite = c.xor(branch.reg(0), 1);
    c.change(|b, inst| b.set_operand(inst.op(0), near));
    branch.change(|b, inst| {
        b.set_reg(inst.op(0), opposite);
        b.set_operand(inst.op(1), far);
    })
}
