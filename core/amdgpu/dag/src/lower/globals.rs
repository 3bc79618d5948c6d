//! The address of a global: a number for LDS, and a relocation for the rest.
//!
//! ```text
//! GlobalAddress @g   =>   PC_ADD_REL_OFFSET @g [rel32-lo], @g [rel32-hi]
//! ```

use amdgpu::address_space::{CONSTANT, LOCAL, PRIVATE, REGION};
use amdgpu::prelude::{Convention, op};
use amdgpu_ir::is_barrier;
use ir::{GlobalId, Linkage};
use mir::{MemBase, Symbol, SymbolOperand};
use rustc_hash::FxHashMap;

use super::warn;
use crate::prelude::*;

/// The target flags of one kind of relocation.
struct Relocation {
    halves: [u16; 2],
    whole: u16,
}

const THROUGH_GOT: Relocation = Relocation { halves: [2, 3], whole: 4 };
const RELATIVE: Relocation = Relocation { halves: [5, 6], whole: 7 };
const ABSOLUTE: Relocation = Relocation { halves: [9, 10], whole: 11 };

/// The LDS and GDS variables to which a function has given addresses.
pub struct Placed {
    addresses: FxHashMap<GlobalId, u32>,
    /// The size of LDS without the padding before its dynamic part.
    static_size: u32,
}

impl Placed {
    pub fn after(static_size: u32) -> Placed {
        Placed { addresses: FxHashMap::default(), static_size }
    }
}

pub(super) fn address(gcn: &Gcn, d: &Dag, node: Node) -> Option<Value> {
    let Data::Symbol(symbol @ SymbolOperand { symbol: Symbol::Global(id), .. }) = d.data(node) else { return None };
    let (at, ty, st, global) = (d.at(node), d.ty(node), &gcn.st, &d.ir[id]);
    let is_external = global.linkage == Linkage::External;
    match global.address_space {
        // Without a runtime, the linker places it.
        LOCAL if is_external && !st.is_hsa() && !st.is_pal() => {
            Some(at.node(node::LDS, Ty::I32, [relocated(at, Ty::I32, symbol, ABSOLUTE.halves[0])]))
        }
        LOCAL if is_external && d.ir.alloc_size(global.value_type) == 0 => Some(dynamic_lds(gcn, d, node, id)),
        LOCAL | REGION => Some(shared(gcn, d, node, id)),
        PRIVATE => None,
        _ if st.is_pal() || st.is_mesa() => Some(absolute(st, at, symbol)),
        _ if global.dso_local => Some(relative(st, at, ty, symbol, RELATIVE)),
        _ => {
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

fn alignment(d: &Dag, id: GlobalId) -> u64 {
    d.ir[id].align.unwrap_or_else(|| d.ir.abi_align(d.ir[id].value_type))
}

/// The address that an earlier pass has given an LDS variable.
pub(super) fn stated_address(d: &Dag, id: GlobalId) -> Option<u32> {
    let (start, end) = d.ir.md_ranges(d.ir.global_attachment(id, "absolute_symbol")?).next()?;
    let is_single = (start as u32).wrapping_add(1) == end as u32;
    (d.ir[id].address_space == LOCAL && is_single).then_some(start as u32)
}

/// It starts where the static variables end, which is known only after all blocks.
fn dynamic_lds(gcn: &Gcn, d: &Dag, node: Node, id: GlobalId) -> Value {
    let align = alignment(d, id);
    if align > d.func().info().dynamic_lds_align {
        let start = u64::from(gcn.placed.borrow().static_size).next_multiple_of(align) as u32;
        d.func_mut().info_mut().lds_size = start;
        d.func_mut().info_mut().dynamic_lds_align = align;
        let marker = d.ir.global_named(&format!("llvm.amdgcn.{}.dynlds", d.func().name));
        if marker.is_some_and(|marker| stated_address(d, marker) != Some(start)) {
            d.fail(node, Error::fatal("Inconsistent metadata on dynamic LDS variable"));
        }
    }
    d.func_mut().info_mut().uses_dynamic_lds = true;
    d.at(node).machine(op::GET_GROUPSTATICSIZE, [d.ty(node)], [])
}

fn shared(gcn: &Gcn, d: &Dag, node: Node, id: GlobalId) -> Value {
    let (at, ty, owns_lds) = (d.at(node), d.ty(node), d.func().info().convention.is_module_entry());
    let (size, align) = (d.ir.alloc_size(d.ir[id].value_type) as u32, alignment(d, id));
    let fatal = |message| d.fail(node, Error::fatal(message));
    let address = match stated_address(d, id) {
        Some(address) if is_barrier(&d.ir, id) => {
            let last = ((address & 0x1ff) / 16 + size / 16).wrapping_sub(1);
            let most = d.func().info().named_barriers.max(last);
            d.func_mut().info_mut().named_barriers = most;
            address
        }
        Some(address) => {
            if owns_lds && !u64::from(address).is_multiple_of(align) {
                fatal("Absolute address LDS variable inconsistent with variable alignment");
            } else if owns_lds && address.wrapping_add(size) > gcn.placed.borrow().static_size {
                fatal("Absolute address LDS variable outside of frame");
            }
            address
        }
        None if is_barrier(&d.ir, id) => {
            d.fail(node, Error::crash("named barrier should have an assigned address"));
            0
        }
        None if owns_lds || d.ir[id].name() == "llvm.amdgcn.module.lds" => place(gcn, d, id, size, align),
        None => {
            // No kernel calls such a function, or the variable would have an address.
            warn(d, node, "local memory global used by non-kernel function");
            d.set_root(at.join([at.node(Op::Trap, Ty::OTHER, [Value::ENTRY]), d.root()]));
            return at.poison(ty);
        }
    };
    at.int(ty, address)
}

/// A variable gets its address at its first use.
fn place(gcn: &Gcn, d: &Dag, id: GlobalId, size: u32, align: u64) -> u32 {
    let (mut placed, mut func) = (gcn.placed.borrow_mut(), d.func_mut());
    let Placed { addresses, static_size } = &mut *placed;
    *addresses.entry(id).or_insert_with(|| {
        let (info, is_lds) = (func.info_mut(), d.ir[id].address_space == LOCAL);
        let end = if is_lds { &mut *static_size } else { &mut info.gds_size };
        let start = u64::from(*end).next_multiple_of(align) as u32;
        *end = start.wrapping_add(size);
        if is_lds {
            info.lds_size = *static_size;
        }
        start
    })
}
