//! The words in which a rule gives its result. Each edit is told to the builder, since that decides what is looked at next.

use super::prelude::*;
use crate::Builder;

/// Whole results. The root is erased after them.
impl<'a, 'f> Root<'a, 'f> {
    /// What this writes is the root's result.
    pub fn out(self) -> Site<'a, 'f> {
        self.to(self.result())
    }

    pub fn becomes(self, opcode: Opcode, inputs: &[Reg]) -> Option<Done> {
        self.becomes_with(InstFlags::empty(), opcode, inputs)
    }

    pub fn becomes_with(self, flags: InstFlags, opcode: Opcode, inputs: &[Reg]) -> Option<Done> {
        self.out().with(flags).op(opcode, inputs);
        Some(Replaced)
    }

    pub(crate) fn becomes_number(self, number: i64) -> Option<Done> {
        self.int(self.result(), number);
        Some(Replaced)
    }

    pub(crate) fn becomes_int(self, number: Int) -> Option<Done> {
        self.wide_int(self.result(), number);
        Some(Replaced)
    }

    pub(crate) fn becomes_float(self, number: Float) -> Option<Done> {
        let result = self.result();
        self.edit(|b| b.float(result.into(), number));
        Some(Replaced)
    }

    pub(crate) fn becomes_undef(self) -> Option<Done> {
        self.becomes(G_IMPLICIT_DEF, &[])
    }

    /// `x` extended with `opcode`, truncated or copied, as the sizes ask.
    pub(crate) fn becomes_resized(self, opcode: Opcode, x: Reg) -> Option<Done> {
        self.resize(opcode, self.result(), x);
        Some(Replaced)
    }

    pub(crate) fn becomes_comparison(self, predicate: Predicate, x: Reg, y: Reg, flags: InstFlags) -> Option<Done> {
        self.comparison(self.result(), predicate, [x, y], flags);
        Some(Replaced)
    }

    /// The result is `x`, or a copy of it if their kinds do not agree.
    pub fn is(self, x: Reg) -> Option<Done> {
        self.forward(self.result(), x);
        Some(Replaced)
    }

    /// The result is `x`, if that can stand in for it as it is.
    pub(crate) fn is_just(self, x: Reg) -> Option<Done> {
        let result = self.result();
        need!(self.can_stand_in(x, result));
        self.change_users(result, || self.edit(|b| b.replace_reg(result, x)));
        Some(Replaced)
    }

    /// The root is replaced by these instructions, to the letter and with its flags.
    pub fn becomes_sequence(self, steps: &[(Opcode, &[Reg], &[Operand])]) -> Option<Done> {
        let write = |&(opcode, results, inputs): &(Opcode, &[Reg], &[Operand])| {
            let new = results.iter().fold(build(opcode), |new, &result| new.def(result));
            self.flagged().emit(new.ops(inputs.iter().copied()))
        };
        let written: Vec<Inst> = steps.iter().map(write).collect();
        self.erase();
        // llc gives them their flags only now, and that is a change.
        for inst in written {
            self.on(inst).change(|_, _| {});
        }
        Some(Replaced)
    }

    /// A sequence of one.
    pub(crate) fn becomes_exactly(self, opcode: Opcode, inputs: &[Operand]) -> Option<Done> {
        self.becomes_sequence(&[(opcode, &[self.result()], inputs)])
    }
}

/// Single edits.
impl Root<'_, '_> {
    pub fn comparison(self, dest: impl Into<crate::Dest>, how: Predicate, [x, y]: [Reg; 2], flags: InstFlags) -> Reg {
        let inputs = [Operand::Predicate(mir::Predicate(how.code())), x.into(), y.into()];
        self.edit(|b| b.op_with(if how.is_float() { G_FCMP } else { G_ICMP }, dest, &inputs, flags))
    }

    pub fn erase(self) {
        self.edit(|b| b.discard(self.inst));
    }

    /// Changes the instruction in place.
    pub fn change(self, edit: impl FnOnce(&mut Builder, Inst)) -> Option<Done> {
        self.edit(|b| {
            b.changing(self.inst);
            edit(b, self.inst);
            b.changed(self.inst);
        });
        Some(Changed)
    }

    pub fn change_reg(self, index: usize, reg: Reg) -> Option<Done> {
        self.change(|b, inst| b.set_reg(inst.op(index), reg))
    }

    /// Gives the instruction this opcode, and these first inputs.
    pub fn change_to(self, opcode: Opcode, inputs: &[Reg]) -> Option<Done> {
        self.change(|b, inst| {
            b.set_opcode(inst, opcode);
            for (index, &input) in (b[inst].num_explicit_defs()..).zip(inputs) {
                b.set_reg(inst.op(index), input);
            }
        })
    }

    pub fn set_flags(self, flags: InstFlags) {
        self.edit(|b| b[self.inst].flags = flags);
    }

    pub(crate) fn can_stand_in(self, new: Reg, old: Reg) -> bool {
        self.read(|func| {
            let kind = |reg: Reg| (func[reg].class, func.own_bank(reg));
            let is_alike = || match (kind(old), kind(new)) {
                ((None, None), _) => true,
                ((None, Some(bank)), (Some(class), _)) => func.facts.bank_covers(bank, class),
                (old, new) => old == new,
            };
            old.is_virt() && new.is_virt() && func.type_of(old) == func.type_of(new) && is_alike()
        })
    }

    /// All that reads `old` reads `new`. If `new` cannot take on the class or bank of `old`, `old` is a copy of it.
    pub fn forward(self, old: Reg, new: Reg) {
        self.change_users(old, || {
            let is_mixed = |b: &Builder| b[old].class.is_some() && b.own_bank(new).is_some();
            match self.edit(|b| !is_mixed(b) && b.constrain_like(new, old)) {
                true => self.edit(|b| b.replace_reg(old, new)),
                false => _ = self.copy(old, new),
            }
        });
    }

    fn change_users(self, reg: Reg, edit: impl FnOnce()) {
        let users: Vec<Inst> = self.read(|func| func.all_users(reg).collect());
        self.edit(|b| users.iter().for_each(|&user| b.changing(user)));
        edit();
        self.edit(|b| users.iter().for_each(|&user| b.changed(user)));
    }
}
