//! Operations that every target selects alike.

use mir::{inline_asm, op};

use super::Hooks;
use crate::prelude::*;

/// Says whether the node is one of them.
pub(super) fn select(d: &Dag, hooks: &dyn Hooks, node: Node) -> bool {
    let opcode = match d.op(node) {
        Op::TokenFactor | Op::CopyFromReg | Op::CopyToReg | Op::LifetimeStart | Op::LifetimeEnd => return true,
        Op::AssertSext | Op::AssertZext | Op::AssertAlign | Op::AssertNoFPClass => {
            d.replace_value(node.into(), d.arg(node, 0));
            d.delete_trees(vec![node]);
            return true;
        }
        Op::Inlineasm | Op::InlineasmBr => {
            assembly(d, node);
            return true;
        }
        Op::ReadRegister | Op::WriteRegister => {
            named_register(d, hooks, node);
            return true;
        }
        Op::FakeUse | Op::RelocNone => {
            let [chain, operand] = d.first_args(node);
            d.select_as(node, if d.op(node) == Op::FakeUse { op::FAKE_USE } else { op::RELOC_NONE }, [operand, chain]);
            return true;
        }
        Op::Undef | Op::Poison => op::IMPLICIT_DEF,
        Op::Freeze => op::COPY,
        Op::ArithFence => op::ARITH_FENCE,
        Op::MemBarrier => op::MEMBARRIER,
        Op::ConvergencectrlAnchor => op::CONVERGENCECTRL_ANCHOR,
        Op::ConvergencectrlEntry => op::CONVERGENCECTRL_ENTRY,
        Op::ConvergencectrlLoop => op::CONVERGENCECTRL_LOOP,
        Op::ConvergencectrlGlue => op::CONVERGENCECTRL_GLUE,
        Op::Constant | Op::ConstantFP | Op::GlobalAddress | Op::FrameIndex | Op::ExternalSymbol => return false,
        _ => return d.is_passive(node),
    };
    d.select_as(node, opcode, d.args(node));
    true
}

/// An intrinsic without a chain passes its convergence token on to its instruction, by glue of its own.
pub(super) fn token_glue(d: &Dag, node: Node) -> Option<Value> {
    need!(d.intrinsic(node).is_some() && d.chain_in(node).is_none());
    let token = d.arg(d.glue_in(node)?, 0);
    Some(d.at_loc(Default::default()).machine(op::CONVERGENCECTRL_GLUE, [Ty::GLUE], [token]))
}

/// A strict operation that the target has no instruction for is taken as the plain one.
pub(super) fn relax(d: &Dag, node: Node) -> Node {
    let op = d.op(node);
    if !op.is_strict() {
        return node;
    }
    let goes_by_operand = matches!(op, Op::StrictSintToFp | Op::StrictUintToFp | Op::StrictFsetcc | Op::StrictFsetccs)
        || (Op::StrictLround..=Op::StrictLlrint).contains(&op);
    let ty = if goes_by_operand { d.ty(d.arg(node, 1)) } else { d.ty(node) };
    let Some(plain) = crate::operations::plain_twin(op).filter(|_| d.legal.action(op, ty) == Action::Expand) else {
        return node;
    };
    d.replace_value(node.result(1), d.arg(node, 0));
    let new = d.morph(node, plain, &[d.ty(node)], &d.args(node)[1..], Data::None);
    d.supersede(node, new);
    new
}

/// It is made anew, which moves it to the front of its operands' uses.
fn assembly(d: &Dag, node: Node) {
    if d.asm_groups(node)
        .iter()
        .any(|(group, _)| matches!(group.kind(), inline_asm::Kind::Mem | inline_asm::Kind::Func))
    {
        return d.fail(node, Error::fatal("Could not match memory address.  Inline asm failure!"));
    }
    d.supersede(node, d.at(node).multi(d.op(node), [Ty::OTHER, Ty::GLUE], d.args(node)));
}

fn named_register(d: &Dag, hooks: &dyn Hooks, node: Node) {
    let (at, args) = (d.at(node), d.args(node));
    let written = args.get(2).copied();
    let ty = d.ty(written.unwrap_or(node.into()));
    let name = match d.data(args[1]) {
        Data::Metadata(Some(list)) => d.ir.md_operands(list).first().and_then(|&it| d.ir.md_string(it?)),
        _ => None,
    };
    let name = name.unwrap_or_default();
    match (hooks.named_register(d, name, ty), written) {
        (Ok(Some(reg)), Some(value)) => d.supersede(node, at.copy_to(args[0], reg, value)),
        (Ok(Some(reg)), None) => d.supersede(node, at.copy_from(args[0], reg, ty)),
        (Ok(None), _) => {
            let verb = if written.is_some() { "write" } else { "read" };
            d.fail(node, Error::input(format!("invalid register \"{name}\" for llvm.{verb}_register")));
        }
        (Err(error), _) => d.fail(node, error),
    }
}

impl Dag {
    /// An operand that no instruction has to compute.
    pub(crate) fn is_passive(&self, node: impl Into<Node>) -> bool {
        let node = node.into();
        self.op(node) == Op::EntryToken
            || self.opcode(node).is_none() && self.arg_count(node) == 0 && self.data(node) != Data::None
    }

    /// Each group of operands of inline assembly.
    pub(crate) fn asm_groups(&self, node: Node) -> Vec<(inline_asm::Group, Values)> {
        const FIRST_GROUP: usize = 4;
        let (args, mut groups) = (self.args(node), Vec::new());
        let mut rest = &args[FIRST_GROUP..];
        while let Some((&head, tail)) = rest.split_first()
            && let Some(bits) = self.u64(head)
        {
            let group = inline_asm::Group(bits as u32);
            let (members, later) = tail.split_at(group.num_operands());
            groups.push((group, members.into()));
            rest = later;
        }
        groups
    }
}
