//! The one change that code generation makes to IR instructions: two locals that share stack space become one.

use super::{Constant, Metadata, Module, ValueId, ValueKind};

impl Module {
    /// Makes all uses of the `alloca` `guest` use `host`, which moves up if it comes later.
    pub fn merge_alloca(&mut self, guest: ValueId, host: ValueId) {
        let Some(block) = self.instruction(guest).map(|guest| guest.parent) else { return };
        let list = &mut self.blocks[block].instructions;
        let [from, to] = [host, guest].map(|value| list.iter().position(|&it| it == value));
        if let Some((from, to)) = from.zip(to).filter(|(from, to)| to < from) {
            list[to..=from].rotate_right(1);
        }
        // Debug records must not claim that the guest's variable lives there for the whole function.
        if let Some(node) = self.uniqued_nodes.remove(&Metadata::Value(guest)) {
            self.nodes[node].content = Metadata::Value(self.constant(self.value_type(guest), Constant::Poison));
        }
        for value in self.values.values_mut() {
            if let ValueKind::Instruction(user) = &mut value.kind {
                user.operands.iter_mut().filter(|operand| **operand == guest).for_each(|operand| *operand = host);
            }
        }
    }
}
