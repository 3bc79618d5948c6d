//! Every IR pass, at its places in llc's pipeline before instruction selection.

use ir_passes::manager::{self, Pass};
use ir_passes::{addresses, calls, expand, flow, idle, loops, memory, prepare, redundancy};
use support::Flag;
use support::flags::{Flags, Spec};
use support::row::{Row, always, from};

const INCOMPATIBLE: Flag<bool> =
    Flag::switch("amdgpu-enable-remove-incompatible-functions", true, "Runs amdgpu-remove-incompatible-functions.");
const CONSTRUCTORS: Flag<bool> = Flag::switch("amdgpu-lower-global-ctor-dtor", true, "Runs amdgpu-lower-ctor-dtor.");
const IMAGES: Flag<bool> =
    Flag::switch("amdgpu-enable-image-intrinsic-optimizer", true, "Runs amdgpu-image-intrinsic-opt.");
const UNIFORM_INTRINSICS: Flag<bool> =
    Flag::switch("amdgpu-enable-uniform-intrinsic-combine", true, "Runs amdgpu-uniform-intrinsic-combine.");
const NAMED_BARRIERS: Flag<bool> = Flag::switch("amdgpu-enable-lower-exec-sync", true, "Runs amdgpu-lower-exec-sync.");
const SANITIZED_LDS: Flag<bool> = Flag::switch("amdgpu-enable-sw-lower-lds", true, "Runs amdgpu-sw-lower-lds.");
pub const MODULE_LDS: Flag<bool> =
    Flag::switch("amdgpu-enable-lower-module-lds", true, "Runs amdgpu-lower-module-lds.");
const PREFETCH: Flag<bool> = Flag::switch("amdgpu-loop-prefetch", false, "Runs loop-data-prefetch.");
const SCALAR: Flag<bool> = Flag::switch(
    "amdgpu-scalar-ir-passes",
    true,
    "Runs the passes that share work between addresses, and early-cse or gvn.",
);
const KERNEL_ARGUMENTS: Flag<bool> =
    Flag::switch("amdgpu-ir-lower-kernel-arguments", true, "Runs amdgpu-lower-kernel-arguments.");
const VECTORIZER: Flag<bool> = Flag::switch("amdgpu-load-store-vectorizer", true, "Runs load-store-vectorizer.");

pub use ir::NO_VERIFIER;
const NO_LSR: Flag<bool> = Flag::switch("disable-lsr", false, "Leaves out canon-freeze and loop-reduce.");
const NO_MERGED_COMPARISONS: Flag<bool> = Flag::switch("disable-mergeicmps", false, "Leaves out mergeicmps.");
const NO_HOISTED_CONSTANTS: Flag<bool> = Flag::switch("disable-constant-hoisting", false, "Leaves out consthoist.");
const NO_LIBRARY_INLINING: Flag<bool> =
    Flag::switch("disable-partial-libcall-inlining", false, "Leaves out partially-inline-libcalls.");
const NO_REDUCTIONS: Flag<bool> = Flag::switch("disable-expand-reductions", false, "Leaves out expand-reductions.");
const NO_PREPARATION: Flag<bool> = Flag::switch("disable-cgp", false, "Leaves out codegenprepare.");

#[rustfmt::skip]
static ROWS: &[Row<Pass>] = &[
    always(&expand::intrinsics::PASS),
    always(&expand::wide::PASS),
    always(&crate::module::incompatible::NOTICE).with(INCOMPATIBLE),
    always(&crate::module::incompatible::PASS).with(INCOMPATIBLE),
    always(&crate::module::printf::PASS),
    always(&crate::module::constructors::PASS).with(CONSTRUCTORS),
    from(2, &crate::optimise::images::PASS).or_asked(0, IMAGES),
    always(&crate::optimise::uniform_intrinsics::PASS).with(UNIFORM_INTRINSICS),
    always(&calls::variadics::PASS),
    always(&crate::module::inline_marks::PASS),
    always(&calls::inline::PASS),
    always(&crate::module::runtime_handles::PASS),
    always(&crate::lds::barriers::PASS).with(NAMED_BARRIERS),
    always(&crate::lds::sanitized::PASS).with(SANITIZED_LDS),
    always(&crate::lds::lower::PASS).with(MODULE_LDS),
    from(1, &crate::optimise::atomics::PASS).except(crate::optimise::atomics::STRATEGY, "None"),
    always(&expand::atomics::PASS),
    from(1, &crate::optimise::allocas::PASS),
    from(3, &loops::prefetch::PASS).or_asked(1, PREFETCH).within(SCALAR, 2),
    from(2, &addresses::constant_offsets::PASS).or_asked(1, SCALAR),
    from(2, &addresses::strength::PASS).or_asked(1, SCALAR),
    from(2, &redundancy::cse::PASS).up_to(2).or_asked(1, SCALAR),
    from(3, &redundancy::numbering::PASS).with(SCALAR),
    from(2, &addresses::reassociate::PASS).or_asked(1, SCALAR),
    from(2, &redundancy::cse::PASS).or_asked(1, SCALAR),
    from(1, &crate::aliasing::PASS).with(crate::aliasing::ENABLED),
    from(1, &crate::prepare::early::PASS),
    from(2, &loops::invariants::PASS),
    always(&manager::VERIFY).unless(NO_VERIFIER),
    from(1, &memory::aliasing::TYPE_TAGS),
    from(1, &memory::aliasing::SCOPES),
    from(1, &loops::freezes::PASS).unless(NO_LSR),
    from(1, &loops::reduce::PASS).unless(NO_LSR),
    from(1, &idle::MERGE_COMPARISONS).unless(NO_MERGED_COMPARISONS),
    from(1, &idle::EXPAND_MEMCMP),
    always(&flow::unreachable::PASS),
    from(1, &idle::HOIST_CONSTANTS).unless(NO_HOISTED_CONSTANTS),
    from(1, &idle::VECTOR_LIBRARY),
    from(1, &idle::INLINE_LIBRARY_CALLS).unless(NO_LIBRARY_INLINING),
    always(&calls::instrument::PASS),
    always(&expand::masked::PASS),
    always(&expand::reductions::PASS).unless(NO_REDUCTIONS),
    from(2, &redundancy::cse::PASS).up_to(2).or_asked(0, SCALAR),
    from(3, &redundancy::numbering::PASS).with(SCALAR),
    from(1, &crate::arguments::preload::PASS),
    always(&crate::arguments::loads::PASS).with(KERNEL_ARGUMENTS),
    from(1, &prepare::PASS).unless(NO_PREPARATION),
    from(2, &memory::vectorize::PASS).or_asked(0, VECTORIZER),
    always(&crate::fat_pointers::PASS),
    always(&crate::module::barrier_intrinsics::PASS),
    always(&flow::switches::PASS),
    always(&flow::invokes::PASS),
    always(&flow::unreachable::PASS),
    from(1, &flow::flatten::PASS),
    from(1, &memory::sink::PASS),
    from(1, &crate::prepare::late::PASS),
    always(&crate::flow::exits::PASS),
    always(&flow::irreducible::PASS),
    always(&flow::loop_exits::PASS),
    always(&flow::structurize::PASS),
    always(&crate::flow::uniform_marks::PASS),
    always(&crate::flow::annotate::PASS),
    always(&crate::flow::undef_phis::PASS),
    always(&loops::closed::PASS).when(crate::selector::needs_closed_loops),
    from(2, &crate::module::memory_bound::PASS),
    always(&idle::CALL_GRAPH_ORDER),
    from(1, &idle::CONTRACT_ARC),
    always(&idle::PREPARE_CALLBR),
    always(&idle::SAFE_STACK),
    always(&idle::STACK_PROTECTOR),
    always(&manager::VERIFY).unless(NO_VERIFIER),
];

/// The passes of a level, in order.
pub fn passes(level: u8, flags: &Flags) -> Vec<&'static Pass> {
    ROWS.iter().filter(|row| row.runs(level, flags)).map(|row| row.pass).collect()
}

/// The flags that decide whether a pass runs, and those that the passes read. They are gathered during the build, so that a
/// program can know them without holding the passes.
pub static FLAGS: [Spec; gather(&mut [])] = {
    let mut all = [SCALAR.spec; gather(&mut [])];
    gather(&mut all);
    all
};

/// Writes as many of the flags as fit, and counts all.
const fn gather(out: &mut [Spec]) -> usize {
    let (mut count, mut row) = (append(out, 0, crate::hooks::FLAGS), 0);
    while row < ROWS.len() {
        let [asking, veto] = ROWS[row].flags();
        if let Some(spec) = asking {
            count = append(out, count, &[spec]);
        }
        if let Some(spec) = veto {
            count = append(out, count, &[spec]);
        }
        count = append(out, count, ROWS[row].pass.flags);
        row += 1;
    }
    count
}

const fn append(out: &mut [Spec], count: usize, specs: &[Spec]) -> usize {
    let mut index = 0;
    while index < specs.len() && count + index < out.len() {
        out[count + index] = specs[index];
        index += 1;
    }
    count + specs.len()
}
