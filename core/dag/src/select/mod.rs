//! Turns each node of a legal graph into instructions, users before their operands, so that a rule can take in a whole tree.
//!
//! ```text
//! t5: i32 = shl t2, 2
//! t7: i32 = add t5, t4   =>   t7: i32 = V_LSHL_ADD_U32_e64 t2, 2, t4
//! ```

mod common;
mod making;
mod matching;
pub mod rules;
pub mod words;

use mir::{Opcode, Reg};

use crate::Event;
use crate::prelude::*;

pub trait Hooks {
    fn rules(&self) -> Result<&'static rules::Rules>;
    fn naming(&self) -> rules::Naming;
    /// Changes to the whole graph that no rule for one node can make.
    fn before_selection(&self, d: &Dag);
    fn after_selection(&self, d: &Dag);
    /// The type of a result that the instruction leaves in a fixed register, after its own.
    fn implicit_result(&self, opcode: Opcode) -> Option<Ty>;
    /// The register that `llvm.read_register` and `llvm.write_register` mean.
    fn named_register(&self, d: &Dag, name: &str, ty: Ty) -> Result<Option<Reg>>;
}

pub(crate) fn run(d: &Dag) -> Result<()> {
    let hooks = d.hooks::<dyn Hooks>();
    let rules = hooks.rules()?;
    hooks.before_selection(d);
    // Nodes that rules make come after all these, and are left as they are.
    for node in d.sort().into_iter().rev() {
        let is_wanted = d.use_count(node) > 0 || d.root().node == node;
        if is_wanted && !d.is_deleted(node) && d.opcode(node).is_none() {
            let (node, mut mark) = (common::relax(d, node), d.event_mark());
            let relaxations = relaxations_of(d, node);
            let token = common::token_glue(d, node);
            if !matching::try_rules(d, rules, node) && !common::select(d, &*hooks, node) {
                d.fail(node, cannot_select(d, node));
            }
            d.check()?;
            if let Some(glue) = token.filter(|_| !d.is_deleted(node)) {
                d.reshape(node, &d.types(node), &d.args(node).into_iter().chain([glue]).collect::<Values>());
            }
            if let Some(tags) = relaxations {
                let made = d.events_since(&mut mark).into_iter().filter_map(Event::made);
                d.relaxations.borrow_mut().extend(made.chain([node]).map(|it| (it, tags)));
            }
        }
    }
    hooks.after_selection(d);
    d.delete_unused();
    Ok(())
}

/// The `!mmra` of an access or a fence, which all that is made for it carries.
fn relaxations_of(d: &Dag, node: Node) -> Option<ir::MdId> {
    need!(d.access(node).is_some() || d.op(node) == Op::AtomicFence);
    d.ir.value_attachment(d.loc(node).origin?, "mmra")
}

fn cannot_select(d: &Dag, node: Node) -> Error {
    match d.intrinsic(node) {
        Some(_) => Error::fatal(format!("Cannot select: intrinsic %{}", d.op_name(node))),
        None => Error::fatal(format!("Cannot select: {} = {}", d.ty(node), d.op_name(node))),
    }
}

impl Dag {
    /// If the node is an instruction.
    pub fn opcode(&self, node: impl Into<Node>) -> Option<Opcode> {
        self.op(node).machine_opcode().map(Opcode)
    }

    pub(crate) fn desc(&self, node: impl Into<Node>) -> Option<mir::Desc> {
        self.opcode(node).map(|opcode| self.func().facts.desc(opcode))
    }

    /// The last operand, if it is glue.
    pub fn glue_in(&self, node: impl Into<Node>) -> Option<Value> {
        let node = node.into();
        let last = self.arg(node, self.arg_count(node).checked_sub(1)?);
        (self.ty(last) == Ty::GLUE).then_some(last)
    }

    /// The node that must follow this one at once.
    pub(crate) fn glued_user(&self, node: Node) -> Option<Node> {
        let types = self.types(node);
        if types.last() != Some(&Ty::GLUE) {
            return None;
        }
        self.uses_of(node.result(types.len() - 1)).first().map(|it| it.user)
    }

    /// The number of results before the chain and the glue.
    pub(crate) fn value_count(&self, node: Node) -> usize {
        self.types(node).iter().take_while(|&&ty| ty != Ty::OTHER && ty != Ty::GLUE).count()
    }

    /// The register and the value of a `CopyToReg`.
    pub fn as_copy_to(&self, node: Node) -> Option<(Reg, Value)> {
        let [_, register, value] = self.as_op(node, Op::CopyToReg)?;
        Some((self.reg(register)?, value))
    }

    /// The register of a `CopyFromReg`.
    pub fn as_copy_from(&self, node: impl Into<Node>) -> Option<Reg> {
        let [_, register] = self.as_op(node, Op::CopyFromReg)?;
        self.reg(register)
    }
}

impl At<'_> {
    /// An immediate of 32 bits.
    pub fn imm(self, number: impl Into<i128>) -> Value {
        self.target_int(Ty::I32, number)
    }

    pub fn sub_register(self, ty: Ty, whole: Value, part: mir::SubReg) -> Value {
        self.machine(mir::op::EXTRACT_SUBREG, [ty], [whole, self.imm(part.0)])
    }

    /// The operands of a `REG_SEQUENCE`.
    pub fn sequence_args(self, class: mir::RegClass, parts: impl IntoIterator<Item = (Value, mir::SubReg)>) -> Values {
        let parts = parts.into_iter().flat_map(|(value, part)| [value, self.imm(part.0)]);
        [self.imm(class.0)].into_iter().chain(parts).collect()
    }

    pub fn sequence(
        self,
        ty: Ty,
        class: mir::RegClass,
        parts: impl IntoIterator<Item = (Value, mir::SubReg)>,
    ) -> Value {
        self.machine(mir::op::REG_SEQUENCE, [ty], self.sequence_args(class, parts))
    }

    pub fn undefined_register(self, ty: Ty) -> Value {
        self.machine(mir::op::IMPLICIT_DEF, [ty], [])
    }
}
