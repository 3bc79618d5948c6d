//! Inline assembly.

use mir::inline_asm::Kind;
use mir::{Opcode, Operand, RegFlags, build};

use super::Emitter;
use crate::prelude::*;

impl Emitter<'_> {
    pub(super) fn assembly(&self, node: Node, opcode: Opcode) {
        let (d, inst) = (self.d, self.begin(node, build(opcode)));
        let [_, text, source, effects] = d.first_args(node);
        self.add_operand(node, inst, text, None);
        self.add_operand(node, inst, effects, None);
        let (mut starts, mut early) = (Vec::new(), Vec::new());
        for (group, members) in d.asm_groups(node) {
            self.add(inst, Operand::Imm(group.0.into()));
            let start = d.func()[inst].num_operands();
            starts.push(start);
            let is_early = matches!(group.kind(), Kind::EarlyClobberDef | Kind::Clobber);
            for (index, &member) in members.iter().enumerate() {
                match d.reg(member) {
                    Some(reg) if is_early || group.kind() == Kind::Def => {
                        let implicit = RegFlags::IMPLICIT.when(!reg.is_virt());
                        self.add(inst, reg.with(RegFlags::DEF | implicit | RegFlags::EARLY_CLOBBER.when(is_early)));
                        early.extend(is_early.then_some(reg));
                    }
                    _ => self.add_operand(node, inst, member, None),
                }
                if let (Kind::Use, Some(output)) = (group.kind(), group.tied_group()) {
                    d.func_mut().tie(inst, starts[output] + index, start + index);
                }
            }
        }
        let mut func = d.func_mut();
        // An output that is also an input cannot be written before the inputs are read.
        for reg in early {
            if let Some(def) = func[inst].find_def(reg).filter(|_| func[inst].reads_reg(reg)) {
                func.set_flag(inst.op(def), RegFlags::EARLY_CLOBBER, false);
            }
        }
        if let Data::Metadata(Some(source)) = d.data(source) {
            func.add_operand(inst, Operand::Metadata(source));
        }
        if func.has_attr("strictfp") {
            func.add_implicit_def(inst, self.hooks.rounding_register());
        }
        drop(func);
        self.finish(inst);
    }
}
