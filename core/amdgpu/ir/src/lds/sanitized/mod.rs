//! The address sanitizer cannot watch LDS, so a kernel's variables move to the heap, with red zones between them.
//!
//! ```text
//! store i32 0, ptr addrspace(3) @x   =>   %heap = load ptr addrspace(1), ptr addrspace(3) @llvm.amdgcn.sw.lds.k
//!                                         ; check the shadow memory, and store at %heap + the offset of @x
//! ```
//!
//! An LDS pointer keeps its type, and comes to hold an offset into the kernel's block on the heap.

mod accesses;
mod block;
mod kernel;

use amdgpu::info::{CODE_OBJECT_VERSION, code_object_version};
use ir_passes::edit::frame::first_after_allocas;

use self::block::{HeapBlock, exempt};
use super::tables::{Lookups, add_table, array_of};
use super::usage::*;
use crate::prelude::*;

const CHECKS: Flag<bool> = Flag::switch("amdgpu-asan-instrument-lds", true, "Checks the accesses that have left LDS.");

pub static PASS: Pass = Pass {
    name: "amdgpu-sw-lower-lds",
    title: "AMDGPU Software lowering of LDS",
    sentence: "Moves LDS to the heap, where the address sanitizer can check it.",
    flags: &[CHECKS.spec, CODE_OBJECT_VERSION.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    // The sanitizer sets this flag once it has been over the module.
    if ir.module_flag("nosanitize_address").is_none() {
        return Ok(());
    }
    let usage = Usage::survey(ir)?;
    let asks = |used: &KernelUse| {
        let may_matter = !used.direct.is_empty() || ir.body(used.kernel).any(|inst| ir[inst].op.is_call());
        may_matter && ir.func(used.kernel).has_attr("sanitize_address")
    };
    let kernels: Vec<&KernelUse> =
        usage.kernels.iter().filter(|it| !it.direct.is_empty() || !it.indirect.is_empty()).collect();
    if kernels.is_empty() || !usage.kernels.iter().any(asks) {
        return Ok(());
    }
    let (mut blocks, mut moved) = (Vec::new(), Vec::new());
    for used in kernels {
        for input in ["workitem-id-x", "workitem-id-y", "workitem-id-z", "heap-ptr"] {
            usage.withdraw(ir, used.kernel, &format!("amdgpu-no-{input}"));
        }
        if !used.indirect.is_empty() {
            usage.withdraw(ir, used.kernel, "amdgpu-no-lds-kernel-id");
        }
        let block = HeapBlock::new(ir, used);
        if block.has_dynamic(ir) && code_object_version(ir, &cx.options) < 5 {
            let message = "Dynamic LDS size query is only supported for CO V5 and later.";
            return Err(Error::fatal(message).at(ir[used.kernel].span));
        }
        cx.did(ir[used.kernel].value, || "keeps its LDS on the heap, for the address sanitizer");
        moved.extend(kernel::rewrite(ir, used, &block));
        blocks.push((used, block));
    }
    moved.extend(rewrite_functions(ir, blocks));
    erase_unused_variables(ir);
    if cx.get(CHECKS) {
        moved.into_iter().for_each(|access| accesses::check(ir, access));
    }
    Ok(())
}

/// Functions find the running kernel's block, and the offsets in it, through two tables. Gives the accesses that moved.
fn rewrite_functions(ir: &mut Module, mut blocks: Vec<(&KernelUse, HeapBlock)>) -> Vec<ValueId> {
    let columns = by_name(ir, blocks.iter().flat_map(|(used, _)| used.indirect.iter().copied()).collect::<Variables>());
    let mut functions: OrderedMap<GlobalId, OrderedSet<usize>> = OrderedMap::default();
    for (column, &variable) in columns.iter().enumerate() {
        for function in ir.users(ir[variable].value).filter_map(|user| ir.owner(user)).filter(|&it| !is_kernel(ir, it))
        {
            functions.entry(function).or_default().insert(column);
        }
    }
    blocks.retain(|(used, _)| {
        let callees = callees_with_lds_arguments(ir, used.kernel);
        for &callee in &callees {
            functions.entry(callee).or_default();
        }
        !callees.is_empty() || !used.indirect.is_empty()
    });
    if functions.is_empty() {
        return Vec::new();
    }
    blocks.arrange_by(|(a, _), (b, _)| ir[a.kernel].name().cmp(ir[b.kernel].name()));
    for (number, (used, _)) in (0..).zip(&blocks) {
        set_numbers(ir, used.kernel, "llvm.amdgcn.lds.kernel.id", &[number]);
    }
    let anchors: Vec<ValueId> = blocks.iter().map(|(_, block)| ir[block.anchor].value).collect();
    let bases = add_table(ir, "llvm.amdgcn.sw.lds.base.table", &anchors, address_space::GLOBAL);
    exempt(ir, bases);
    let offsets = (!columns.is_empty()).then(|| add_offset_table(ir, &blocks, &columns));

    let (heap_pointer, lds_pointer) = (ir.ptr_type(address_space::GLOBAL), ir.ptr_type(address_space::LOCAL));
    let (mut lookups, mut moved) = (Lookups::default(), Vec::new());
    for (function, named) in functions {
        let (found, start) = (accesses::find(ir, function), first_after_allocas(ir, function));
        let row = [ir.i32(0), lookups.kernel_number(ir, function)];
        let mut b = Builder::before(ir, start);
        let anchor = read_table(&mut b, bases, &row, lds_pointer);
        let heap = b.load(heap_pointer, anchor, None);
        for (column, table) in named.into_iter().filter_map(|column| Some((column, offsets?))) {
            let path = [row[0], row[1], b.i32(column as u64)];
            let cell = read_table(&mut b, table, &path, heap_pointer);
            accesses::redirect(&mut b, columns[column], anchor, cell);
        }
        moved.extend(accesses::move_to_heap(&mut b, &found, heap));
    }
    moved
}

fn callees_with_lds_arguments(ir: &Module, kernel: GlobalId) -> Vec<GlobalId> {
    let takes_lds = |&callee: &GlobalId| ir.args(callee).any(|it| ir.address_space(it) == Some(address_space::LOCAL));
    let callees = ir.body(kernel).filter_map(|inst| ir.callee(inst));
    callees.filter(|&callee| !ir[callee].is_declaration() && !is_kernel(ir, callee)).filter(takes_lds).collect()
}

fn add_offset_table(ir: &mut Module, blocks: &[(&KernelUse, HeapBlock)], columns: &[GlobalId]) -> GlobalId {
    let pointer = ir.ptr_type(address_space::GLOBAL);
    let (absent, mut rows) = (ir.poison(pointer), Vec::new());
    for (_, block) in blocks {
        let cells: Vec<ValueId> = columns.iter().map(|&it| block.offset_cell(ir, it).unwrap_or(absent)).collect();
        rows.push(array_of(ir, &cells));
    }
    let table = add_table(ir, "llvm.amdgcn.sw.lds.offset.table", &rows, address_space::GLOBAL);
    exempt(ir, table);
    table
}

fn read_table(b: &mut Builder, table: GlobalId, path: &[ValueId], ty: TypeId) -> ValueId {
    let (whole, base) = (b.ir[table].value_type, b.ir[table].value);
    let cell = b.flagged(Flags::IN_BOUNDS).gep(whole, base, path);
    b.load(ty, cell, None)
}
