//! Leads a set of edges through one block, from which a chain of guards sends each on to its old target.
//!
//! ```text
//! a -> x            a, b -> guard:  %Guard.x = phi i1 [ true, %a ], [ false, %b ]
//! b -> y     =>                     br i1 %Guard.x, label %x, label %y
//! ```

use support::graph::EdgeChange;

use super::branches::inverted;
use crate::prelude::*;

#[derive(Default)]
pub struct Hub {
    /// Each branch's block, and those of its two targets that go through the hub.
    ways: Vec<(BlockId, [Option<BlockId>; 2])>,
    /// Blocks that were put on the edges of a `callbr`, which cannot be steered by a condition.
    pub landings: Vec<BlockId>,
}

impl Hub {
    /// Takes the edges from `block` whose targets are `chosen`.
    pub fn add(&mut self, ir: &mut Module, block: BlockId, chosen: impl Fn(BlockId) -> bool) -> Result<()> {
        let end = ir.end(block);
        let target = |index: usize| ir[end].blocks.get(index).copied().filter(|&target| chosen(target));
        match ir[end].op {
            Op::Br => self.ways.push((block, [target(0), target(1)])),
            Op::CallBr => {
                for (index, target) in
                    ir[end].blocks.clone().into_iter().enumerate().filter(|&(_, target)| chosen(target))
                {
                    let name = format!("{}.target.{}", ir.block_name(block), ir.block_name(target));
                    let landing = ir.new_block(ir[block].function, &name, None);
                    ir.replace_incoming_block(target, block, landing);
                    ir.set_successor(end, index, landing);
                    ir.insert(Pos::End(landing), Draft::jump(target), "");
                    self.ways.push((landing, [Some(target), None]));
                    self.landings.push(landing);
                }
            }
            op => {
                return Err(Error::crash(format!(
                    "a cycle cannot be given one entry and one exit across this {}",
                    op.name()
                ))
                .at(ir[end].span));
            }
        }
        Ok(())
    }

    /// Takes an edge from `block` to `target`. Of a branch's two edges there, the second stays.
    pub fn add_edge(&mut self, ir: &mut Module, block: BlockId, target: BlockId) -> Result<()> {
        self.add(ir, block, |other| other == target)?;
        if let Some((_, [Some(_), second])) = self.ways.last_mut() {
            *second = None;
        }
        Ok(())
    }

    pub fn sources(&self) -> impl Iterator<Item = BlockId> {
        self.ways.iter().map(|&(source, _)| source)
    }

    pub fn targets(&self) -> OrderedSet<BlockId> {
        self.edges().map(|(_, target)| target).collect()
    }

    fn edges(&self) -> impl Iterator<Item = (BlockId, BlockId)> {
        self.ways
            .iter()
            .flat_map(|&(source, targets)| targets.into_iter().flatten().map(move |target| (source, target)))
    }

    /// Returns the guards, of which there are none for a single target. With more than `max_flags` targets, one number says
    /// where to go.
    pub fn build(&self, ir: &mut Module, prefix: &str, max_flags: usize, dominators: &mut Dominators) -> Vec<BlockId> {
        let targets = self.targets();
        let Some(&last) = targets.last() else { return Vec::new() };
        let function = ir[last].function;
        if !self.landings.is_empty() {
            *dominators = Dominators::new(&ir.cfg(function));
        }
        let guards: Vec<BlockId> =
            (1..targets.len()).map(|_| ir.new_block(function, &format!("{prefix}.guard"), None)).collect();
        let Some(&first) = guards.first() else { return guards };
        let mut turned = Vec::new();
        let conditions = if targets.len() <= max_flags {
            self.steer_by_flags(ir, first, &targets, &mut turned)
        } else {
            self.steer_by_number(ir, &guards, &targets)
        };
        let mut changes: Vec<_> = self
            .edges()
            .collect::<OrderedSet<_>>()
            .into_iter()
            .map(|(from, to)| EdgeChange::Removed(from, to))
            .collect();
        changes.extend(self.sources().map(|source| EdgeChange::Added(source, first)));
        for (index, &guard) in guards.iter().enumerate() {
            let onward = [targets[index], guards.get(index + 1).copied().unwrap_or(last)];
            ir.insert(Pos::End(guard), Draft::fork(conditions[index], onward[0], onward[1]), "");
            changes.extend(onward.map(|next| EdgeChange::Added(guard, next)));
        }
        for (index, &target) in targets.iter().enumerate() {
            self.move_phis(ir, target, first, guards[index.min(guards.len() - 1)]);
        }
        dominators.apply(&ir.cfg(function), &changes);
        for condition in turned {
            if ir.block_of(condition).is_some() && !ir.is_used(condition) {
                ir.erase(condition);
            }
        }
        guards
    }

    /// One phi for each target but the last. `turned` gets the conditions whose opposites were taken.
    fn steer_by_flags(
        &self,
        ir: &mut Module,
        hub: BlockId,
        targets: &OrderedSet<BlockId>,
        turned: &mut Vec<ValueId>,
    ) -> Vec<ValueId> {
        let mut flag = |&target: &BlockId| {
            ir.insert_phi(Pos::End(hub), TypeId::I1, self.ways.len(), &format!("Guard.{}", ir.block_name(target)))
        };
        let flags: Vec<ValueId> = targets.iter().take(targets.len() - 1).map(&mut flag).collect();
        for &(source, own) in &self.ways {
            // The guard for the earlier of two targets decides, and lanes that pass it take the other.
            let mut undecided = divert(ir, source, own, hub);
            for (&flag, &target) in flags.iter().zip(targets) {
                let value = match undecided.take_if(|_| own.contains(&Some(target))) {
                    None => ir.boolean(own.contains(&Some(target))),
                    Some(condition) if own[0] == Some(target) => condition,
                    Some(condition) => {
                        turned.push(condition);
                        inverted(ir, condition)
                    }
                };
                ir.add_incoming(flag, value, source);
            }
        }
        flags
    }

    fn steer_by_number(&self, ir: &mut Module, guards: &[BlockId], targets: &OrderedSet<BlockId>) -> Vec<ValueId> {
        let chosen = ir.insert_phi(Pos::End(guards[0]), TypeId::I32, self.ways.len(), "merged.bb.idx");
        for &(source, own) in &self.ways {
            let numbers: Vec<ValueId> = own
                .iter()
                .flatten()
                .filter_map(|target| targets.get_index_of(target))
                .map(|number| ir.i32(number as u32))
                .collect();
            let number = match divert(ir, source, own, guards[0]) {
                Some(condition) => {
                    let select = Draft::new(Op::Select, TypeId::I32, &[condition, numbers[0], numbers[1]]);
                    ir.insert(ir.pos_before_end(source), select, "target.bb.idx")
                }
                None => numbers[0],
            };
            ir.add_incoming(chosen, number, source);
        }
        let test = |(number, (&guard, &target)): (usize, (&BlockId, &BlockId))| {
            let name = format!("{}.predicate", ir.block_name(target));
            Builder::at_end(ir, guard).named(name).compare(Predicate::Eq, chosen, number)
        };
        guards.iter().zip(targets).enumerate().map(test).collect()
    }

    /// What the phis of `target` took from the sources they now take from `guard`, through phis in `hub`.
    fn move_phis(&self, ir: &mut Module, target: BlockId, hub: BlockId, guard: BlockId) {
        for phi in ir.phis(target).collect::<Vec<_>>() {
            let (ty, name) = (ir[phi].ty, format!("{}.moved", ir.name(phi)));
            let (mut moved, poison) = (ir.insert_phi(ir.pos_at_start(hub), ty, self.ways.len(), &name), ir.poison(ty));
            ir.set_origin(moved, phi);
            for source in self.sources() {
                let value = ir
                    .remove_incoming_from(phi, source)
                    .map_or(poison, |value| if source == target { moved } else { value });
                ir.add_incoming(moved, value, source);
            }
            if ir[moved].operands.iter().all(|&value| ir.is_undef(value)) {
                ir.erase(std::mem::replace(&mut moved, poison));
            }
            if ir[phi].operands.is_empty() {
                ir.replace(phi, moved);
            } else {
                ir.add_incoming(phi, moved, guard);
            }
        }
    }
}

/// Leads the edges of `source` to `hub`. If both go there, this gives the condition that chose between them.
fn divert(ir: &mut Module, source: BlockId, own: [Option<BlockId>; 2], hub: BlockId) -> Option<ValueId> {
    let branch = ir.end(source);
    if own.contains(&None) {
        ir.set_successor(branch, usize::from(own[0].is_none()), hub);
        return None;
    }
    ir.erase(branch);
    let jump = ir.insert(Pos::End(source), Draft::jump(hub), "");
    ir.set_origin(jump, branch);
    Some(ir[branch].operands[0])
}
