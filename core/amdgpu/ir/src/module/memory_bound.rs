//! Guesses whether a function mostly waits for memory, which the scheduler and the runtime take as a hint.
//!
//! ```text
//! define amdgpu_kernel void @copy(...)   =>   ... "amdgpu-memory-bound"="true" "amdgpu-wave-limiter"="true"
//! ```

use std::cell::RefCell;
use std::num::Wrapping;
use std::rc::Rc;

use amdgpu::info::Convention;
use ir_analysis::costs::{AddressMode, Hooks};
use ir_analysis::values::Shapes;

use crate::prelude::*;

const BOUND: Flag<u32> = Flag::count(
    "amdgpu-membound-threshold",
    50,
    "A function is memory bound if more percent of its work are accesses.",
);
const LIMIT: Flag<u32> =
    Flag::count("amdgpu-limit-wave-threshold", 50, "A kernel asks for fewer waves above this weighted percentage.");
const INDIRECT_WEIGHT: Flag<u32> =
    Flag::count("amdgpu-indirect-access-weight", 1000, "The weight of an access whose address was loaded.");
const STRIDE_WEIGHT: Flag<u32> =
    Flag::count("amdgpu-large-stride-weight", 1000, "The weight of an access far from the one before.");
const STRIDE: Flag<u32> = Flag::count("amdgpu-large-stride-threshold", 64, "Accesses more bytes apart count as far.");

pub static PASS: Pass = Pass {
    name: "amdgpu-perf-hint",
    title: "Analysis if a function is memory bound",
    sentence: "Marks the functions that mostly access memory.",
    has_no_dump: true,
    keeps_all: true,
    flags: &[BOUND.spec, LIMIT.spec, INDIRECT_WEIGHT.spec, STRIDE_WEIGHT.spec, STRIDE.spec],
    run: Run::BottomUp(run),
    ..Pass::BASE
};

const IS_BOUND: &str = "amdgpu-memory-bound";
const LIMITS_WAVES: &str = "amdgpu-wave-limiter";

/// llc counts in 32 bits, and lets them overflow.
type Count = Wrapping<u32>;

/// That of a function and its callees. An access counts once for each dword, and any other instruction once.
#[derive(Clone, Copy, Default)]
struct Work {
    all: Count,
    accesses: Count,
    indirect: Count,
    far: Count,
    /// One of its own blocks is mostly global loads that the block itself uses.
    is_dense: bool,
}

/// The work of the functions that have been measured so far.
type Known = RefCell<FxHashMap<GlobalId, Work>>;

fn run(ir: &mut Module, id: GlobalId, cx: &mut Context) -> Result<()> {
    if ir.func(id).has_attr(IS_BOUND) && ir.func(id).has_attr(LIMITS_WAVES) {
        return Ok(());
    }
    let known: Rc<Known> = cx.hooks_if_any().unwrap_or_default();
    let work = measure(ir, id, &known.borrow(), cx);
    known.borrow_mut().insert(id, work);
    cx.provide(known);
    let percent = |part: Count| (part * Wrapping(100)).0 / work.all.0.max(1);
    if work.is_dense || percent(work.accesses) > cx.get(BOUND) {
        cx.did(ir[id].value, || format!("memory bound: {} % of its work are accesses", percent(work.accesses)));
        ir.func_mut(id).set_attr(IS_BOUND, "true");
    }
    let penalty = work.indirect * Wrapping(cx.get(INDIRECT_WEIGHT)) + work.far * Wrapping(cx.get(STRIDE_WEIGHT));
    if ir.func(id).calling_conv.is_entry() && percent(work.accesses + penalty) > cx.get(LIMIT) {
        cx.did(ir[id].value, || "asks for fewer waves, as its accesses would crowd the cache");
        ir.func_mut(id).set_attr(LIMITS_WAVES, "true");
    }
    Ok(())
}

fn measure(ir: &Module, function: GlobalId, known: &FxHashMap<GlobalId, Work>, cx: &Context) -> Work {
    let (mut work, loaded) = (Work::default(), loaded_values(ir, function));
    for &block in ir.blocks(function) {
        let (mut awaited, mut last) = (Wrapping(0), None);
        for inst in ir.insts(block) {
            if let Some((address, size)) = as_access(ir, inst) {
                work.all += size;
                work.accesses += size;
                if is_global_load(ir, inst) && ir.users(inst).any(|user| ir.block_of(user) == Some(block)) {
                    awaited += size;
                }
                if is_global(ir, address) && loaded.contains(&address) {
                    work.indirect += size;
                }
                if ir.address_space(address) != Some(address_space::LOCAL) {
                    let (base, offset) = base_and_offset(ir, address);
                    let before = last.replace((base, offset));
                    if before.is_some_and(|(other, at)| other == base && offset.abs_diff(at) > cx.get(STRIDE).into()) {
                        work.far += size;
                    }
                }
            } else if let Some(callee) = ir.callee(inst).filter(|&callee| !ir[callee].is_declaration()) {
                let inner = known.get(&callee).copied().unwrap_or_default();
                work.all += inner.all;
                work.accesses += inner.accesses;
                work.indirect += inner.indirect;
                work.far += inner.far;
            } else if !is_free_address(ir, inst, cx) {
                work.all += 1;
            }
        }
        work.is_dense |= (awaited * Wrapping(100u32)).0 / ir.insts(block).count() as u32 > 50;
    }
    work
}

/// The address and the dwords. Pointers and aggregates count as nothing.
fn as_access(ir: &Module, inst: ValueId) -> Option<(ValueId, u32)> {
    use intrinsic::*;
    if let Some(ty) = ir.accessed_type(inst) {
        let is_number = ir.is_int(ir.scalar_type(ty)) || ir.is_float(ir.scalar_type(ty));
        return Some((ir[inst].address()?, if is_number { ir.size_in_bits(ty).div_ceil(32) as u32 } else { 0 }));
    }
    match ir.intrinsic(inst)? {
        MEMCPY
        | MEMCPY_INLINE
        | MEMCPY_ELEMENT_UNORDERED_ATOMIC
        | MEMMOVE
        | MEMMOVE_ELEMENT_UNORDERED_ATOMIC
        | MEMSET
        | MEMSET_INLINE
        | MEMSET_ELEMENT_UNORDERED_ATOMIC => Some((ir[inst].operands[0], 1)),
        _ => None,
    }
}

fn is_global(ir: &Module, address: ValueId) -> bool {
    matches!(ir.address_space(address), Some(address_space::GLOBAL | address_space::FLAT))
}

fn is_global_load(ir: &Module, inst: ValueId) -> bool {
    ir[inst].op == Op::Load && is_global(ir, ir[inst].operands[0])
}

/// The global loads, and what simple arithmetic makes of them.
fn loaded_values(ir: &Module, function: GlobalId) -> FxHashSet<ValueId> {
    let passes_on = |at: &Use| match ir[at.user].op {
        Op::Select => at.index != 0,
        Op::ExtractElement => at.index == 0,
        Op::GetElementPtr | Op::FNeg | Op::Freeze | Op::Alloca | Op::VaArg | Op::ExtractValue => true,
        op => op.is_binary() || op.is_cast(),
    };
    let mut pending: Vec<ValueId> = ir.body(function).filter(|&inst| is_global_load(ir, inst)).collect();
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(ir.uses(value).filter(passes_on).map(|at| at.user));
        }
    }
    found
}

fn base_and_offset(ir: &Module, address: ValueId) -> (ValueId, i64) {
    let (base, offset) = ir.without_offsets(address, false);
    (base, offset.to_i64().unwrap_or(0))
}

/// A `getelementptr` whose constant offset an access could hold.
fn is_free_address(ir: &Module, inst: ValueId, cx: &Context) -> bool {
    let Some(source) = ir[inst].source_type() else { return false };
    let member = |ty, &index: &ValueId| ir.member_type(ty, ir.as_uint(ir.splat_or_self(index)).unwrap_or(0));
    let element = ir[inst].operands.iter().skip(2).try_fold(source, member).unwrap_or(source);
    let (base, offset) = base_and_offset(ir, inst);
    let has_global = ir.as_global(base).is_some();
    let mode = AddressMode { has_global, has_base: !has_global, scale: 0, offset };
    let space = ir.type_address_space(ir.scalar_type(ir[inst].ty)).unwrap_or_default();
    Gcn::of(cx).is_legal_address(ir, mode, element, space)
}
