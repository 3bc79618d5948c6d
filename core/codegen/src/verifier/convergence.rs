//! Rules for convergence tokens. Natural loops stand for cycles here, so an irreducible cycle is not checked.

use cranelift_entity::SecondaryMap;
use mir::{Block, Function, Inst, op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Verifier;
use crate::analysis::{Dominators, Loops};

fn makes_token(func: &Function, inst: Inst) -> bool {
    matches!(func[inst].opcode(), op::CONVERGENCECTRL_ENTRY | op::CONVERGENCECTRL_ANCHOR | op::CONVERGENCECTRL_LOOP)
}

impl Verifier<'_> {
    fn about_token(&mut self, inst: Inst, message: &str) {
        let text = self.func.dump_inst(inst);
        self.in_function(message).shown_by(Some(inst)).line(text);
    }

    pub(super) fn convergence(&mut self) {
        let func = self.func;
        if !func.whole_body().any(|inst| makes_token(func, inst)) {
            return;
        }
        let (mut tokens, mut is_controlled) = (FxHashMap::default(), None);
        for block in func.blocks() {
            let mut follows_convergent = false;
            for inst in func.all_insts(block) {
                let token = self.token_used_by(inst);
                tokens.extend(token.map(|token| (inst, token)));
                if makes_token(func, inst) && !self.token_source(inst, token.is_some(), follows_convergent) {
                    continue;
                }
                follows_convergent |= func[inst].is_convergent();
                let uses_control = token.is_some() || makes_token(func, inst);
                if (uses_control || func[inst].is_convergent())
                    && *is_controlled.get_or_insert(uses_control) != uses_control
                {
                    self.about_token(inst, "Cannot mix controlled and uncontrolled convergence in the same function.");
                }
            }
        }
        if is_controlled == Some(true) {
            self.token_regions(&tokens);
        }
    }

    fn token_used_by(&mut self, inst: Inst) -> Option<Inst> {
        let func = self.func;
        let definers = func[inst]
            .uses()
            .filter(|operand| operand.is_virt())
            .filter_map(|operand| func.only_definer(operand.reg()));
        let mut tokens = definers.filter(|&definer| makes_token(func, definer));
        let token = tokens.next()?;
        let (message, culprit) = match tokens.next() {
            _ if !func[inst].is_convergent() => {
                ("Convergence control tokens can only be used by convergent operations.", token)
            }
            Some(second) => ("An operation can use at most one convergence control token.", second),
            None => return Some(token),
        };
        let definition = format_args!("{}: {}", func.show_reg(func[culprit].op(0).reg()), func.dump_inst(culprit));
        self.in_function(message).shown_by(Some(inst)).line(definition).line(func.dump_inst(inst));
        None
    }

    /// Returns whether the instruction stands where it may.
    fn token_source(&mut self, inst: Inst, has_token: bool, follows_convergent: bool) -> bool {
        let (func, data) = (self.func, &self.func[inst]);
        let (is_entry, is_loop) =
            (data.opcode() == op::CONVERGENCECTRL_ENTRY, data.opcode() == op::CONVERGENCECTRL_LOOP);
        let placement = [
            (is_entry && func.block_of(inst) != func.entry(), "Entry intrinsic can occur only in the entry block."),
            (
                is_entry && follows_convergent,
                "Entry intrinsic cannot be preceded by a convergent operation in the same basic block.",
            ),
            (!is_loop && has_token, "Entry or anchor intrinsic cannot have a convergencectrl token operand."),
            (is_loop && !has_token, "Loop intrinsic must have a convergencectrl token operand."),
            (
                is_loop && follows_convergent,
                "Loop intrinsic cannot be preceded by a convergent operation in the same basic block.",
            ),
        ];
        let definition = [
            (data.defs().any(|def| def.is_implicit()), "Convergence control tokens are defined explicitly."),
            (func.only_definer(data.op(0).reg()).is_none(), "Convergence control tokens must have unique definitions."),
        ];
        if let Some((_, message)) = placement.iter().chain(&definition).find(|rule| rule.0) {
            self.about_token(inst, message);
        }
        placement.iter().all(|rule| !rule.0)
    }

    /// Regions nest, and a token enters a loop only through the one heart in its header.
    fn token_regions(&mut self, tokens: &FxHashMap<Inst, Inst>) {
        let func = self.func;
        let dominators = Dominators::new(func);
        let (loops, mut has_heart) = (Loops::new(func, &dominators), FxHashSet::default());
        let mut open_on_entry = SecondaryMap::<Block, Option<Vec<Inst>>>::new();
        for block in func.reverse_post_order() {
            let mut open = open_on_entry[block].take().unwrap_or_default();
            for inst in func.insts(block) {
                let fault = tokens.get(&inst).and_then(|&token| {
                    let home = func.block_of(token);
                    if !dominators.dominates(home, block) {
                        return Some("Convergence control token must dominate all its uses.");
                    }
                    let Some(depth) = open.iter().position(|&other| other == token) else {
                        return Some("Convergence region is not well-nested.");
                    };
                    open.truncate(depth + 1);
                    let entered = loops.enclosing(block).take_while(|&outer| !loops.contains(outer, home)).last()?;
                    if func[inst].opcode() != op::CONVERGENCECTRL_LOOP {
                        Some("Convergence token used by an instruction other than llvm.experimental.convergence.loop in a cycle that does not contain the token's definition.")
                    } else if loops[entered].header != block {
                        Some("Cycle heart must dominate all blocks in the cycle.")
                    } else {
                        (!has_heart.insert(entered)).then_some("Two static convergence token uses in a cycle that does not contain either token's definition.")
                    }
                });
                fault.into_iter().for_each(|message| self.about_token(inst, message));
                open.extend(makes_token(func, inst).then_some(inst));
            }
            for &succ in func[block].succs() {
                let reaching = || {
                    open.iter().copied().take_while(|&token| dominators.dominates(func.block_of(token), succ)).collect()
                };
                open_on_entry[succ].get_or_insert_with(reaching).retain(|token| open.contains(token));
            }
        }
    }
}
