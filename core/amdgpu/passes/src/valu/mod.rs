//! Moving scalar instructions to the vector unit, and making operands legal where their banks are wrong.

mod addr64;
mod counterpart;
pub mod legalize;
mod rewrite;
mod split;
pub mod waterfall;

use std::collections::VecDeque;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::prelude::*;

/// Moves `roots`, whose values differ between lanes, to the vector unit, and after them all that reads their results.
pub fn move_to_valu(func: &mut Function, roots: impl IntoIterator<Item = Inst>) -> Result<()> {
    let mut work = Worklist::default();
    for root in roots {
        work.push(func, root);
    }
    while let Some(inst) = work.queue.pop_front() {
        work.queued.remove(&inst);
        rewrite::rewrite(func, &mut work, inst)?;
    }
    for inst in std::mem::take(&mut work.with_descriptor) {
        rewrite::rewrite(func, &mut work, inst)?;
    }
    Ok(())
}

#[derive(Default)]
struct Worklist {
    queue: VecDeque<Inst>,
    queued: FxHashSet<Inst>,
    /// These go last, so that one loop serves all of an instruction's operands that turn out to need one.
    with_descriptor: IndexSet<Inst, FxBuildHasher>,
}

impl Worklist {
    fn push(&mut self, func: &Function, inst: Inst) {
        if func[inst].has_operand(Name::Srsrc) {
            self.with_descriptor.insert(inst);
        } else if self.queued.insert(inst) {
            self.queue.push_back(inst);
        }
    }

    /// Queues the readers of `reg` that cannot take a vector register.
    fn push_users(&mut self, func: &mut Function, reg: Reg) {
        for used in func.all_uses(reg).collect::<Vec<_>>() {
            let deciding = if passes_value_on(func[used.inst].opcode()) { used.inst.op(0) } else { used };
            let Some(class) = func.class_at(deciding) else { continue };
            func.constrain(reg, class);
            if class.has_vector_regs() {
                legalize::fit_half(func, deciding);
            } else {
                self.push(func, used.inst);
            }
        }
    }

    /// Puts `new` in the place of the result of `inst`, and queues its readers.
    fn replace_result(&mut self, func: &mut Function, inst: Inst, new: Reg) {
        func.replace_reg(func[inst].op(0).reg(), new);
        self.push_users(func, new);
    }
}

/// Whether the opcode works in any bank, so that the class of its result says what it can take.
fn passes_value_on(opcode: Opcode) -> bool {
    use op::*;
    matches!(opcode, COPY | WQM | SOFT_WQM | STRICT_WWM | STRICT_WQM | REG_SEQUENCE | PHI | INSERT_SUBREG)
}
