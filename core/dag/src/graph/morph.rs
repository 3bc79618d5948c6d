//! Turning a node into another in place, which keeps its flags, its place in the list and the order of its uses.

use mir::Opcode;

use super::Use;
use crate::prelude::*;

impl Dag {
    /// If such a node exists, nothing changes and the result is that one. Operands that lose their last use are deleted.
    pub fn morph(&self, node: Node, op: Op, types: &[Ty], args: &[Value], data: Data) -> Node {
        if let Some(twin) = self.twin(op, types, args, &data) {
            self.merge_loc(twin, self.loc(node));
            return twin;
        }
        let was_shared = self.unshare(node);
        let is_plain = matches!(self.op(node), Op::Load | Op::Store) || self.op(node).is_atomic();
        let stays_apart = op.machine_opcode().is_some() && !is_plain && self.access(node).is_some();
        let old = self.write(node, |it| {
            it.stays_apart |= stays_apart;
            it.op = op;
            it.types = super::Types::from_slice(types);
            it.data = data;
            std::mem::replace(&mut it.args, Values::from_slice(args))
        });
        for (slot, arg) in old.iter().enumerate() {
            self.forget_use(arg.node, Use { user: node, slot });
        }
        for (slot, arg) in args.iter().enumerate() {
            self.write(arg.node, |it| it.uses.push(Use { user: node, slot }));
        }
        let is_divergent = self.works_out_divergent(node);
        self.write(node, |it| it.is_divergent = is_divergent);
        self.delete_trees(old.iter().map(|arg| arg.node).filter(|&arg| self.use_count(arg) == 0).collect());
        if was_shared {
            self.share(node);
        }
        node
    }

    /// The same operation with other results and operands.
    pub fn reshape(&self, node: Node, types: &[Ty], args: &[Value]) -> Node {
        self.morph(node, self.op(node), types, args, self.data(node))
    }

    /// Makes a node an instruction with the same results. Its chain and glue go last among `args`.
    pub fn select_as(&self, node: Node, opcode: Opcode, args: impl AsRef<[Value]>) -> Node {
        self.select_typed(node, opcode, &self.types(node), args.as_ref())
    }

    /// With other results. Users of the chain and the glue follow them to their new places.
    pub fn select_typed(&self, node: Node, opcode: Opcode, types: &[Ty], args: &[Value]) -> Node {
        let old = self.types(node);
        if types.first() == Some(&Ty::OTHER) && old[0] != Ty::OTHER {
            self.lose_variables(node);
        }
        let new = self.morph(node, Op::machine(opcode.0), types, args, Data::None);
        for ty in [Ty::GLUE, Ty::OTHER] {
            let place = |types: &[Ty]| types.iter().rposition(|&it| it == ty);
            if let Some((from, to)) = place(&old).zip(place(types)).filter(|(from, to)| from != to) {
                self.replace_value(node.result(from), new.result(to));
            }
        }
        self.supersede(node, new);
        new
    }

    /// Gives a node's uses to another, and deletes it with all that only it used.
    pub fn supersede(&self, old: Node, new: impl Into<Node>) {
        let new = new.into();
        if old != new {
            self.replace_node(old, new);
            self.delete_trees(vec![old]);
        }
    }

    /// Says what memory an instruction touches.
    pub fn set_mems(&self, node: impl Into<Node>, mems: Vec<MemOperand>) {
        self.write(node.into(), |it| it.data = if mems.is_empty() { Data::None } else { Data::Mems(mems) });
    }
}
