//! Intrinsics that become other nodes before selection. All others stay as they are.

mod arithmetic;
mod inputs;
mod symbols;
mod wave;

use amdgpu::prelude::op;
use amdgpu_facts::intrinsic as amdgcn;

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
    /// As in the IR. Glue for a convergence token may follow them.
    args: Values,
    /// Of the first result.
    ty: Ty,
}

/// Each gives `None` for an intrinsic that is not its own, or that needs no change.
const FAMILIES: &[fn(&Call) -> Option<Value>] = &[inputs::lower, arithmetic::lower, wave::lower, symbols::lower, later];

fn later(call: &Call) -> Option<Value> {
    let words = [
        "buffer.",
        "image.",
        "barrier.",
        "ordered",
        "load.lds",
        "load.to.lds",
        "compr",
        "cooperative",
        ".num",
        "s.prefetch",
    ];
    words.iter().any(|it| call.name.contains(it)).then(|| super::refuse(call.d, call.node))
}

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
        amdgcn::S_BUFFER_LOAD => call.st.generation() >= amdgpu::subtarget::Generation::Gfx12,
        id => arithmetic::packing(id).is_some(),
    }
}

impl<'d> Call<'d> {
    fn of(st: &'d Subtarget, d: &'d Dag, node: Node) -> Option<Call<'d>> {
        let (id, all) = (d.intrinsic(node)?, d.args(node));
        let (chain, first) = if d.op(node) == Op::IntrinsicWoChain { (Value::ENTRY, 1) } else { (all[0], 2) };
        let name = d.ir.intrinsic_name(id).trim_start_matches("llvm.").trim_start_matches("amdgcn.");
        Some(Call { d, at: d.at(node), st, node, id, name, chain, args: all[first..].into(), ty: d.ty(node) })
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

    fn reject_on_this_cpu(&self) -> Value {
        self.reject("intrinsic not supported on subtarget")
    }

    /// Gives a chain and glue.
    #[allow(dead_code)]
    fn set_m0(&self, value: Value) -> Value {
        self.at.machine(op::SI_INIT_M0, [Ty::OTHER, Ty::GLUE], [value, self.chain])
    }
}
