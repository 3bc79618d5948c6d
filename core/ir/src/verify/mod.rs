//! The verifier.

use support::{Error, Result};

use crate::{GlobalId, Module, Op};

impl Module {
    pub fn verify(&self) -> Result<()> {
        self.definitions().into_iter().try_for_each(|function| self.verify_function(function))
    }

    pub fn verify_function(&self, function: GlobalId) -> Result<()> {
        for &block in self.blocks(function) {
            let Some(end) = self.terminator_of(block) else {
                return Err(Error::input(format!("the block %{} has no terminator", self[block].name)));
            };
            let mut preds: Vec<_> = self.preds(block).collect();
            preds.sort();
            for inst in self.insts(block) {
                let data = &self[inst];
                let fault = |what: &str| Err(Error::input(format!("{what}: {}", self.show_inst(inst))).at(data.span));
                if data.op.is_terminator() && inst != end {
                    return fault("a terminator stands in the middle of a block");
                }
                let is_gone =
                    |&operand: &_| self.instruction(operand).is_some() && self.owner(operand) != Some(function);
                if data.operands.iter().any(is_gone) || data.blocks.iter().any(|&block| self[block].is_erased) {
                    return fault("an operand is not in this function");
                }
                if data.op == Op::Phi {
                    let mut sources = data.blocks.clone();
                    sources.sort();
                    if sources != preds {
                        return fault("a phi needs one value for each predecessor");
                    }
                }
            }
        }
        Ok(())
    }
}
