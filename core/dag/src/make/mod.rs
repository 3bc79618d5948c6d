//! Making nodes: `d.at(old).add(a, b)`.

mod leaves;
mod memory;
mod scalars;
mod vectors;

pub use memory::Pointee;

use crate::Loc;
use crate::prelude::*;

/// Makes nodes that come from one place in the IR.
#[derive(Clone, Copy)]
pub struct At<'d> {
    pub d: &'d Dag,
    pub loc: Loc,
    flags: Option<Flags>,
}

impl Dag {
    /// For nodes that stand in for `node`.
    pub fn at(&self, node: impl Into<Node>) -> At<'_> {
        self.at_loc(self.loc(node))
    }

    pub fn at_loc(&self, loc: Loc) -> At<'_> {
        At { d: self, loc, flags: None }
    }
}

impl<'d> At<'d> {
    pub fn flagged(self, flags: Flags) -> At<'d> {
        At { flags: Some(flags), ..self }
    }

    /// With the flags of another node.
    pub fn like(self, node: impl Into<Node>) -> At<'d> {
        self.flagged(self.d.flags(node))
    }

    /// With the [default flags](Dag::with_default_flags).
    pub fn unflagged(self) -> At<'d> {
        At { flags: None, ..self }
    }

    /// With the flags that it was given, and never the default ones.
    pub(crate) fn without_default_flags(self) -> At<'d> {
        self.flagged(self.flags.unwrap_or(Flags::empty()))
    }

    pub fn flags(self) -> Flags {
        self.flags.unwrap_or_else(|| self.d.default_flags())
    }

    /// An operation with one result, or what it folds to.
    pub fn node(self, op: Op, ty: Ty, args: impl AsRef<[Value]>) -> Value {
        self.multi(op, [ty], args)
    }

    /// The first result of an operation with any number of them, or of what it folds to.
    pub fn multi(self, op: Op, types: impl AsRef<[Ty]>, args: impl AsRef<[Value]>) -> Value {
        self.folded(op, types.as_ref(), args.as_ref())
    }

    /// Just this node.
    pub fn unfolded(self, op: Op, types: &[Ty], args: &[Value], data: Data) -> Value {
        let flags = if data == Data::None { self.flags() } else { Flags::empty() };
        self.d.intern(op, types, args, data, flags, self.loc).into()
    }

    /// An instruction.
    pub fn machine(self, opcode: mir::Opcode, types: impl AsRef<[Ty]>, args: impl AsRef<[Value]>) -> Value {
        self.flagged(Flags::empty()).unfolded(Op::machine(opcode.0), types.as_ref(), args.as_ref(), Data::None)
    }

    /// One node whose results are these values.
    pub fn merge(self, values: impl AsRef<[Value]>) -> Value {
        match values.as_ref() {
            &[only] => only,
            values => self.multi(Op::MergeValues, values.iter().map(|&it| self.d.ty(it)).collect::<Vec<_>>(), values),
        }
    }

    /// A chain that waits for all of these.
    pub fn join(self, chains: impl AsRef<[Value]>) -> Value {
        self.node(Op::TokenFactor, Ty::OTHER, chains)
    }

    pub fn copy_to(self, chain: Value, reg: mir::Reg, value: Value) -> Value {
        self.node(Op::CopyToReg, Ty::OTHER, [chain, self.register(self.d.ty(value), reg), value])
    }

    /// Its second result is a chain.
    pub fn copy_from(self, chain: Value, reg: mir::Reg, ty: Ty) -> Value {
        self.multi(Op::CopyFromReg, [ty, Ty::OTHER], [chain, self.register(ty, reg)])
    }

    /// A call of an intrinsic that has no chain.
    pub fn intrinsic(self, intrinsic: Intrinsic, ty: Ty, args: impl AsRef<[Value]>) -> Value {
        let mut all = vec![self.target_int(Ty::I32, intrinsic.0)];
        all.extend(args.as_ref());
        self.node(Op::IntrinsicWoChain, ty, all)
    }
}
