//! Rules for one operand: its kind, flags and ties against the opcode's description, and its register class.

use mir::facts::{DescFlags, OperandInfo};
use mir::{OpRef, Operand, Properties, RegBank, RegClass, Symbol, op};

use super::Verifier;

impl Verifier<'_> {
    pub(super) fn operand(&mut self, at: OpRef) {
        let (data, operand) = (&self.func[at.inst], self.func[at]);
        let info = data.desc().operand(at.index);
        match info {
            Some(info)
                if at.index < data.desc().num_defs() && (operand.is_reg() || data.opcode() != op::PATCHPOINT) =>
            {
                self.first_at(
                    at,
                    [
                        (!operand.is_reg(), "Explicit definition must be a register"),
                        (!operand.is_def() && !info.is_optional_def(), "Explicit definition marked as use"),
                        (operand.is_implicit(), "Explicit definition marked as implicit"),
                    ],
                );
            }
            Some(info) => self.input(at, info),
            None if data.is_variadic() || may_be_extra(operand) => {}
            None => _ = self.at_operand(at, "Extra explicit operand on non-variadic instruction"),
        }
        if info.is_some_and(OperandInfo::is_early_clobber) {
            self.report_each(
                at.inst,
                [
                    (!operand.is_reg(), "Early clobber must be a register"),
                    (!operand.is_early_clobber(), "Missing earlyClobber flag"),
                ],
            );
        }
        match operand {
            Operand::Reg(_) => self.register(at, info.and_then(|info| info.class(self.func.hw_mode))),
            Operand::RegMask(mask) => self.flow.clobber(mask),
            Operand::Block(source) if data.is_phi() && !self.func.has_edge(source, self.func.block_of(at.inst)) => {
                self.at_operand(at, "PHI operand is not in the CFG");
            }
            Operand::Cfi(index) if index as usize >= self.func.cfi.len() => {
                _ = self.at_operand(at, "CFI instruction has invalid index")
            }
            _ => {}
        }
    }

    fn each_at<const N: usize>(&mut self, at: OpRef, rules: [(bool, &str); N]) {
        for (_, message) in rules.into_iter().filter(|rule| rule.0) {
            self.at_operand(at, message);
        }
    }

    /// Returns whether all rules hold.
    pub(super) fn first_at<const N: usize>(&mut self, at: OpRef, rules: [(bool, &str); N]) -> bool {
        rules.into_iter().find(|rule| rule.0).map(|(_, message)| self.at_operand(at, message)).is_none()
    }

    /// An explicit operand that is not one of the results.
    fn input(&mut self, at: OpRef, info: OperandInfo) {
        let (data, operand) = (&self.func[at.inst], self.func[at]);
        // The last operand of a variadic opcode stands for any number of them.
        if !data.is_variadic() || at.index + 1 < data.desc().num_operands() {
            let may_be_def = || info.is_optional_def() || data.desc().has(DescFlags::VARIADIC_OPS_ARE_DEFS);
            let kind = info.kind();
            self.each_at(
                at,
                [
                    (operand.is_def() && !may_be_def(), "Explicit operand marked as def"),
                    (operand.is_implicit(), "Explicit operand marked as implicit"),
                    (
                        kind == OperandInfo::REGISTER && !operand.is_reg() && !operand.is_frame(),
                        "Expected a register operand.",
                    ),
                    (
                        operand.is_reg() && matches!(kind, OperandInfo::IMMEDIATE | OperandInfo::PC_RELATIVE),
                        "Expected a non-register operand.",
                    ),
                ],
            );
        }
        let Some(def) = info.tied_to() else {
            return self.each_at(at, [(operand.is_tied(), "Explicit operand should not be tied")]);
        };
        let is_tied_as_described = self.first_at(
            at,
            [
                (!operand.is_reg(), "Tied use must be a register"),
                (!operand.is_tied(), "Operand should be tied"),
                (operand.tied_to() != Some(def), "Tied def doesn't match MCInstrDesc"),
            ],
        );
        if is_tied_as_described && operand.is_phys() {
            let other = data.op(def);
            self.first_at(
                at.inst.op(def),
                [
                    (!other.is_reg(), "Tied counterpart must be a register"),
                    (other.is_phys() && other.reg() != operand.reg(), "Tied physical registers must match."),
                ],
            );
        }
    }

    fn register(&mut self, at: OpRef, required: Option<RegClass>) {
        let (func, data, operand) = (self.func, &self.func[at.inst], self.func[at]);
        let is_debug_use = data.is_debug() && operand.is_use();
        self.each_at(
            at,
            [
                (is_debug_use && !operand.is_debug(), "Register operand must be marked debug"),
                (!is_debug_use && operand.is_debug(), "Register operand must not be marked debug"),
            ],
        );
        if operand.reg().is_none() {
            return;
        }
        if func.tracks_liveness() && !data.is_debug() {
            self.liveness(at);
        }
        if operand.is_def() && operand.is_undef() && operand.sub().is_none() && operand.is_virt() {
            self.at_operand(at, "Undef virtual register def operands require a subregister");
        }
        if let Some(other) = operand.tied_to() {
            self.tie(at, other);
        }
        match func.class_of(operand.reg()) {
            _ if operand.is_phys() => self.physical(at, required),
            Some(class) => self.virtual_class(at, class, required),
            None => self.generic_register(at, required),
        }
    }

    fn tie(&mut self, at: OpRef, other_index: usize) {
        let (data, operand) = (&self.func[at.inst], self.func[at]);
        let (other, is_result) = (data.op(other_index), at.index < data.desc().num_defs());
        let described = data.desc().operand(other_index);
        let must_be_same = self.has(Properties::TIES_REWRITTEN) && operand.is_use();
        self.each_at(
            at,
            [
                (!other.is_reg(), "Must be tied to a register"),
                (!other.is_tied(), "Missing tie flags on tied operand"),
                (other.tied_to() != Some(at.index), "Inconsistent tie links"),
                (
                    is_result && described.is_some_and(|info| info.tied_to().is_none()),
                    "Explicit def tied to explicit use without tie constraint",
                ),
                (
                    is_result && described.is_none() && !other.is_implicit(),
                    "Explicit def should be tied to implicit use",
                ),
                (must_be_same && other.reg() != operand.reg(), "Two-address instruction operands must be identical"),
            ],
        );
    }

    fn physical(&mut self, at: OpRef, required: Option<RegClass>) {
        let (func, reg) = (self.func, self.func[at].reg());
        if !self.first_at(at, [(func[at].sub().is_some(), "Illegal subregister index for physical register")]) {
            return;
        }
        if let Some(class) = required.filter(|&class| !func.facts.class_contains(class, reg)) {
            self.at_operand(at, "Illegal physical register for instruction").explain(format_args!(
                "{} is not a {} register.",
                func.show_reg(reg),
                func.facts.class_llvm_name(class)
            ));
        }
        self.first_at(
            at,
            [(func.is_reserved(reg) && func[at.inst].is_renamable(at.index), "isRenamable set on reserved register")],
        );
    }

    fn virtual_class(&mut self, at: OpRef, class: RegClass, required: Option<RegClass>) {
        let (func, facts, sub) = (self.func, self.func.facts, self.func[at].sub());
        let name = |class| facts.class_llvm_name(class);
        let supporting = if sub.is_some() { facts.sub_class_with_sub_reg(class, sub) } else { Some(class) };
        if supporting != Some(class) {
            let (message, fully) = match supporting {
                None => ("Invalid subregister index for virtual register", ""),
                Some(_) => ("Invalid register class for subregister index", "fully "),
            };
            let index = facts.sub_reg_name(sub);
            self.at_operand(at, message)
                .explain(format_args!("Register class {} does not {fully}support subreg index {index}", name(class)));
            return;
        }
        let Some(required) = required else { return };
        let whole = || facts.matching_super_class(func.target.largest_legal_super_class(func, class), required, sub);
        match if sub.is_some() { whole() } else { Some(required) } {
            None => _ = self.at_operand(at, "No matching super-reg register class."),
            Some(required) if facts.has_sub_class_or_same(required, class) => {}
            Some(required) => {
                self.at_operand(at, "Illegal virtual register for instruction").explain(format_args!(
                    "Expected a {} register, but got a {} register",
                    name(required),
                    name(class)
                ));
            }
        }
    }

    /// A virtual register without a class.
    fn generic_register(&mut self, at: OpRef, required: Option<RegClass>) {
        let (func, data, operand) = (self.func, &self.func[at.inst], self.func[at]);
        let reg = &func[operand.reg()];
        self.first_at(at, [(operand.is_undef(), "Generic virtual register use cannot be undef")]);
        // A debug value may outlive the register that it names.
        let is_leftover = !self.has(Properties::TRACKS_DEBUG_VALUES)
            && operand.is_use()
            && data.is_debug_value()
            && !func.has_defs(operand.reg());
        let is_complete = is_leftover
            || self.first_at(
                at,
                [
                    (self.has(Properties::SELECTED), "Generic virtual register invalid in a Selected function"),
                    (reg.ty.is_none(), "Generic virtual register must have a valid type"),
                    (
                        reg.bank.is_none() && self.has(Properties::BANKS_SELECTED),
                        "Generic virtual register must have a bank in a RegBankSelected function",
                    ),
                ],
            );
        if !is_complete {
            return;
        }
        if let (Some(bank), Some(ty)) = (reg.bank, reg.ty.filter(|ty| !ty.scalable && !is_leftover))
            && !self.bank_sizes(bank).any(|bits| bits >= ty.size_in_bits())
        {
            let (name, most) = (func.facts.bank_llvm_name(bank), self.bank_sizes(bank).max().unwrap_or(0));
            self.at_operand(at, "Register bank is too small for virtual register")
                .explain(format_args!("Register bank {name} too small({most}) to fit {}-bits", ty.size_in_bits()));
        } else if operand.sub().is_some() {
            self.at_operand(at, "Generic virtual register does not allow subregister index");
        } else if let Some(required) = required.filter(|_| !super::generic::is_shared_generic(data.opcode())) {
            self.at_operand(at, "Virtual register does not match instruction constraint").explain(format_args!(
                "Expect register class {} but got nothing",
                func.facts.class_llvm_name(required)
            ));
        }
    }

    fn bank_sizes(&self, bank: RegBank) -> impl Iterator<Item = u64> + use<> {
        let facts = self.func.facts;
        facts.classes().filter(move |&class| facts.bank_covers(bank, class)).map(|class| facts.class_bits(class).into())
    }
}

/// Whether an operand may follow those that a fixed opcode describes.
fn may_be_extra(operand: Operand) -> bool {
    match operand {
        Operand::RegMask(_) | Operand::Metadata(_) => true,
        Operand::Symbol(symbol) => matches!(symbol.symbol, Symbol::Label(_)),
        _ => operand.is_implicit(),
    }
}
