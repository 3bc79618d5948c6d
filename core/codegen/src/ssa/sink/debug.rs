//! The debug values that describe a result which sinks.

use mir::ir::MdId;
use mir::{Block, Function, Inst, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Dominators;

/// A source variable, the bits of it that are meant, and the call that it was inlined at.
type Variable = (Option<MdId>, Option<(u64, u64)>, Option<MdId>);

/// The debug values below the current instruction of a block.
#[derive(Default)]
pub struct DebugValues {
    /// With whether a later value of the same variable follows, which this one must not be moved past.
    by_reg: FxHashMap<Reg, Vec<(Inst, bool)>>,
    variables: FxHashSet<Variable>,
}

/// Points `value` at the source of `copy`, which stays behind, if that is possible.
fn describe_source(func: &mut Function, value: Inst, copy: Inst, reg: Reg) -> bool {
    let (result, source) = (func[copy].op(0), func[copy].op(1));
    let mentions: Vec<usize> =
        func[value].debug_locations().filter(|&index| func[value].op(index).reg() == reg).collect();
    let is_same_part = |&index: &usize| [result.sub(), source.sub()] == [func[value].op(index).sub(); 2];
    let is_possible = func[copy].is_copy() && source.is_virt() && mentions.iter().all(is_same_part);
    mentions.into_iter().filter(|_| is_possible).for_each(|index| func.set_part(value.op(index), source.part()));
    is_possible
}

impl DebugValues {
    pub fn note(&mut self, func: &Function, value: Inst) {
        let data = &func[value];
        let fragment = data.debug_expression().and_then(|md| func.ir.expression(md)?.fragment());
        let inlined_at = data.loc.and_then(|loc| func.ir.location(loc)?.inlined_at);
        let is_overridden = !self.variables.insert((data.debug_variable(), fragment, inlined_at));
        for location in data.debug_locations().map(|index| data.op(index)).filter(|location| location.is_virt()) {
            self.by_reg.entry(location.reg()).or_default().push((value, is_overridden));
        }
    }

    /// Mends those that stay in `from` now that `inst` has moved to another block, and repeats the others after it.
    pub fn follow(&self, func: &mut Function, inst: Inst, from: Block, dominators: &Dominators) {
        let (pos, to) = (func.after(inst), func.block_of(inst));
        let results: Vec<Reg> = func[inst].defs().filter(|def| def.is_virt()).map(|def| def.reg()).collect();
        if func[inst].is_copy() && func.ir.subprogram_of(func.id).is_some() {
            let mentions =
                results.iter().flat_map(|&reg| func.all_uses(reg)).filter(|at| func[at.inst].is_debug_value());
            let is_stranded = |block: Block| block != from && !dominators.dominates(to, block);
            for at in mentions.filter(|at| is_stranded(func.block_of(at.inst))).collect::<Vec<_>>() {
                func.set_part(at, func[inst].op(1).part());
            }
        }
        for reg in results {
            for &(value, is_overridden) in self.by_reg.get(&reg).into_iter().flatten() {
                if !is_overridden {
                    func.emit_duplicate(pos, value);
                }
                if !describe_source(func, value, inst, reg) {
                    func.undefine_debug_value(value);
                }
            }
        }
    }
}
