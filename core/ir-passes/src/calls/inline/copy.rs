//! Copies the part of the callee that the arguments let run, and simplifies it.

use ir::{Metadata, RecordKind, ValueKind};
use ir_analysis::values::Scope;

use super::Site;
use crate::edit::branches::fold_terminator;
use crate::edit::dead::erase_blocks;
use crate::edit::merge::fold_single_entry_phis;
use crate::prelude::*;
use crate::simplify::constants::fold_instruction;
use crate::simplify::simplify;

/// Each instruction of the callee that is left in the copy, with its counterpart.
pub(super) type Pairs = OrderedMap<ValueId, ValueId>;

pub(super) struct Copy {
    pub pairs: Pairs,
    /// It has an `alloca` that cannot move to the caller's entry.
    pub grows_stack: bool,
}

struct Copier<'a> {
    site: Site,
    scope: Scope<'a>,
    /// What stands for a value of the callee, or for a copy that was simplified away.
    values: FxHashMap<ValueId, ValueId>,
    blocks: FxHashMap<BlockId, BlockId>,
    copy: Copy,
}

impl Copy {
    pub(super) fn new(ir: &mut Module, site: Site, arguments: &[ValueId], cx: &Context) -> Copy {
        let mut copier = Copier {
            site,
            scope: Scope::new(cx),
            values: ir.args(site.callee).zip(arguments.iter().copied()).collect(),
            blocks: FxHashMap::default(),
            copy: Copy { pairs: Pairs::default(), grows_stack: false },
        };
        // Depth first, so that a value is copied before all its users but phis.
        let mut pending = vec![ir.entry(site.callee)];
        while let Some(block) = pending.pop() {
            if !copier.blocks.contains_key(&block) {
                let end = copier.copy_block(ir, block);
                pending.extend(&ir[end].blocks);
            }
        }
        copier.connect(ir);
        copier.simplify(ir);
        copier.map_records(ir);
        tidy_flow(ir, site);
        copier.copy.pairs.retain(|_, new| !ir.is_erased(*new));
        copier.copy
    }
}

fn suffixed(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!("{name}.i") }
}

impl Copier<'_> {
    fn mapped(&self, mut value: ValueId) -> ValueId {
        while let Some(&next) = self.values.get(&value) {
            value = next;
        }
        value
    }

    fn map_operands(&self, ir: &mut Module, inst: ValueId) {
        for index in 0..ir[inst].operands.len() {
            let mut operand = self.mapped(ir[inst].operands[index]);
            if let Some(wrapper) = ir.as_metadata(operand) {
                let wrapper = self.map_wrapped(ir, wrapper);
                operand = ir.metadata_value(wrapper);
            }
            ir.set_operand(inst, index, operand);
        }
    }

    /// Gives the terminator, which still names the callee's blocks.
    fn copy_block(&mut self, ir: &mut Module, old: BlockId) -> ValueId {
        let block = ir.new_block(self.site.caller, &suffixed(ir.block_name(old)), None);
        self.blocks.insert(old, block);
        let mut records = Vec::new();
        for inst in ir.insts(old).collect::<Vec<_>>() {
            records.extend_from_slice(&ir[inst].records);
            if ir.intrinsic(inst) == Some(intrinsic::FAKE_USE) {
                continue;
            }
            let new = self.place_copy(ir, inst, block);
            if ir[new].op != Op::Phi && !ir[new].op.is_terminator() {
                self.map_operands(ir, new);
                if let Some(constant) = fold_instruction(ir, self.scope, new).filter(|_| ir.is_dead(new)) {
                    self.values.insert(inst, constant);
                    ir.erase(new);
                    continue;
                }
            }
            if !ir.name(inst).is_empty() {
                ir.set_name(new, &suffixed(ir.name(inst)));
            }
            *ir.records_mut(new) = std::mem::take(&mut records);
            self.values.insert(inst, new);
            self.copy.pairs.insert(inst, new);
            if ir[inst].op == Op::Alloca {
                self.copy.grows_stack |= !ir.is_entry(old) || ir.as_int(ir[inst].operands[0]).is_none();
            }
        }
        ir.end(block)
    }

    fn place_copy(&self, ir: &mut Module, inst: ValueId, block: BlockId) -> ValueId {
        let is_strict = ir.func(self.site.caller).has_attr("strictfp");
        let mut b = Builder::at_end(ir, block);
        b.origin = Some(inst);
        b.is_strict = is_strict;
        if let Some(target) = self.decided_target(b.ir, inst) {
            b.loc = b.ir[inst].loc();
            return b.jump(target);
        } else if is_strict && let Some(call) = constrained(&mut b, inst) {
            return call;
        }
        let new = ir.duplicate(inst);
        ir.place(new, Pos::End(block));
        if is_strict
            && ir[new].op == Op::Call
            && let Some(call) = ir.call_mut(new)
        {
            call.attrs.add("strictfp");
        }
        new
    }

    /// Where a branch or a switch goes, if its condition has become a number.
    fn decided_target(&self, ir: &Module, inst: ValueId) -> Option<BlockId> {
        let end = &ir[inst];
        let condition = self.mapped(*end.operands.first()?);
        ir.as_int(condition)?;
        match end.op {
            Op::Br => Some(end.blocks[usize::from(ir.is_zero(condition))]),
            Op::Switch => {
                Some(end.incoming().skip(1).find(|case| case.0 == condition).map_or(end.blocks[0], |it| it.1))
            }
            _ => None,
        }
    }

    /// Puts the blocks in the callee's order, and points terminators and phis at the copies.
    fn connect(&self, ir: &mut Module) {
        let order: Vec<BlockId> =
            ir.blocks(self.site.callee).iter().filter_map(|it| self.blocks.get(it)).copied().collect();
        ir.func_mut(self.site.caller).blocks[self.site.own_blocks..].copy_from_slice(&order);
        for &block in &order {
            let end = ir.end(block);
            self.map_operands(ir, end);
            for index in 0..ir[end].blocks.len() {
                ir.set_successor(end, index, self.blocks[&ir[end].blocks[index]]);
            }
        }
        for block in order {
            let phis: Vec<ValueId> = ir.phis(block).collect();
            for &phi in &phis {
                for index in (0..ir[phi].blocks.len()).rev() {
                    if let Some(&from) = self.blocks.get(&ir[phi].blocks[index]) {
                        ir.set_operand(phi, index, self.mapped(ir[phi].operands[index]));
                        ir.set_incoming_block(phi, index, from);
                    } else {
                        ir.remove_incoming(phi, index);
                    }
                }
            }
            for phi in phis {
                drop_lost_edges(ir, phi);
            }
        }
    }

    fn simplify(&mut self, ir: &mut Module) {
        for inst in ir.body(self.site.callee).collect::<Vec<_>>() {
            let Some(&new) = self.copy.pairs.get(&inst) else { continue };
            let Some(simpler) = simplify(ir, self.scope, new).filter(|&simpler| simpler != new) else { continue };
            ir.replace_uses(new, simpler);
            if ir.is_dead(new) {
                ir.erase(new);
                self.values.insert(new, simpler);
            }
        }
    }

    fn map_records(&self, ir: &mut Module) {
        const ASSIGNED_ADDRESS: usize = 4;
        for inst in self.site.insts(ir) {
            let mut records = std::mem::take(ir.records_mut(inst));
            for record in &mut records {
                record.operands[0] = self.map_wrapped(ir, record.operands[0]);
                if record.kind == RecordKind::Assign {
                    record.operands[ASSIGNED_ADDRESS] = self.map_wrapped(ir, record.operands[ASSIGNED_ADDRESS]);
                }
            }
            *ir.records_mut(inst) = records;
        }
    }

    /// If one of the values in it was not copied, all become `poison`.
    fn map_wrapped(&self, ir: &mut Module, wrapper: MdId) -> MdId {
        let mut content = ir.md(wrapper).clone();
        let values = match &mut content {
            Metadata::Value(value) => std::slice::from_mut(value),
            Metadata::ArgList(values) => values,
            _ => return wrapper,
        };
        let is_lost =
            |value| matches!(ir.value(value).kind, ValueKind::Instruction(_)) && !self.values.contains_key(&value);
        let has_lost = values.iter().copied().any(is_lost);
        for value in values {
            *value = if has_lost { ir.poison(ir.value_type(*value)) } else { self.mapped(*value) };
        }
        ir.intern_md(content)
    }
}

/// A block that was copied may no longer lead here, or by fewer edges.
fn drop_lost_edges(ir: &mut Module, phi: ValueId) {
    let mut edges: FxHashMap<BlockId, usize> = FxHashMap::default();
    for pred in ir.preds(ir[phi].parent) {
        *edges.entry(pred).or_default() += 1;
    }
    ir.remove_incoming_if(phi, |from| {
        let left = edges.entry(from).or_default();
        std::mem::replace(left, left.saturating_sub(1)) == 0
    });
}

/// In a `strictfp` function, float operations must be constrained intrinsics. These say what plain ones assume.
fn constrained(b: &mut Builder, inst: ValueId) -> Option<ValueId> {
    use Op::*;
    let (name, mut args) = match b.ir[inst].op {
        op @ (FAdd | FSub | FMul | FDiv | FRem | FCmp | FpExt | FpTrunc | SiToFp | UiToFp | FpToSi | FpToUi) => {
            (op.name(), b.ir[inst].operands.clone())
        }
        _ => (b.intrinsic_name(b.intrinsic(inst)?).strip_prefix("llvm.")?, b.ir[inst].args().to_vec()),
    };
    let name = format!("llvm.experimental.constrained.{name}");
    let strict = b.intrinsic_named(&name).filter(|&found| b.intrinsic_name(found) == name)?;
    let (ty, predicate) = (b.ir[inst].ty, b.ir[inst].predicate());
    let mut word = |text: &str| {
        let string = b.intern_md(Metadata::String(text.into()));
        b.metadata_value(string)
    };
    args.extend(predicate.map(|predicate| word(predicate.name())));
    let modes = [word("round.tonearest"), word("fpexcept.ignore")];
    let (args, overloads) = [&modes[..], &modes[1..]].into_iter().find_map(|modes| {
        let args = [&args, modes].concat();
        let types: Vec<TypeId> = args.iter().map(|&arg| b.value_type(arg)).collect();
        Some((args, b.intrinsic_overloads(strict, ty, &types)?))
    })?;
    let name = format!("{}.strict", b.name(inst));
    Some(b.named(name).call_intrinsic(strict, &overloads, &args))
}

/// Simplifying has decided more branches.
fn tidy_flow(ir: &mut Module, site: Site) {
    let blocks = site.blocks(ir).to_vec();
    for &block in &blocks {
        fold_terminator(ir, block, false);
    }
    let reached: FxHashSet<BlockId> = Walk::from(&*ir, Some(blocks[0])).reverse_post_order().into_iter().collect();
    erase_blocks(ir, &Vec::from_iter(blocks.iter().copied().filter(|block| !reached.contains(block))), false);
    for block in blocks {
        while let Some(jump) = ir.terminator_of(block)
            && let Some(next) = ir[jump].as_jump().filter(|&next| ir.single_pred(next).is_some())
        {
            fold_single_entry_phis(ir, next);
            ir.erase(jump);
            super::weave::dissolve(ir, next, Pos::End(block));
        }
    }
}
