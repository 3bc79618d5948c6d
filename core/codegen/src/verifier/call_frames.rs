//! Rules for the stack: the frames of calls open and close in pairs on every path, and a protector is on top.

use cranelift_entity::SecondaryMap;
use mir::{Block, Inst, StackId};

use super::Verifier;

#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// Negative within a frame, as llc prints it.
    offset: i32,
    is_open: bool,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "({}, {})", self.offset, u8::from(self.is_open))
    }
}

/// The state on entry and on exit.
type States = SecondaryMap<Block, Option<(State, State)>>;

impl Verifier<'_> {
    /// Each block starts in the state of the one that a depth-first walk came from.
    pub(super) fn call_frames(&mut self) {
        let func = self.func;
        let Some([open, close]) = self.rules.call_frame_opcodes() else { return };
        let (mut states, mut pending) = (States::new(), vec![(func.entry(), State::default())]);
        while let Some((block, entry)) = pending.pop() {
            if states[block].is_some() {
                continue;
            }
            let (stated, computed) = (func[block].call_frame_size, entry.offset.wrapping_neg());
            if stated as i32 != computed {
                self.in_block(block, "Call frame size on entry does not match value computed from predecessor")
                    .explain(format_args!(
                        "Call frame size on entry {stated} does not match value computed from predecessor {computed}"
                    ));
            }
            let marks = func.insts(block).filter(|&inst| [open, close].contains(&func[inst].opcode()));
            let exit = marks.fold(entry, |state, inst| self.frame_mark(inst, func[inst].opcode() == open, state));
            states[block] = Some((entry, exit));
            self.compare_states(block, entry, exit, &states);
            pending.extend(func[block].succs().iter().rev().map(|&succ| (succ, exit)));
        }
    }

    fn frame_mark(&mut self, inst: Inst, opens: bool, state: State) -> State {
        let func = self.func;
        let size = (func[inst].op(0).imm() as i32).wrapping_add(if opens { func[inst].op(1).imm() as i32 } else { 0 });
        let opened = state.offset.wrapping_abs();
        match (opens, state.is_open) {
            (true, true) => _ = self.at_inst(inst, "FrameSetup is after another FrameSetup"),
            (false, false) => _ = self.at_inst(inst, "FrameDestroy is not after a FrameSetup"),
            (false, true) if opened != size => {
                self.at_inst(inst, "FrameDestroy <n> is after FrameSetup <m>")
                    .explain(format_args!("FrameDestroy <{size}> is after FrameSetup <{opened}>."));
            }
            _ => {}
        }
        if !func.is_ssa() && !func.frame.adjusts_stack {
            self.at_inst(inst, "AdjustsStack not set in presence of a frame pseudo instruction.");
        }
        State {
            offset: if opens { state.offset.wrapping_sub(size) } else { state.offset.wrapping_add(size) },
            is_open: opens,
        }
    }

    fn compare_states(&mut self, block: Block, entry: State, exit: State, states: &States) {
        let (func, this) = (self.func, self.func.show_block(block));
        for &pred in func[block].preds() {
            if let Some((_, theirs)) = states[pred].filter(|state| state.1 != entry) {
                self.in_block(block, "The exit stack state of a predecessor is inconsistent.").explain(format_args!(
                    "Predecessor {} has exit state {theirs}, while {this} has entry state {entry}.",
                    func.show_block(pred)
                ));
            }
        }
        for &succ in func[block].succs() {
            if let Some((theirs, _)) = states[succ].filter(|state| state.0 != exit) {
                self.in_block(block, "The entry stack state of a successor is inconsistent.").explain(format_args!(
                    "Successor {} has entry state {theirs}, while {this} has exit state {exit}.",
                    func.show_block(succ)
                ));
            }
        }
        for (is_broken, fault) in [(exit.is_open, "a FrameSetup"), (exit.offset != 0, "a nonzero stack adjustment")] {
            if is_broken && func.is_return_block(block) {
                self.in_block(block, format!("A return block ends with {fault}.")).shown_by(func.last_inst(block));
            }
        }
    }

    /// This takes the stack to grow upwards.
    pub(super) fn stack_protector(&mut self) {
        let frame = &self.func.frame;
        let Some(protector) = frame.stack_protector.filter(|_| frame.stack_size != 0) else { return };
        let extent = |index| frame[index].offset..frame[index].offset.saturating_add_unsigned(frame[index].size);
        let is_guarded = |&index: &_| {
            let object: &mir::StackObject = &frame[index];
            index != protector
                && !object.is_dead
                && object.stack_id == StackId::Default
                && !object.is_variable_sized()
                && !object.is_spill_slot
        };
        let guard = extent(protector);
        let fault = frame.local_indices().filter(is_guarded).map(extent).find_map(|object| {
            if guard.start < object.end && object.start < guard.end {
                Some("Stack protector overlaps with another stack object")
            } else {
                (guard.start >= object.start).then_some("Stack protector is not the top-most object on the stack")
            }
        });
        if let Some(message) = fault {
            self.in_function(message);
        }
    }
}
