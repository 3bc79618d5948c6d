//! When one wait before a loop is better than a wait in each round.

use codegen::analysis::{LiveUnits, Loops};

use super::Waits;
use super::counts::Counter;
use super::issue::uses_vector_memory;
use super::needs::Needs;
use super::pending::{Held, Pending};
use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub struct Hoisted {
    vector_loads: bool,
    lds_loads: bool,
}

/// What a loop does with one kind of memory.
struct Traffic {
    loads: bool,
    stores: bool,
    loaded: LiveUnits,
    /// The loop reads a register that a load before it is still filling.
    reads_earlier_load: bool,
    /// The loop has to wait in each round anyway.
    waits_anyway: bool,
}

impl Traffic {
    fn new(func: &Function) -> Traffic {
        Traffic {
            loads: false,
            stores: false,
            loaded: LiveUnits::new(func),
            reads_earlier_load: false,
            waits_anyway: false,
        }
    }
}

impl Waits<'_> {
    /// Adds the waits that belong at the end of `block` for the sake of a loop. The first visit decides.
    pub(super) fn hoist_into(&mut self, block: Block, pending: &Pending, needs: &mut Needs) {
        let hoisted = match self.hoisted.get(&block) {
            Some(&hoisted) => hoisted,
            None => self.worth_hoisting(block, pending).unwrap_or_default(),
        };
        self.hoisted.insert(block, hoisted);
        let vector = Counter::VECTOR_LOADS.into_iter().filter(|_| hoisted.vector_loads);
        for counter in vector.chain(hoisted.lds_loads.then_some(Counter::Ds)).filter(|&it| !pending.is_idle(it)) {
            needs.drain(counter, pending, "leads into a loop that would otherwise wait in every round");
        }
    }

    fn worth_hoisting(&mut self, block: Block, pending: &Pending) -> Option<Hoisted> {
        let func = &*self.func;
        let &[header] = func[block].succs() else { return None };
        let loops = self.loops.get_or_insert_with(|| Loops::of_function(func));
        let id = loops.of(header).filter(|&id| loops.preheader(func, id) == Some(block))?;
        let (mut vector, mut lds, mut read) = (Traffic::new(func), Traffic::new(func), LiveUnits::new(func));
        for &member in &loops[id].blocks {
            let mut has_open_lds_store = false;
            for data in func.insts(member).map(|inst| &func[inst]) {
                has_open_lds_store =
                    data.opcode() != op::S_BARRIER && (has_open_lds_store || data.is_ds() && data.may_store());
                for used in data.uses().filter(|used| used.is_phys() && !used.is_debug() && func.is_vector(used.reg()))
                {
                    vector.waits_anyway |= !vector.loaded.is_available(used.reg());
                    lds.waits_anyway |= !lds.loaded.is_available(used.reg());
                    read.add(used.reg());
                    for unit in facts().units(used.reg()) {
                        let is_held = |counter| pending.holder(counter, Held::Unit(unit)).is_some();
                        if Counter::VECTOR_LOADS.into_iter().any(is_held) {
                            vector.reads_earlier_load = true;
                        } else if is_held(Counter::Ds) {
                            lds.reads_earlier_load = true;
                        }
                    }
                }
                let results = data.defs().filter(|def| def.is_phys()).map(Operand::reg);
                if uses_vector_memory(data) {
                    vector.loads |= data.may_load();
                    vector.stores |= data.may_store();
                    for result in results.filter(|_| data.may_load()) {
                        vector.waits_anyway |= !read.is_available(result);
                        vector.loaded.add(result);
                    }
                } else if data.is_ds() && data.may_load() && !data.may_store() {
                    results.for_each(|result| lds.loaded.add(result));
                }
            }
            lds.stores |= has_open_lds_store;
            if vector.waits_anyway && (lds.waits_anyway || !self.st.has_extended_wait_counts()) {
                return None;
            }
        }
        let shares_counter = match vector.loads {
            true => self.st.has(Feature::VmemWriteVgprInOrder),
            false => vector.stores && !self.st.has(Feature::Vscnt),
        };
        Some(Hoisted {
            vector_loads: shares_counter && vector.reads_earlier_load && !vector.waits_anyway,
            lds_loads: self.st.has_extended_wait_counts() && lds.reads_earlier_load && !lds.waits_anyway && !lds.stores,
        })
    }
}
