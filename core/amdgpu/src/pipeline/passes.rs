//! Every pass that can be run, one to a line. [`order`](super::order) says where each stands in the pipeline.

use crate::prelude::*;

#[rustfmt::skip]
pub static PASSES: &[&Pass] = &[
    // Analyses.
    &codegen::verifier::PASS,
    &codegen::liveness::LIVE_VARIABLES,
    &codegen::liveness::SLOT_INDEXES,
    &codegen::liveness::LIVE_INTERVALS,
    &codegen::liveness::MACHINE_LOOPS,
    &codegen::liveness::VIRT_REG_MAP,
    &codegen::liveness::LIVE_REG_MATRIX,
    // On SSA form.
    &crate::ssa::fix_sgpr_copies::PASS,
    &crate::ssa::lane_masks::PASS,
    &crate::ssa::finalize_isel::PASS,
    &codegen::ssa::cse::PASS,
    &codegen::ssa::dead_code::PASS,
    &codegen::ssa::phi_cycles::PASS,
    &crate::ssa::fold_operands::PASS,
    &crate::ssa::dpp::PASS,
    &crate::ssa::either_bank::PASS,
    &crate::shrink::PASS,

    // Around register allocation.
    &codegen::regalloc::dead_lanes::DETECT_DEAD_LANES,
    &codegen::regalloc::implicit_defs::PROCESS_IMPLICIT_DEFS,
    &codegen::regalloc::unreachable::UNREACHABLE_MBB_ELIMINATION,
    &crate::regalloc::vgpr_live_range::PASS,
    &codegen::regalloc::phi_elimination::PHI_ELIMINATION,
    &crate::regalloc::control_flow::PASS,
    &codegen::regalloc::two_address::TWO_ADDRESS,
    &codegen::regalloc::coalescer::REGISTER_COALESCER,
    &codegen::regalloc::independent_parts::RENAME_INDEPENDENT_SUBREGS,
    &crate::regalloc::partial_regs::PASS,
    &crate::schedule::BEFORE_ALLOCATION,
    &crate::regalloc::pre_ra::PASS,
    &crate::regalloc::wqm::PASS,
    &crate::regalloc::exec_masks::PASS,
    &crate::regalloc::long_branch::PASS,
    &codegen::regalloc::fast::REG_ALLOC_FAST,
    &crate::regalloc::fast_rounds::SGPRS,
    &crate::regalloc::fast_rounds::WWM_REGS,
    &crate::regalloc::fast_rounds::VGPRS,
    &crate::regalloc::wwm::PRE_ALLOCATE,
    &crate::regalloc::wwm::LOWER_COPIES,
    &crate::regalloc::wwm::RESERVE,

    // Frames and spills.
    &crate::frame::locals::PASS,
    &crate::frame::lower_sgpr_spills::PASS,
    &crate::frame::prolog_epilog::PASS,
    &crate::expand::MARK_VECTOR_COPIES,
    &crate::expand::PASS,

    // After allocation.
    &codegen::redundant_debug_values::PASS,
    &crate::late::memory_bundles::PASS,
    &crate::schedule::AFTER_ALLOCATION,
    &crate::late::dual_issue::PASS,
    &crate::late::memory_model::PASS,
    &crate::late::waits::PASS,
    &crate::late::rounding_mode::PASS,
    &crate::late::hard_clauses::PASS,
    &crate::late::final_branches::PASS,
    &crate::late::last_peephole::PASS,
    &crate::late::hazards::PASS,
    &crate::late::sgpr_waits::PASS,
    &crate::late::alu_delays::PASS,
    &crate::late::far_branches::PASS,
    &crate::late::call_masks::COLLECT,
    &crate::late::call_masks::PROPAGATE,
    &codegen::live_debug_values::PASS,
    &crate::late::preload_prologue::PASS,

    // Those that act only on features that AMDGPU code does not use.
    &crate::late::idle::INIT_UNDEF,
    &crate::late::idle::STATEPOINTS,
    &crate::late::idle::FENTRY,
    &crate::late::idle::XRAY,
    &crate::late::idle::VGPR_ENCODING,
    &crate::late::idle::FAKE_USE_LOADS,
    &crate::late::idle::SANITIZER_METADATA,
    &crate::late::idle::FRAME_LAYOUT_REMARKS,
    &crate::late::idle::SHRINK_WRAP,
];
