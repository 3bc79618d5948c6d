//! The address of a global: a number for LDS, and a relocation for the rest.
//!
//! ```text
//! GlobalAddress @g   =>   PC_ADD_REL_OFFSET @g [rel32-lo], @g [rel32-hi]
//! ```

use amdgpu::address_space::{CONSTANT, LOCAL};
use amdgpu::prelude::{Convention, op};
use amdgpu_ir::is_barrier;
use ir::GlobalId;
use mir::{MemBase, Symbol, SymbolOperand};

use super::warn;
use crate::prelude::*;
use crate::shared::globals::{
    ABSOLUTE, LDS_OUTSIDE_KERNEL, RELATIVE, Reach, Relocation, THROUGH_GOT, may_place, stated_address,
};

pub(super) fn address(gcn: &Gcn, d: &Dag, node: Node) -> Option<Value> {
    let Data::Symbol(symbol @ SymbolOperand { symbol: Symbol::Global(id), .. }) = d.data(node) else { return None };
    let (at, ty, st) = (d.at(node), d.ty(node), &gcn.st);
    match Reach::of(st, &d.ir, id)? {
        Reach::Linked if d.ir[id].address_space == LOCAL => {
            Some(at.node(node::LDS, Ty::I32, [relocated(at, Ty::I32, symbol, ABSOLUTE.halves[0])]))
        }
        Reach::Dynamic => Some(dynamic_lds(gcn, d, node, id)),
        Reach::Linked | Reach::Placed => Some(placed(gcn, d, node, id)),
        Reach::Absolute => Some(absolute(st, at, symbol)),
        Reach::Relative => Some(relative(st, at, ty, symbol, RELATIVE)),
        Reach::ThroughGot => {
            let entry = relative(st, at, ty, SymbolOperand { offset: 0, ..symbol }, THROUGH_GOT);
            let pointee = Pointee { base: MemBase::Got, offset: 0, address_space: CONSTANT };
            let mem = d.describe(entry, pointee, ty, 8, MemFlags::DEREFERENCEABLE | MemFlags::INVARIANT);
            Some(at.load(ty, Value::ENTRY, entry, mem))
        }
    }
}

fn relocated(at: At, ty: Ty, symbol: SymbolOperand, target_flags: u16) -> Value {
    at.unfolded(Op::TargetGlobalAddress, &[ty], &[], Data::Symbol(SymbolOperand { target_flags, ..symbol }))
}

/// An operand that the linker sets to the low dword of a global's address.
pub(super) fn absolute_low(at: At, global: GlobalId) -> Value {
    let symbol = SymbolOperand { symbol: Symbol::Global(global), offset: 0, target_flags: 0 };
    relocated(at, Ty::I32, symbol, ABSOLUTE.halves[0])
}

fn absolute(st: &Subtarget, at: At, symbol: SymbolOperand) -> Value {
    if st.has(Feature::Has64BitLiterals) {
        return at.machine(op::S_MOV_B64, [Ty::I64], [relocated(at, Ty::I64, symbol, ABSOLUTE.whole)]);
    }
    let half = |flags| at.machine(op::S_MOV_B32, [Ty::I32], [relocated(at, Ty::I32, symbol, flags)]);
    at.node(Op::BuildPair, Ty::I64, ABSOLUTE.halves.map(half))
}

fn relative(st: &Subtarget, at: At, ty: Ty, symbol: SymbolOperand, kind: Relocation) -> Value {
    if st.has(Feature::Has64BitLiterals) {
        return at.node(node::PC_ADD_REL_OFFSET64, ty, [relocated(at, Ty::I64, symbol, kind.whole)]);
    }
    at.node(node::PC_ADD_REL_OFFSET, ty, kind.halves.map(|flags| relocated(at, Ty::I32, symbol, flags)))
}

fn dynamic_lds(gcn: &Gcn, d: &Dag, node: Node, id: GlobalId) -> Value {
    let aligned = gcn.placed.borrow().align_dynamic_part(&mut d.func_mut(), id);
    aligned.unwrap_or_else(|error| d.fail(node, error));
    d.func_mut().info_mut().uses_dynamic_lds = true;
    d.at(node).machine(op::GET_GROUPSTATICSIZE, [d.ty(node)], [])
}

fn placed(gcn: &Gcn, d: &Dag, node: Node, id: GlobalId) -> Value {
    let (at, ty, owns_lds) = (d.at(node), d.ty(node), d.func().info().convention.is_module_entry());
    if let Some(address) = stated_address(&d.ir, id)
        && !owns_lds
        && !is_barrier(&d.ir, id)
    {
        return at.int(ty, address);
    }
    if !may_place(&d.func(), id) {
        warn(d, node, LDS_OUTSIDE_KERNEL);
        d.set_root(at.join([at.node(Op::Trap, Ty::OTHER, [Value::ENTRY]), d.root()]));
        return at.poison(ty);
    }
    let address = gcn.placed.borrow_mut().address(&mut d.func_mut(), id);
    at.int(ty, address.map_err(|error| d.fail(node, error)).unwrap_or(0))
}
