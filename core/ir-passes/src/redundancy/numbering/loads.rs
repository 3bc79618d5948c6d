//! Replaces a load whose value is known on every path to it.

use super::Numbering;
use super::forwarding::Supply;
use crate::edit::ssa::SsaUpdater;
use crate::memory::dependence::Dependence;
use crate::prelude::*;

pub(super) const MAX_SOURCES: Flag<u32> =
    Flag::count("gvn-max-num-deps", 100, "gvn leaves a load that depends on more blocks than this.");

/// The blocks in which the paths to a load end.
#[derive(Default)]
pub(super) struct Ends {
    /// A dead block needs no value.
    pub supplied: Vec<(BlockId, Option<Supply>)>,
    pub lacking: Vec<BlockId>,
}

impl Numbering<'_> {
    pub(super) fn replace_load(&mut self, load: ValueId) -> bool {
        if !self.ir[load].is_unordered() {
            return false;
        }
        if !self.ir.is_used(load) {
            self.cx.did(load, || "erased: nothing uses it");
            self.erase(load);
            return true;
        }
        let dependence = self.dependences.in_own_block(self.ir, &self.shape.dominators, load);
        if dependence == Dependence::Above {
            return self.replace_load_from_above(load);
        }
        let Some(supply) = self.supply(load, dependence, self.ir[load].address()) else { return false };
        self.cx.did(load, || "replaced: its block has stored or loaded the value already");
        let value = supply.deliver(self.ir, load, load);
        self.replace(load, value);
        true
    }

    /// After a store with the same mask, only the choice of lanes is left.
    pub(super) fn replace_masked_load(&mut self, load: ValueId) -> bool {
        let Dependence::Exact(store) = self.dependences.in_own_block(self.ir, &self.shape.dominators, load) else {
            return false;
        };
        let (ty, ir) = (self.ir[load].ty, &mut *self.ir);
        let (Some([value, _, mask]), &[_, same, other]) =
            (ir.as_intrinsic(store, intrinsic::MASKED_STORE), ir[load].args())
        else {
            return false;
        };
        if mask != same || ir.value_type(value) != ty {
            return false;
        }
        let select = ir.insert(Pos::Before(load), Draft::new(Op::Select, ty, &[mask, value, other]), "");
        ir.set_origin(select, load);
        self.cx.did(select, || "takes the lanes that were just stored");
        self.replace(load, select);
        true
    }

    fn replace_load_from_above(&mut self, load: ValueId) -> bool {
        if ["sanitize_address", "sanitize_hwaddress"].iter().any(|attr| self.ir.func(self.function).has_attr(attr)) {
            return false;
        }
        let Some(sources) = self.dependences.above_load(self.ir, &self.shape.dominators, load) else { return false };
        if sources.len() > self.cx.get(MAX_SOURCES) as usize
            || matches!(sources[..], [only] if only.dependence.inst().is_none())
        {
            return false;
        }
        // An index that is a phi lets the address be found in the predecessors.
        let (address, mut has_changed) = (self.ir[load].operands[0], false);
        if self.ir.instruction(address).is_some_and(|inst| inst.op == Op::GetElementPtr) {
            for index in 1..self.ir[address].operands.len() {
                has_changed |= self.complete(self.ir[address].operands[index]);
            }
        }
        let mut ends = Ends::default();
        for source in sources {
            if self.dead_blocks.contains(&source.block) {
                ends.supplied.push((source.block, None));
            } else if let Some(supply) = self.supply(load, source.dependence, source.pointer) {
                ends.supplied.push((source.block, Some(supply)));
            } else {
                ends.lacking.push(source.block);
            }
        }
        if ends.supplied.is_empty() {
            return has_changed;
        }
        if !ends.lacking.is_empty() {
            return self.complete_load(load, ends) || has_changed;
        }
        self.cx.did(load, || "replaced: its value is known on every path");
        let (loc, block) = (self.ir[load].loc(), self.ir[load].parent);
        let value = self.gather(load, &ends);
        if loc.is_some() && self.ir.block_of(value) == Some(block) {
            self.ir.set_loc(value, loc);
        }
        true
    }

    /// Replaces `load` by the values from all its paths, with phis where they meet.
    pub(super) fn gather(&mut self, load: ValueId, ends: &Ends) -> ValueId {
        let (home, ir) = (self.ir[load].parent, &mut *self.ir);
        let mut updater = SsaUpdater::new(ir[load].ty, ir.name(load));
        let mut value = match ends.supplied[..] {
            [(block, Some(only))] if self.shape.dominators.strictly_dominates(block, home) => {
                only.deliver(ir, load, ir.end(block))
            }
            _ => {
                for &(block, supply) in &ends.supplied {
                    let is_itself = block == home
                        && matches!(supply, Some(Supply::Value(it, _) | Supply::Load(it, _)) if it == load);
                    if let Some(supply) = supply
                        && !is_itself
                        && updater.known_at_end(block).is_none()
                    {
                        updater.define(block, supply.deliver(ir, load, ir.end(block)));
                    }
                }
                updater.value_on_entry(ir, home)
            }
        };
        if value == load {
            value = ir.poison(ir[load].ty);
        }
        updater.new_phis.iter().for_each(|&phi| ir.set_origin(phi, load));
        if ir.op(value) == Some(Op::Phi) {
            ir.take_name(value, load);
        }
        self.replace(load, value);
        value
    }
}
