//! Every pass, at its places in llc's pipeline after the IR passes and the DAG.

use amdgpu_ir::selector::{falls_back, is_global, maps_banks, may_use_dag, takes_banks_from_uniformity};
use amdgpu_passes::{expand, frame, late, regalloc as gcn_alloc, schedule, shrink, ssa as gcn_ssa};
use codegen::{cleanup, invariants, layout, liveness, regalloc, ssa};
use support::Flag;
use support::row::{always, by_name, from, only_o0};

use super::Row;

const fn leaves_out(name: &'static str, sentence: &'static str) -> Flag<bool> {
    Flag::switch(name, false, sentence)
}

const NO_EARLY_COPIES: Flag<bool> = leaves_out("disable-early-taildup", "Leaves out early-tailduplication.");
const NO_DEAD_CODE: Flag<bool> = leaves_out("disable-machine-dce", "Leaves out dead-mi-elimination on SSA form.");
const NO_SELECTS: Flag<bool> = leaves_out("disable-early-ifcvt", "Leaves out early-ifcvt.");
const NO_EARLY_HOISTING: Flag<bool> = leaves_out("disable-machine-licm", "Leaves out early-machinelicm.");
const NO_CSE: Flag<bool> = leaves_out("disable-machine-cse", "Leaves out machine-cse.");
const NO_SINKING: Flag<bool> = leaves_out("disable-machine-sink", "Leaves out machine-sink.");
const NO_SLOT_SHARING: Flag<bool> = leaves_out("disable-ssc", "Leaves out stack-slot-coloring.");
const NO_FORWARDING: Flag<bool> = leaves_out("disable-copyprop", "Leaves out machine-cp.");
const NO_LATE_HOISTING: Flag<bool> = leaves_out("disable-postra-machine-licm", "Leaves out machinelicm.");
const NO_LATE_SINKING: Flag<bool> = leaves_out("disable-postra-machine-sink", "Leaves out postra-machine-sink.");
const NO_FOLDING: Flag<bool> = leaves_out("disable-branch-fold", "Leaves out branch-folder.");
const NO_LATE_COPIES: Flag<bool> = leaves_out("disable-tail-duplicate", "Leaves out tailduplication.");
const NO_LATE_SCHEDULE: Flag<bool> = leaves_out("disable-post-ra", "Leaves out postmisched.");
const NO_PLACEMENT: Flag<bool> = leaves_out("disable-block-placement", "Leaves out block-placement.");

const SELECTS: Flag<bool> = Flag::switch("amdgpu-early-ifcvt", false, "Runs early-ifcvt.");
const DPP: Flag<bool> = Flag::switch("amdgpu-dpp-combine", true, "Runs gcn-dpp-combine.");
const SDWA: Flag<bool> =
    Flag::switch("amdgpu-sdwa-peephole", true, "Runs si-peephole-sdwa, and three passes after it.");
const DEAD_LANES_CODE: Flag<bool> =
    Flag::switch("amdgpu-dce-in-ra", true, "Runs dead-mi-elimination after detect-dead-lanes.");
const VGPR_RANGES: Flag<bool> = Flag::switch("amdgpu-opt-vgpr-liverange", true, "Runs si-opt-vgpr-liverange.");
const EARLY_INTERVALS: Flag<bool> =
    Flag::switch("early-live-intervals", false, "Computes live intervals before twoaddressinstruction.");
const PARTIAL_REGS: Flag<bool> =
    Flag::switch("amdgpu-enable-rewrite-partial-reg-uses", true, "Runs rewrite-partial-reg-uses.");
const PRE_RA: Flag<bool> =
    Flag::switch("amdgpu-enable-pre-ra-optimizations", true, "Runs amdgpu-pre-ra-optimizations.");
const EXEC_MASKS: Flag<bool> =
    Flag::switch("amdgpu-opt-exec-mask-pre-ra", true, "Runs si-optimize-exec-masking-pre-ra.");
const IMAGE_ADDRESSES: Flag<bool> = Flag::switch("amdgpu-reassign-regs", true, "Runs amdgpu-nsa-reassign.");
const WAVE_PRIORITY: Flag<bool> = Flag::switch("amdgpu-set-wave-priority", false, "Runs amdgpu-set-wave-priority.");
const ALU_DELAYS: Flag<bool> = Flag::switch("amdgpu-enable-delay-alu", true, "Runs amdgpu-insert-delay-alu.");

const ALLOCATORS: &[&str] = &["default", "basic", "greedy", "fast"];
const SGPR_ALLOCATOR: Flag<&str> = Flag::choice("sgpr-regalloc", ALLOCATORS, "The allocator for scalar registers.");
const WWM_ALLOCATOR: Flag<&str> =
    Flag::choice("wwm-regalloc", ALLOCATORS, "The allocator for vector registers that are used with all lanes on.");
const VGPR_ALLOCATOR: Flag<&str> =
    Flag::choice("vgpr-regalloc", ALLOCATORS, "The allocator for the other vector registers.");

#[rustfmt::skip]
pub(super) static ROWS: &[Row] = &[
    // GlobalISel.
    always(&amdgpu_gisel::translate::PASS).when(is_global),
    always(&amdgpu_gisel::combine::BEFORE_LEGALIZER).when(is_global),
    always(&amdgpu_gisel::localize::PASS).when(is_global),
    always(&amdgpu_gisel::legalize::PASS).when(is_global),
    always(&amdgpu_gisel::combine::AFTER_LEGALIZER).when(is_global),
    always(&amdgpu_gisel::divergence::PASS).when(is_global),
    always(&amdgpu_gisel::mapping::PASS).when(maps_banks),
    always(&amdgpu_gisel::banks::assign::PASS).when(takes_banks_from_uniformity),
    always(&amdgpu_gisel::banks::fit::PASS).when(takes_banks_from_uniformity),
    always(&amdgpu_gisel::combine::AFTER_BANKS).when(is_global),
    always(&amdgpu_gisel::select::PASS).when(is_global),
    always(&amdgpu_gisel::failure::RESET).when(is_global),
    always(&amdgpu_gisel::failure::FALL_BACK).when(falls_back),

    // On SSA form.
    always(&gcn_ssa::fix_sgpr_copies::PASS).when(may_use_dag),
    always(&gcn_ssa::lane_masks::PASS).when(may_use_dag),
    always(&gcn_ssa::finalize_isel::PASS),
    from(1, &layout::duplication::EARLY).unless(NO_EARLY_COPIES),
    from(1, &ssa::phi_cycles::PASS),
    from(1, &codegen::frame::sharing::PASS),
    always(&frame::locals::PASS),
    from(1, &ssa::dead_code::PASS).unless(NO_DEAD_CODE),
    from(1, &ssa::if_conversion::PASS).with(SELECTS).unless(NO_SELECTS),
    from(1, &invariants::EARLY).unless(NO_EARLY_HOISTING),
    from(1, &ssa::cse::PASS).unless(NO_CSE),
    from(1, &ssa::sink::PASS).unless(NO_SINKING),
    from(1, &ssa::peephole::PASS),
    from(1, &ssa::dead_code::PASS).unless(NO_DEAD_CODE),
    from(1, &gcn_ssa::fold_operands::PASS),
    from(1, &gcn_ssa::dpp::PASS).with(DPP),
    from(1, &gcn_ssa::merge_accesses::PASS),
    from(2, &gcn_ssa::sdwa::PASS).or_asked(1, SDWA),
    from(2, &invariants::EARLY).or_asked(1, SDWA).unless(NO_EARLY_HOISTING),
    from(2, &ssa::cse::PASS).or_asked(1, SDWA).unless(NO_CSE),
    from(2, &gcn_ssa::fold_operands::PASS).or_asked(1, SDWA),
    from(1, &ssa::dead_code::PASS).unless(NO_DEAD_CODE),
    from(1, &shrink::PASS),
    always(&late::call_masks::PROPAGATE).with(late::call_masks::ENABLED),
    from(1, &gcn_ssa::either_bank::PASS),

    // Leaving SSA form.
    from(1, &regalloc::dead_lanes::DETECT_DEAD_LANES),
    from(1, &ssa::dead_code::PASS).rider().with(DEAD_LANES_CODE),
    from(1, &late::idle::INIT_UNDEF),
    from(1, &regalloc::implicit_defs::PROCESS_IMPLICIT_DEFS),
    from(1, &regalloc::unreachable::UNREACHABLE_MBB_ELIMINATION),
    from(1, &liveness::LIVE_VARIABLES),
    from(1, &gcn_alloc::vgpr_live_range::PASS).rider().with(VGPR_RANGES),
    from(1, &liveness::MACHINE_LOOPS),
    always(&regalloc::phi_elimination::PHI_ELIMINATION),
    always(&gcn_alloc::control_flow::PASS).rider(),
    from(1, &liveness::LIVE_INTERVALS).with(EARLY_INTERVALS),
    always(&regalloc::two_address::TWO_ADDRESS),
    only_o0(&gcn_alloc::wqm::PASS).rider(),
    from(1, &regalloc::coalescer::REGISTER_COALESCER),
    from(1, &regalloc::independent_parts::RENAME_INDEPENDENT_SUBREGS),
    from(1, &gcn_alloc::partial_regs::PASS).rider().with(PARTIAL_REGS),
    from(1, &schedule::BEFORE_ALLOCATION),
    from(2, &gcn_alloc::pre_ra::PASS).rider().or_asked(1, PRE_RA),
    from(1, &gcn_alloc::wqm::PASS).rider(),
    from(1, &gcn_alloc::exec_masks::PASS).rider().with(EXEC_MASKS),
    from(2, &gcn_alloc::memory_clauses::PASS).rider(),

    // Allocation, in three rounds.
    always(&gcn_alloc::long_branch::PASS),
    by_name(&regalloc::fast::REG_ALLOC_FAST),
    by_name(&regalloc::greedy::GREEDY),
    by_name(&regalloc::greedy::BASIC),
    only_o0(&gcn_alloc::fast_rounds::SGPRS).chosen(SGPR_ALLOCATOR, "fast"),
    from(1, &gcn_alloc::greedy_rounds::SGPRS).chosen(SGPR_ALLOCATOR, "greedy"),
    by_name(&gcn_alloc::basic_rounds::SGPRS).chosen(SGPR_ALLOCATOR, "basic"),
    from(1, &regalloc::rewriter::PARTIAL_REWRITER),
    from(1, &regalloc::slot_coloring::STACK_SLOT_COLORING).unless(NO_SLOT_SHARING),
    always(&frame::lower_sgpr_spills::PASS),
    always(&gcn_alloc::wwm::PRE_ALLOCATE),
    only_o0(&gcn_alloc::fast_rounds::WWM_REGS).chosen(WWM_ALLOCATOR, "fast"),
    from(1, &gcn_alloc::greedy_rounds::WWM_REGS).chosen(WWM_ALLOCATOR, "greedy"),
    by_name(&gcn_alloc::basic_rounds::WWM_REGS).chosen(WWM_ALLOCATOR, "basic"),
    always(&gcn_alloc::wwm::LOWER_COPIES),
    from(1, &regalloc::rewriter::PARTIAL_REWRITER),
    always(&gcn_alloc::wwm::RESERVE),
    only_o0(&gcn_alloc::fast_rounds::VGPRS).chosen(VGPR_ALLOCATOR, "fast"),
    from(1, &gcn_alloc::greedy_rounds::VGPRS).chosen(VGPR_ALLOCATOR, "greedy"),
    by_name(&gcn_alloc::basic_rounds::VGPRS).chosen(VGPR_ALLOCATOR, "basic"),
    from(1, &gcn_alloc::image_addresses::PASS).with(IMAGE_ADDRESSES),
    from(1, &gcn_alloc::matrix_copies::PASS),
    from(1, &regalloc::rewriter::VIRT_REG_REWRITER),
    from(1, &gcn_alloc::last_scratch_load::PASS),
    from(1, &regalloc::slot_coloring::STACK_SLOT_COLORING).unless(NO_SLOT_SHARING),

    // Up to the frame.
    from(1, &cleanup::copies::PASS).unless(NO_FORWARDING),
    from(1, &invariants::LATE).unless(NO_LATE_HOISTING),
    always(&expand::MARK_VECTOR_COPIES),
    from(1, &late::save_exec::PASS),
    always(&codegen::redundant_debug_values::PASS),
    always(&late::idle::STATEPOINTS),
    from(1, &cleanup::sink_copies::PASS).unless(NO_LATE_SINKING),
    from(1, &late::idle::SHRINK_WRAP),
    always(&frame::prolog_epilog::PASS),

    // The order of instructions and blocks.
    from(1, &cleanup::repeats::PASS),
    from(1, &layout::folding::PASS).unless(NO_FOLDING),
    from(1, &layout::duplication::LATE).unless(NO_LATE_COPIES),
    from(1, &cleanup::copies::PASS).unless(NO_FORWARDING),
    always(&expand::PASS),
    from(1, &shrink::PASS),
    always(&late::memory_bundles::PASS),
    from(1, &schedule::AFTER_ALLOCATION).unless(NO_LATE_SCHEDULE),
    from(1, &late::loop_alignment::PLACEMENT).unless(NO_PLACEMENT),
    always(&late::idle::FENTRY),
    always(&late::idle::XRAY),

    // What the hardware needs.
    from(1, &late::dual_issue::PASS).or_asked(0, late::dual_issue::DUAL_ISSUE),
    always(&late::memory_model::PASS),
    always(&late::waits::PASS),
    always(&late::rounding_mode::PASS),
    from(1, &late::hard_clauses::PASS),
    always(&late::final_branches::PASS),
    from(1, &late::wave_priority::PASS).or_asked(0, WAVE_PRIORITY),
    from(1, &late::last_peephole::PASS),
    always(&late::hazards::PASS),
    always(&late::sgpr_waits::PASS),
    always(&late::vgpr_pages::PASS),
    from(1, &late::alu_delays::PASS).or_asked(0, ALU_DELAYS),
    always(&late::far_branches::PASS),
    always(&late::call_masks::COLLECT).with(late::call_masks::ENABLED),
    always(&late::idle::FAKE_USE_LOADS),
    always(&codegen::live_debug_values::PASS),
    always(&late::idle::SANITIZER_METADATA),
    always(&late::preload_prologue::PASS),
    always(&late::idle::FRAME_LAYOUT_REMARKS),

    // For tests.
    by_name(&schedule::top_down::PASS),
    by_name(&schedule::print_pressure::PASS),

    // Analyses that the passes above call for themselves.
    by_name(&codegen::verifier::PASS),
    by_name(&liveness::SLOT_INDEXES),
    by_name(&liveness::VIRT_REG_MAP),
    by_name(&liveness::LIVE_REG_MATRIX),
    by_name(&liveness::LIVE_STACKS),
    by_name(&regalloc::debug_vars::LIVE_DEBUG_VARIABLES),
];
