//! Replaces each generic instruction with the target's own, users before their operands, so that a rule can take in a whole
//! tree. What a rule has taken in is then unused, and goes when its turn comes.
//!
//! ```text
//! %2:vgpr(s32) = G_SHL %0, %c
//! %3:vgpr(s32) = G_ADD %2, %1   =>   %3:vgpr_32 = V_LSHL_ADD_U32_e64 %0, %c, %1
//! ```

mod making;
mod matching;
mod site;
pub mod words;

use mir::{Function, Inst, Llt, Reg, RegBank, RegClass, Result, Traits, inline_asm, op};
use rustc_hash::FxHashSet;
pub use site::Site;

use crate::Generic;

pub trait Target {
    /// Selects the root of `site`, which is generic or a copy. A root that it leaves generic is then erased.
    fn select(&self, site: &mut Site) -> Option<()>;
    fn bank_of(&self, func: &Function, reg: Reg) -> Option<RegBank>;
    /// Whether an instruction whose result has this class can give a value of that bank.
    fn suits(&self, class: RegClass, ty: Option<Llt>, bank: RegBank) -> bool;
    /// The class from which a rule takes a part of `whole`.
    fn class_to_split(&self, site: &Site, whole: Reg) -> Option<RegClass>;
    /// The class that a value of so many bits has in a bank, if nothing asks for less.
    fn class_in(&self, func: &Function, bank: RegBank, bits: u32) -> Option<RegClass>;
}

/// Gives the instruction that it cannot select, if there is one.
pub fn run(func: &mut Function, target: &dyn Target) -> Result<Option<Inst>> {
    let reached = func.post_order();
    for &block in &reached {
        let mut next = func.last_inst(block);
        while let Some(inst) = next {
            next = func.prev(inst);
            if !select(func, inst, target)? {
                return Ok(Some(inst));
            }
        }
    }
    let reached: FxHashSet<_> = reached.into_iter().collect();
    for block in func.blocks().collect::<Vec<_>>() {
        for inst in func.insts(block).to_vec().into_iter().rev() {
            if reached.contains(&block) { drop_if_plain_copy(func, inst) } else { func.erase(inst) }
        }
    }
    note_contents(func);
    Ok(None)
}

fn select(func: &mut Function, inst: Inst, target: &dyn Target) -> Result<bool> {
    if func.is_unused(inst) {
        func.salvage_debug_values(inst);
        func.erase(inst);
    } else if matches!(
        func[inst].opcode(),
        op::G_ASSERT_SEXT | op::G_ASSERT_ZEXT | op::G_ASSERT_ALIGN | op::G_CONSTANT_FOLD_BARRIER
    ) {
        let [result, source] = [0, 1].map(|index| func.reg(inst, index));
        if let Some(class) = func[result].class {
            func.set_class(source, class);
        }
        func.erase(inst);
        func.replace_reg(result, source);
    } else if func[inst].is_generic() || func[inst].is_copy() {
        let mut site = Site::new(func, inst, target);
        let selected = target.select(&mut site);
        if let Some(error) = site.error {
            return Err(error.on(inst));
        }
        if selected.is_none() {
            return Ok(false);
        }
        if !func[inst].is_erased() && func[inst].is_generic() {
            func.erase(inst);
        }
    }
    Ok(true)
}

/// A copy between registers of one class. llc does not look at the parts that it names.
fn drop_if_plain_copy(func: &mut Function, inst: Inst) {
    if func[inst].is_copy() {
        let [result, source] = [0, 1].map(|index| func.reg(inst, index));
        if result.is_virt() && source.is_virt() && func[result].class == func[source].class {
            func.replace_reg(result, source);
            func.erase(inst);
        }
    }
}

fn note_contents(func: &mut Function) {
    for inst in func.body().collect::<Vec<_>>() {
        let aligns_stack = inline_asm::effects(&func[inst]).contains(inline_asm::Effects::ALIGN_STACK);
        func.frame.has_calls |= aligns_stack || func[inst].is_call() && !func[inst].is_return();
        if func[inst].is_inline_asm() {
            func.traits |= Traits::INLINE_ASM;
        }
    }
}
