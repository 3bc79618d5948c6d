//! The size and resource use of an experiment's assembly.

use amdgpu::prelude::{Function, GcnFunction};
use api::{Counts, Occupancy, make};
use mir::print::FunctionSpans;
use rustc_hash::FxHashMap;

use super::experiment::Experiment;
use super::stage::Stage;
use super::{occupancy, traces};

/// A function as it was printed.
struct Counted<'a> {
    func: &'a Function,
    spans: &'a FunctionSpans,
    counts: &'a amdgpu_asm::Counts,
}

impl Counted<'_> {
    fn waits(&self) -> u32 {
        self.spans.insts.iter().filter(|&&(inst, _)| traces::is_wait(&self.func[inst])).count() as u32
    }
}

impl Experiment<'_> {
    /// The way to assembly, the functions that count, and whether those are only the kernels.
    fn counted(&self) -> Option<(&Stage, Vec<Counted<'_>>, bool)> {
        let lowering = self.lowering.as_ref().filter(|stage| stage.succeeded())?;
        let picked = self.function.map(|at| &self.passes.module.functions[at].name);
        let named: FxHashMap<&str, &Function> =
            lowering.module.functions.iter().map(|func| (&*func.name, func)).collect();
        let mut shown = Vec::new();
        for (spans, counts) in lowering.output.printed.functions.iter().zip(&lowering.counts) {
            if picked.is_none_or(|name| *name == spans.name) {
                shown.push(Counted { func: named.get(&*spans.name)?, spans, counts });
            }
        }
        // A kernel's figures include those of its callees, and only a kernel has an occupancy.
        let of_kernels = shown.iter().any(|it| it.counts.is_entry) && !shown.iter().all(|it| it.counts.is_entry);
        shown.retain(|it| it.counts.is_entry || !of_kernels);
        Some((lowering, shown, of_kernels))
    }

    pub fn counts(&self) -> Option<Counts> {
        let (lowering, shown, of_kernels) = self.counted()?;
        let sum = |figure: fn(&Counted) -> u32| shown.iter().map(figure).sum::<u32>();
        let most = |figure: fn(&Counted) -> u32| shown.iter().map(figure).max();
        let narrow = |figure: u64| u32::try_from(figure).ok();
        let mut counts = make!(Counts {
            instructions: sum(|it| it.counts.instructions),
            code_bytes: narrow(shown.iter().map(|it| it.counts.code_bytes).sum()),
            waits: sum(|it| it.waits()),
            of_kernels,
        });
        if self.job.paste.origin.is_some() {
            return Some(counts);
        }
        counts.vgprs = most(|it| it.counts.vgprs);
        counts.agprs = shown.iter().filter(|it| it.func.st().has_agprs()).map(|it| it.counts.agprs).max();
        counts.sgprs = most(|it| it.counts.sgprs);
        counts.scratch_bytes = shown.iter().map(|it| it.counts.scratch_bytes).max().and_then(narrow);
        counts.lds_bytes = most(|it| it.func.info().lds_size);
        counts.occupancy = shown.iter().map(|it| it.counts.occupancy).filter(|&waves| waves > 0).min();
        // MIR does not hold these counts, so after the pass that makes them llc prints 0, whatever was spilled.
        let has_run = |pass: &str| lowering.steps.iter().any(|step| step.name == pass);
        if has_run("prologepilog") {
            counts.vgpr_spills = Some(sum(|it| it.func.info().spills.num_spilled_vgprs));
        }
        if has_run("si-lower-sgpr-spills") {
            counts.sgpr_spills = Some(sum(|it| it.func.info().spills.num_spilled_sgprs));
        }
        Some(counts)
    }

    /// Explains the occupancy of the first function with the fewest waves.
    pub fn occupancy(&self) -> Option<Occupancy> {
        if self.job.paste.origin.is_some() {
            return None;
        }
        let (_, shown, _) = self.counted()?;
        let lowest = shown.iter().filter(|it| it.counts.occupancy > 0).min_by_key(|it| it.counts.occupancy)?;
        Some(occupancy::explain(lowest.func, lowest.counts))
    }
}
