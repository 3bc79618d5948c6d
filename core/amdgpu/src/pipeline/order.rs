//! llc's pipeline after instruction selection, in its order, at each optimisation level.

/// A pass, by its [`key`](codegen::Pass::key), and the optimisation levels that run it.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub key: &'static str,
    least: u8,
    most: u8,
    /// llc adds it as a rider of the pass above, so it starts and stops with that one.
    pub is_rider: bool,
}

impl Row {
    /// The name in `-run-pass` and `-start-before`.
    pub fn name(&self) -> &'static str {
        super::find(self.key).map_or_else(|| self.key.split('<').next().unwrap_or(self.key), |pass| pass.name)
    }

    const fn rider(self) -> Row {
        Row { is_rider: true, ..self }
    }
}

const fn from(least: u8, key: &'static str) -> Row {
    Row { key, least, most: 3, is_rider: false }
}

const fn always(key: &'static str) -> Row {
    from(0, key)
}

const fn only_o0(key: &'static str) -> Row {
    Row { most: 0, ..always(key) }
}

const ROWS: &[Row] = &[
    always("si-fix-sgpr-copies"),
    always("si-i1-copies"),
    always("finalize-isel"),
    from(1, "early-tailduplication"),
    from(1, "opt-phis"),
    from(1, "stack-coloring"),
    always("localstackalloc"),
    from(1, "dead-mi-elimination"),
    from(1, "early-machinelicm"),
    from(1, "machine-cse"),
    from(1, "machine-sink"),
    from(1, "peephole-opt"),
    from(1, "dead-mi-elimination"),
    from(1, "si-fold-operands"),
    from(1, "gcn-dpp-combine"),
    from(1, "si-load-store-opt"),
    from(2, "si-peephole-sdwa"),
    from(2, "early-machinelicm"),
    from(2, "machine-cse"),
    from(2, "si-fold-operands"),
    from(1, "dead-mi-elimination"),
    from(1, "si-shrink-instructions"),
    always("reg-usage-propagation"),
    from(1, "amdgpu-prepare-agpr-alloc"),
    from(1, "detect-dead-lanes"),
    from(1, "dead-mi-elimination").rider(),
    from(1, "init-undef"),
    from(1, "processimpdefs"),
    from(1, "unreachable-mbb-elimination"),
    from(1, "livevars"),
    from(1, "si-opt-vgpr-liverange").rider(),
    from(1, "machine-loops"),
    always("phi-node-elimination"),
    always("si-lower-control-flow").rider(),
    always("twoaddressinstruction"),
    only_o0("si-wqm").rider(),
    from(1, "register-coalescer"),
    from(1, "rename-independent-subregs"),
    from(1, "rewrite-partial-reg-uses").rider(),
    from(1, "machine-scheduler"),
    from(2, "amdgpu-pre-ra-optimizations").rider(),
    from(1, "si-wqm").rider(),
    from(1, "si-optimize-exec-masking-pre-ra").rider(),
    from(2, "si-form-memory-clauses").rider(),
    always("amdgpu-pre-ra-long-branch-reg"),
    only_o0("regallocfast<sgpr>"),
    from(1, "greedy<sgpr>"),
    from(1, "virtregrewriter<no-clear-vregs>"),
    from(1, "stack-slot-coloring"),
    always("si-lower-sgpr-spills"),
    always("si-pre-allocate-wwm-regs"),
    only_o0("regallocfast<wwm>"),
    from(1, "greedy<wwm>"),
    always("si-lower-wwm-copies"),
    from(1, "virtregrewriter<no-clear-vregs>"),
    always("amdgpu-reserve-wwm-regs"),
    only_o0("regallocfast<vgpr>"),
    from(1, "greedy<vgpr>"),
    from(1, "amdgpu-nsa-reassign"),
    from(1, "amdgpu-rewrite-agpr-copy-mfma"),
    from(1, "virtregrewriter"),
    from(1, "amdgpu-mark-last-scratch-load"),
    from(1, "stack-slot-coloring"),
    from(1, "machine-cp"),
    from(1, "machinelicm"),
    always("si-fix-vgpr-copies"),
    from(1, "si-optimize-exec-masking"),
    always("removeredundantdebugvalues"),
    always("fixup-statepoint-caller-saved"),
    from(1, "postra-machine-sink"),
    from(1, "shrink-wrap"),
    always("prologepilog"),
    from(1, "machine-latecleanup"),
    from(1, "branch-folder"),
    from(1, "tailduplication"),
    from(1, "machine-cp"),
    always("postrapseudos"),
    from(1, "si-shrink-instructions"),
    always("si-post-ra-bundler"),
    from(1, "postmisched"),
    from(1, "block-placement"),
    always("fentry-insert"),
    always("xray-instrumentation"),
    from(1, "gcn-create-vopd"),
    always("si-memory-legalizer"),
    always("si-insert-waitcnts"),
    always("si-mode-register"),
    from(1, "si-insert-hard-clauses"),
    always("si-late-branch-lowering"),
    from(1, "si-pre-emit-peephole"),
    always("post-RA-hazard-rec"),
    always("amdgpu-wait-sgpr-hazards"),
    always("amdgpu-lower-vgpr-encoding"),
    from(1, "amdgpu-insert-delay-alu"),
    always("branch-relaxation"),
    always("RegUsageInfoCollector"),
    always("remove-loads-into-fake-uses"),
    always("livedebugvalues"),
    always("machine-sanmd"),
    always("amdgpu-preload-kern-arg-prolog"),
    always("stack-frame-layout"),
];

/// The pipeline of `-O<level>`. The assembly printer follows it.
pub fn rows(level: u8) -> Vec<Row> {
    ROWS.iter().copied().filter(|row| (row.least..=row.most).contains(&level)).collect()
}
