//! One instruction, as MIR or as a line of a dump.

use super::{Printer, Style, join};
use crate::inline_asm::{self, Group, Kind};
use crate::{Inst, InstData, InstFlags, ir, op, put};

impl Printer<'_> {
    pub(super) fn instruction(&self, out: &mut String, inst: Inst) {
        let data = &self.func[inst];
        let mut state = OperandState { show_ties: self.style == Style::Dump || has_unusual_ties(data), typed: 0 };
        let results = data.operands().iter().take_while(|operand| operand.is_def() && !operand.is_implicit()).count();
        join(out, ", ", 0..results, |out, index| self.operand(out, data, index, true, &mut state));
        out.push_str(if results > 0 { " = " } else { "" });
        let undumped = InstFlags::UNPREDICTABLE | InstFlags::NO_CONVERGENT;
        for flag in (if self.style == Style::Dump { data.flags - undumped } else { data.flags })
            .difference(InstFlags::RANGE_SPLIT)
            .iter()
        {
            out.extend([InstFlags::WORDS[flag.bits().trailing_zeros() as usize], " "]);
        }
        out.push_str(data.name());
        let mut separator = " ";
        let mut next = |out: &mut String| out.push_str(std::mem::replace(&mut separator, ", "));
        for index in results..data.num_operands() {
            if self.style == Style::Dump && data.is_inline_asm() && index == inline_asm::EFFECTS {
                inline_asm::effects(data).words().for_each(|word| put!(out, " [{word}]"));
                continue;
            }
            next(out);
            self.operand(out, data, index, false, &mut state);
        }
        self.attachments(out, data, &mut next);
        if !data.mems.is_empty() {
            out.push_str(" :: ");
            join(out, ", ", &data.mems, |out, mem| self.memory_operand(out, mem));
        }
        if self.style == Style::Dump {
            self.source_comment(out, data);
        }
    }

    fn operand(&self, out: &mut String, inst: &InstData, index: usize, is_result: bool, state: &mut OperandState) {
        let operand = inst.op(index);
        if operand.is_reg() {
            self.register(out, inst, index, is_result);
            if let Some(def) = inst.tied_def(index).filter(|_| state.show_ties) {
                put!(out, "(tied-def {def})");
            }
            if let Some(ty) = self.func[operand.reg()].ty.filter(|_| state.first_of_its_type(inst, index)) {
                put!(out, "({ty})");
            }
        } else if inst.is_inline_asm() && operand.is_imm() {
            self.asm_immediate(out, inst, index);
        } else if let Some(name) = self.debug_name(inst, index) {
            put!(out, "{}\"{name}\"", if inst.opcode() == op::DBG_LABEL { "" } else { "!" });
        } else {
            self.value(out, inst, index);
        }
    }

    /// The name of the variable or label in this operand, which a dump shows in place of its number.
    fn debug_name(&self, inst: &InstData, index: usize) -> Option<&str> {
        let node = inst.op(index).as_metadata().filter(|_| self.style == Style::Dump && inst.is_debug())?;
        Some(self.func.ir.di_name(node)).filter(|name| !name.is_empty())
    }

    fn asm_immediate(&self, out: &mut String, inst: &InstData, index: usize) {
        let group = inline_asm::groups(inst).enumerate().find(|(_, (first, _))| *first == index);
        match group {
            Some((number, (_, group))) if self.style == Style::Dump => {
                put!(out, "${number}:[{}]", self.describe(group))
            }
            Some((_, (_, group))) => put!(out, "{} /* {} */", inst.op(index).imm(), self.describe(group)),
            None if index == inline_asm::EFFECTS => {
                put!(
                    out,
                    "{} /* {} */",
                    inst.op(index).imm(),
                    // In this place llc has no word for Intel's dialect.
                    inline_asm::effects(inst)
                        .words()
                        .filter(|&word| word != "inteldialect")
                        .collect::<Vec<_>>()
                        .join(" ")
                );
            }
            None => self.value(out, inst, index),
        }
    }

    fn describe(&self, group: Group) -> String {
        let (facts, mut text) = (self.func.facts, group.kind_name().to_owned());
        match group.class() {
            _ if group.kind() == Kind::Mem => text.extend([":", group.memory_constraint()]),
            Some(class) if group.kind() != Kind::Imm && usize::from(class.0) < facts.num_classes() => {
                text.extend([":", facts.class_llvm_name(class)]);
            }
            _ => {}
        }
        if let Some(tied) = group.tied_group() {
            put!(text, " tiedto:${tied}");
        }
        text + if group.holds_registers() && group.may_fold() { " foldable" } else { "" }
    }

    fn attachments(&self, out: &mut String, inst: &InstData, next: &mut impl FnMut(&mut String)) {
        let mut start = |out: &mut String, name: &str| {
            next(out);
            out.extend([name, " "]);
        };
        if let Some(extras) = &inst.extras {
            for (name, label) in [("pre-instr-symbol", extras.label_before), ("post-instr-symbol", extras.label_after)]
            {
                if let Some(label) = label {
                    start(out, name);
                    self.label(out, label);
                }
            }
            let node = |node: Option<ir::MdId>| node.map(|node| self.metadata(node).to_string());
            let number = |number: u32| (number != 0).then(|| number.to_string());
            let others = [
                ("heap-alloc-marker", node(extras.heap_alloc_marker)),
                ("pcsections", node(extras.pc_sections)),
                ("mmra", node(extras.relaxations)),
                ("cfi-type", number(extras.cfi_type)),
                ("deactivation-symbol", extras.deactivation_symbol.map(|it| self.func.ir.show_global(it).to_string())),
                ("debug-instr-number", number(extras.debug_number)),
            ];
            for (name, text) in others.iter().filter_map(|(name, text)| Some((name, text.as_ref()?))) {
                start(out, name);
                out.push_str(text);
            }
        }
        if let Some(loc) = inst.loc {
            start(out, "debug-location");
            put!(out, "{}", self.metadata(loc));
        }
    }

    /// `; file.c:3:7 @[ caller.c:9 ] line no:2`.
    fn source_comment(&self, out: &mut String, inst: &InstData) {
        let ir = &self.func.ir;
        let chain: Vec<ir::MdId> = inst.loc.into_iter().flat_map(|loc| ir.inlining_chain(loc)).collect();
        let variable =
            inst.debug_variable().filter(|_| !inst.debug_locations().is_empty()).and_then(|node| ir.di(node));
        out.push_str(if chain.is_empty() && variable.is_none() { "" } else { ";" });
        for (depth, (&loc, location)) in chain.iter().filter_map(|loc| Some((loc, ir.location(*loc)?))).enumerate() {
            let file = ir.di_file(loc).map_or("", |file| file.name);
            put!(out, "{} {file}:{}", if depth == 0 { "" } else { " @[" }, location.line);
            if location.column != 0 {
                put!(out, ":{}", location.column);
            }
        }
        out.extend(chain.iter().skip(1).map(|_| " ]"));
        if let Some(variable) = variable {
            put!(
                out,
                " line no:{}{}",
                variable.uint("line"),
                if inst.is_indirect_debug_value() { " indirect" } else { "" }
            );
        }
    }
}

struct OperandState {
    show_ties: bool,
    /// The generic type indices whose type has been printed.
    typed: u32,
}

impl OperandState {
    /// Operands that the descriptor says have the same type show it only once.
    fn first_of_its_type(&mut self, inst: &InstData, index: usize) -> bool {
        let shared =
            inst.desc().operand(index).and_then(|info| info.generic_type_index()).filter(|_| !inst.is_variadic());
        let bit = shared.map_or(0, |shared| 1 << shared);
        let is_first = self.typed & bit == 0;
        self.typed |= bit;
        is_first
    }
}

/// Whether the ties differ from the descriptor's, so that a reader needs to be told.
fn has_unusual_ties(inst: &InstData) -> bool {
    let expected = |index| inst.desc().operand(index).and_then(|info| info.tied_to());
    inst.opcode() == op::STATEPOINT || inst.indexed().any(|(index, it)| it.is_use() && it.tied_to() != expected(index))
}
