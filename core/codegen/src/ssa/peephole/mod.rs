//! Small rewrites within a block: shorter chains of copies, repeated copies, needless comparisons, and constants.
//!
//! ```text
//! %1 = S_MOV_B32 7
//! %2:vgpr_32 = COPY %1   =>   %2:vgpr_32 = V_MOV_B32_e32 7
//! ```

mod sources;

use mir::{Flag, Function, Inst, Properties, Reg, RegPart, Sameness};
use rustc_hash::FxHashMap;

use crate::Pass;
use crate::analysis::Loops;

const OFF: Flag<bool> = Flag::switch("disable-peephole", false, "Makes peephole-opt do nothing.");
const ONLY_PLAIN_COPIES: Flag<bool> = Flag::switch(
    "disable-adv-copy-opt",
    false,
    "Looks through plain copies only, not through REG_SEQUENCE and its kin.",
);
const KEEP_RESTORES: Flag<bool> = Flag::switch(
    "disable-non-allocatable-phys-copy-opt",
    false,
    "Keeps a copy that gives a reserved register the value that it still has.",
);
const RECURRENCE_LIMIT: Flag<u32> = Flag::count(
    "recurrence-chain-limit",
    3,
    "The longest chain around a loop whose operands are commuted to save a copy.",
);

/// What this pass asks of the target.
pub trait Hooks {
    fn makes_constant(&self, func: &Function, inst: Inst) -> bool;

    /// Puts the constant that `def` makes into `user`, and may erase `def`. Returns whether it did the first.
    fn fold_constant(&self, func: &mut Function, user: Inst, def: Inst) -> mir::Result<bool>;

    /// Erases a comparison whose outcome is at hand already. Returns whether it did.
    fn drop_comparison(&self, func: &mut Function, inst: Inst) -> bool;
}

pub static PASS: Pass = Pass {
    name: "peephole-opt",
    title: "Peephole Optimizations",
    sentence: "Shortens chains of copies, merges repeated ones, and drops comparisons whose outcome SCC already holds.",
    optional: true,
    needs: Properties::SSA,
    flags: &[OFF.spec, ONLY_PLAIN_COPIES.spec, KEEP_RESTORES.spec, RECURRENCE_LIMIT.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut crate::Context) -> mir::Result<()> {
    if func.options.get(OFF) {
        return Ok(());
    }
    let (hooks, loops) = (cx.hooks::<dyn Hooks>()?, Loops::of_function(func));
    let verdicts = cx.get_or_default();
    for block in func.block_list() {
        let mut seen = Seen::default();
        for inst in func.insts(block).without_debug().collect::<Vec<_>>() {
            if func[inst].is_phi() && loops.is_header(block) {
                align_recurrence(func, inst);
            } else if !func[inst].is_erased() {
                seen.visit(func, hooks, verdicts, inst)?;
            }
        }
    }
    Ok(())
}

/// What has been met so far in a block.
#[derive(Default)]
struct Seen {
    /// The first copy of each value.
    copies: FxHashMap<RegPart, Inst>,
    /// Special registers, such as M0, and the copy that still holds the same.
    saves: Vec<(Reg, Inst)>,
    constants: FxHashMap<Reg, Inst>,
}

impl Seen {
    fn visit(
        &mut self,
        func: &mut Function,
        hooks: &dyn Hooks,
        verdicts: &mut sources::Verdicts,
        inst: Inst,
    ) -> mir::Result<()> {
        let data = &func[inst];
        if !data.is_copy() {
            let loses_all = data.is_inline_asm() || data.has_side_effects();
            let is_written = |reg: Reg| {
                data.operands().iter().any(|operand| operand.clobbers(reg) || operand.is_def() && operand.reg() == reg)
            };
            self.saves.retain(|save| !loses_all && !is_written(save.0));
        }
        if data.is_compare() && hooks.drop_comparison(func, inst) {
            return Ok(());
        }
        if sources::shorten_chains(func, inst, !func.options.get(ONLY_PLAIN_COPIES), verdicts) {
            func.did(&[inst], || "now reads an earlier register that holds the same value".into());
            return Ok(());
        }
        if func[inst].is_copy() && (self.repeats_copy(func, inst) || self.restores_same_value(func, inst)) {
            func.erase(inst);
            return Ok(());
        }
        let (data, result) = (&func[inst], func[inst].op(0));
        if data.desc().num_defs() == 1 && result.is_virt() && (data.is_move_imm() || hooks.makes_constant(func, inst)) {
            self.constants.entry(result.reg()).or_insert(inst);
            return Ok(());
        }
        for index in 0..data.desc().num_operands() {
            let operand = func[inst].op(index);
            let Some(&def) = self.constants.get(&operand.reg()).filter(|_| operand.is_use()) else { continue };
            if !hooks.fold_constant(func, inst, def)? {
                continue;
            }
            func.did(&[inst, def], || "the constant is folded into it".into());
            let is_same =
                result.is_virt() && !func[def].is_erased() && func.same_insts(inst, def, Sameness::IgnoringVirtualDefs);
            if is_same && func.class_of(result.reg()) == func.class_of(operand.reg()) {
                func.replace_reg(result.reg(), operand.reg());
                func.erase(inst);
            }
            break;
        }
        Ok(())
    }

    /// If an earlier copy has the same source and class, gives its result to this one's users.
    fn repeats_copy(&mut self, func: &mut Function, copy: Inst) -> bool {
        let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
        if !result.is_virt() || !source.is_virt() && !func.is_constant_phys(source.reg()) {
            return false;
        }
        let earlier = self.copies.entry(source.part()).or_insert(copy);
        if func[*earlier].is_erased() || !func[*earlier].is_copy() {
            *earlier = copy;
        }
        let (earlier, same) = (*earlier, func[*earlier].op(0).reg());
        if earlier == copy || func.class_of(same) != func.class_of(result) {
            return false;
        }
        func.removed(&[copy, earlier], || "removed: an earlier copy holds the same value".into());
        func.replace_reg(result, same);
        func.clear_kills(same);
        true
    }

    fn restores_same_value(&mut self, func: &Function, copy: Inst) -> bool {
        let (result, source) = (func[copy].op(0).reg(), func[copy].op(1).reg());
        let is_special = |reg: Reg| reg.is_phys() && !func.is_allocatable(reg) && !func.options.get(KEEP_RESTORES);
        let known = |reg: Reg| self.saves.iter().position(|save| save.0 == reg);
        if result.is_virt() && is_special(source) && known(source).is_none() {
            self.saves.push((source, copy));
        } else if let Some(index) = known(result).filter(|_| source.is_virt()) {
            if func[self.saves[index].1].op(0).reg() == source {
                func.removed(&[copy], || "removed: the register still holds this value".into());
                return true;
            }
            self.saves.swap_remove(index);
        }
        false
    }
}

/// Commutes the two-address instructions that carry a value round a loop so that it is always the tied operand.
/// The PHI then needs no copy.
fn align_recurrence(func: &mut Function, phi: Inst) -> Option<()> {
    let limit = func.options.get(RECURRENCE_LIMIT).min(64) as usize;
    let (mut value, mut chain) = (func[phi].op(0).reg(), Vec::new());
    while func[phi].phi_inputs().all(|input| input.1.reg() != value) {
        let at = func.only_use(value).filter(|_| chain.len() < limit)?;
        let data = &func[at.inst];
        let tied = data.tied_use(0).filter(|_| data.desc().num_defs() == 1 && data.op(0).is_virt())?;
        if tied != at.index {
            func.target.commutable_pair(func, at.inst, [Some(at.index), None]).filter(|pair| pair.contains(&tied))?;
        }
        chain.push((at, tied));
        value = data.op(0).reg();
    }
    for (at, tied) in chain.into_iter().filter(|link| link.0.index != link.1) {
        func.target.commute(func, at.inst, [at.index, tied]);
        func.did(&[at.inst], || "commuted, so that the value that goes round the loop stays in one register".into());
    }
    Some(())
}
