//! Intrinsics that become other nodes before selection. All others stay as they are.

mod arithmetic;
mod buffers;
mod declared;
mod effects;
mod half_data;
mod image_addresses;
mod images;
mod inputs;
mod rays;
mod scalar_buffers;
mod symbols;
mod to_lds;
mod wave;

use amdgpu::prelude::op;
use amdgpu_facts::intrinsic as amdgcn;
pub(crate) use declared::{Declared, declare_scopes};

use crate::prelude::*;

/// The call of an intrinsic.
struct Call<'d> {
    d: &'d Dag,
    at: At<'d>,
    st: &'d Subtarget,
    node: Node,
    id: Intrinsic,
    /// Without `llvm.amdgcn.`.
    name: &'static str,
    /// The entry, if it has none.
    chain: Value,
    /// As in the IR.
    args: Values,
    /// To a convergence token.
    glue: Option<Value>,
    /// Of the first result.
    ty: Ty,
}

/// Each gives `None` for an intrinsic that is not its own, or that needs no change.
const FAMILIES: &[fn(&Call) -> Option<Value>] = &[
    inputs::lower,
    arithmetic::lower,
    wave::lower,
    symbols::lower,
    buffers::lower,
    scalar_buffers::lower,
    to_lds::lower,
    images::lower,
    rays::lower,
    effects::lower,
];

pub(super) fn lower(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let call = Call::of(st, d, node)?;
    let is_legal = d.types(node).into_iter().all(|ty| call.is_legal(ty));
    if !is_legal && d.op(node) == Op::IntrinsicWoChain && !makes_illegal_result(&call) {
        return None;
    }
    let new = FAMILIES.iter().find_map(|family| family(&call));
    // The type legaliser has rules of its own for a few.
    if is_legal && call.args.iter().all(|&arg| call.is_legal(d.ty(arg))) { new.or(Some(node.into())) } else { new }
}

/// The intrinsics without a chain whose rules can give a type that has no register.
fn makes_illegal_result(call: &Call) -> bool {
    match call.id {
        amdgcn::MAKE_BUFFER_RSRC | amdgcn::DEAD => true,
        amdgcn::S_BUFFER_LOAD => scalar_buffers::has_narrow_loads(call.st),
        id => arithmetic::packing(id).is_some(),
    }
}

impl<'d> Call<'d> {
    fn of(st: &'d Subtarget, d: &'d Dag, node: Node) -> Option<Call<'d>> {
        let (id, chain) = (d.intrinsic(node)?, d.chain_in(node).unwrap_or(Value::ENTRY));
        let name = d.ir.intrinsic_name(id).trim_start_matches("llvm.").trim_start_matches("amdgcn.");
        Some(Call {
            d,
            at: d.at(node),
            st,
            node,
            id,
            name,
            chain,
            args: d.operands(node),
            glue: d.glue_in(node),
            ty: d.ty(node),
        })
    }

    /// An argument that the IR requires to be a constant.
    fn number(&self, arg: usize) -> u64 {
        self.d.u64(self.args[arg]).unwrap_or(0)
    }

    fn is_legal(&self, ty: Ty) -> bool {
        matches!(ty, Ty::OTHER | Ty::GLUE) || self.d.legal.type_action(ty) == TypeAction::Legal
    }

    /// One of llc's own errors.
    fn reject(&self, why: &str) -> Value {
        self.d.fail(self.node, Error::input(why));
        self.node.into()
    }

    /// For a call that the verifier lets through, and that llc makes a broken graph of.
    fn crash(&self, cause: &str) -> Value {
        self.d.fail(self.node, Error::crash(format!("llvm.amdgcn.{} cannot have {cause}", self.name)));
        self.node.into()
    }

    fn reject_on_this_cpu(&self) -> Value {
        self.reject(crate::shared::NOT_ON_THIS_CPU)
    }

    /// Gives a chain and glue.
    fn set_m0(&self, value: Value) -> Value {
        self.at.machine(op::SI_INIT_M0, [Ty::OTHER, Ty::GLUE], [value, self.chain])
    }
}
