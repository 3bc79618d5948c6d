//! Rules for blocks: their edges, how they end, and the order of their instructions.

use mir::target::Exit;
use mir::{Block, Inst, Properties, ir, op};
use rustc_hash::FxHashSet;

use super::Verifier;

impl Verifier<'_> {
    pub(super) fn edge_lists(&mut self) {
        let func = self.func;
        for block in func.blocks() {
            for (list, name) in [(func[block].preds(), "predecessor"), (func[block].succs(), "successor")] {
                if list.len() > 1 && list.iter().collect::<FxHashSet<_>>().len() < list.len() {
                    self.in_block(block, format!("MBB has duplicate entries in its {name} list."));
                }
            }
        }
    }

    pub(super) fn block(&mut self, block: Block) {
        let func = self.func;
        self.entrance(block);
        if let Some(exit) = func.analyze_exit(block) {
            self.exit(block, &exit);
        }
        self.flow.enter(func, block);
        let mut last_slot = self.slots.map(|slots| slots.start(block));
        let (mut first_terminator, mut is_after_phis): (Option<Inst>, _) = (None, false);
        for head in func.insts(block) {
            if let Some(slot) = self.slots.and_then(|slots| slots.get(head))
                && let Some(last) = last_slot.replace(slot).filter(|&last| slot <= last)
            {
                self.at_inst(head, "Instruction index out of order")
                    .line(format_args!("Last instruction was at {last}"));
            }
            if func[head].is_terminator() {
                first_terminator.get_or_insert(head);
            } else if let Some(first) =
                first_terminator.filter(|&first| func[first].opcode() != op::G_INVOKE_REGION_START)
            {
                let report = self.at_inst(head, "Non-terminator instruction after the first terminator");
                report.explain(format_args!("First terminator was:\t{}", func.dump_inst(first)));
            }
            for inst in func.bundle(head) {
                self.instruction(inst, is_after_phis);
                is_after_phis |= !func[inst].is_phi();
                (0..func[inst].num_operands()).for_each(|index| self.operand(inst.op(index)));
            }
            self.flow.step(block);
        }
        self.flow.leave(func, block);
        if let (Some(end), Some(last)) = (self.slots.map(|slots| slots.end(block)), last_slot)
            && end <= last
        {
            let report = self.in_block(block, "Block ends before last instruction index");
            report.line(format_args!("Block ends at {end} last instruction was at {last}"));
        }
    }

    fn entrance(&mut self, block: Block) {
        let (func, data) = (self.func, &self.func[block]);
        let may_have_live_ins = block == func.entry() || data.is_landing_pad || data.is_asm_branch_target;
        if !may_have_live_ins && !self.has(Properties::NO_PHIS) && func.tracks_liveness() {
            for live_in in data.live_ins.iter().filter(|live_in| func.is_allocatable(live_in.reg)) {
                self.in_block(
                    block,
                    "MBB has allocatable live-in, but isn't entry, landing-pad, or inlineasm-br-indirect-target.",
                )
                .field("p. register", func.show_reg(live_in.reg));
            }
        }
        let is_used = |taken: ir::BlockId| {
            func.ir.is_address_taken(taken) || func.block_addresses.iter().any(|address| address.1 == taken)
        };
        if data.ir_address_taken.is_some_and(|taken| !is_used(taken)) {
            self.in_block(block, "ir-block-address-taken is associated with basic block not used by a blockaddress.");
        }
        for (list, name) in [(data.succs(), "successor"), (data.preds(), "predecessor")] {
            for _ in list.iter().filter(|&&other| func[other].is_erased()) {
                self.in_block(block, format!("MBB has {name} that isn't part of the function."));
            }
        }
        let mut landing_pads = data.succs().iter().filter(|&&succ| func[succ].is_landing_pad);
        if landing_pads.next().is_some_and(|first| landing_pads.any(|other| other != first)) {
            self.in_block(block, "MBB has more than one landing pad successor");
        }
    }

    fn exit(&mut self, block: Block, exit: &Exit) {
        let func = self.func;
        let last = func.last_inst(block);
        let mut report = |message: &str| _ = self.in_block(block, message).shown_by(last);
        let may_fall = exit.otherwise.is_none() && (exit.taken.is_none() || exit.is_conditional());
        let how = match (exit.taken, exit.otherwise) {
            (None, _) => "unconditional fall-through",
            (_, Some(_)) => "conditional branch/branch",
            _ if may_fall => "conditional branch/fall-through",
            _ => "unconditional branch",
        };
        let fault = match last.map(|last| &func[last]) {
            Some(last) if may_fall && last.is_barrier() => Some("ends with a barrier instruction"),
            _ if exit.taken.is_none() => None,
            None => Some("doesn't contain any instructions"),
            Some(last) if !may_fall && !last.is_barrier() => Some("doesn't end with a barrier instruction"),
            Some(last) => (!last.is_terminator()).then_some("the branch isn't a terminator instruction"),
        };
        let condition_fault = match (exit.taken, exit.otherwise, exit.is_conditional()) {
            (None, _, true) => Some("has a condition"),
            (_, Some(_), false) => Some("there's no condition"),
            _ => None,
        };
        for fault in fault.into_iter().chain(condition_fault) {
            report(&format!("MBB exits via {how} but {fault}!"));
        }

        if exit.taken.is_some_and(|taken| !func.has_edge(block, taken)) {
            report("MBB exits via jump or conditional branch, but its target isn't a CFG successor!");
        }
        if exit.otherwise.is_some_and(|otherwise| !func.has_edge(block, otherwise)) {
            report("MBB exits via conditional branch, but its target isn't a CFG successor!");
        }
        let next = func.next_block(block);
        match next {
            _ if !may_fall || !exit.is_conditional() => {}
            None => report("MBB conditionally falls through out of function!"),
            Some(next) if func.has_edge(block, next) => {}
            _ => report(
                "MBB exits via conditional branch/fall-through but the CFG successors don't match the actual successors!",
            ),
        }
        for &succ in func[block].succs() {
            let is_target = [exit.taken, exit.otherwise, next.filter(|_| may_fall)].contains(&Some(succ));
            if !is_target && !func[succ].is_landing_pad && !func[succ].is_asm_branch_target {
                report(
                    "MBB has unexpected successors which are not branch targets, fallthrough, EHPads, or inlineasm_br targets.",
                );
            }
        }
    }

    pub(super) fn debug_numbers(&mut self) {
        let (func, mut seen) = (self.func, FxHashSet::default());
        if func.ir.subprogram_of(func.id).is_some() {
            for inst in
                func.body().filter(|&inst| func[inst].debug_number() != 0 && !seen.insert(func[inst].debug_number()))
            {
                self.at_inst(inst, "Instruction has a duplicated value tracking number");
            }
        }
    }
}
