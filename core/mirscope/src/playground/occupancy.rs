//! Says what limits a function's occupancy, and what it would take to gain a wave.

use amdgpu::Subtarget;
use amdgpu::info::pair_attr;
use amdgpu::prelude::{Function, GcnFunction};
use amdgpu::subtarget::Feature;
use amdgpu_asm::Counts;
use api::{Cause, Limit, Occupancy, make};

/// All that the printer's figure depends on.
#[derive(Clone, Copy)]
struct Demand {
    st: Subtarget,
    vgprs: u32,
    sgprs: u32,
    lds: u32,
    /// `amdgpu-lds-size`, which decides how far the register counts are padded.
    declared_lds: u32,
    sizes: (u32, u32),
    /// `amdgpu-waves-per-eu`.
    requested: Option<(u32, u32)>,
    block: u32,
}

impl Demand {
    fn of(func: &Function, counts: &Counts) -> Demand {
        let info = func.info();
        // A malformed attribute has stopped the run long before.
        let pair = |name, second| pair_attr(func.global(), name, Some(second)).ok().flatten();
        Demand {
            st: info.st,
            vgprs: counts.total_vgprs,
            sgprs: counts.sgprs,
            lds: info.lds_size,
            declared_lds: pair("amdgpu-lds-size", u32::MAX).map_or(0, |(least, _)| least),
            sizes: info.work_group_sizes,
            requested: pair("amdgpu-waves-per-eu", info.st.max_waves()),
            block: info.dynamic_vgpr_block,
        }
    }

    fn waves(self) -> u32 {
        let Demand { st, block, .. } = self;
        // llc keeps to a maximum by claiming registers that the code does not use.
        let most = st.waves_per_eu(self.requested, self.sizes, self.declared_lds).1;
        let vgprs = self.vgprs.max(st.min_vgprs_for_waves(most, block));
        let sgprs = self.sgprs.max(st.min_sgprs_for_waves(most));
        st.occupancy(self.lds, self.sizes, sgprs, vgprs, block).1
    }

    /// The same with at most `amount` of a resource.
    fn within(self, cause: Cause, amount: u32) -> Demand {
        match cause {
            Cause::Vgprs => Demand { vgprs: self.vgprs.min(amount), ..self },
            Cause::Sgprs => Demand { sgprs: self.sgprs.min(amount), ..self },
            Cause::Lds => Demand { lds: self.lds.min(amount), declared_lds: self.declared_lds.min(amount), ..self },
            _ => self,
        }
    }

    /// The most LDS that allows more than `waves`, whatever the registers.
    fn lds_for_more_than(self, waves: u32) -> Option<u32> {
        let alone = Demand { vgprs: 0, sgprs: 0, requested: None, ..self };
        let most_groups = self.st.max_waves() * self.st.eus_per_cu();
        let mut shares = (1..=most_groups).map(|groups| self.st.total_lds() / groups);
        shares.find(|&bytes| alone.within(Cause::Lds, bytes).waves() > waves)
    }

    /// The same with every limit at what it allows.
    fn relieved(self, limits: &[Limit]) -> Demand {
        limits.iter().fold(self, |demand, limit| demand.within(limit.cause, limit.allowed.unwrap_or(u32::MAX)))
    }

    fn limits(self, waves: u32) -> Vec<Limit> {
        let st = self.st;
        let fixed = |cause, used| make!(Limit { cause, used });
        if waves >= st.max_waves() {
            return vec![fixed(Cause::Hardware, waves)];
        }
        if st.has(Feature::SgprInitBug) && st.occupancy_for_sgprs(self.sgprs) <= waves {
            return vec![fixed(Cause::Hardware, waves)];
        }
        let vgprs = (0..=self.vgprs).rfind(|&count| st.occupancy_for_vgprs(count, self.block) > waves);
        let sgprs = (0..=self.sgprs).rfind(|&count| st.occupancy_for_sgprs(count) > waves);
        let lds = self.lds_for_more_than(waves);
        let resources = [
            (Cause::Vgprs, self.vgprs, vgprs),
            (Cause::Sgprs, self.sgprs, sgprs),
            (Cause::Lds, self.lds.max(self.declared_lds), lds),
        ];
        let mut limits = Vec::new();
        for (cause, used, allowed) in resources {
            if allowed.is_some_and(|allowed| allowed < used) {
                limits.push(make!(Limit { cause, used, allowed }));
            }
        }
        if lds.is_none() {
            limits.push(fixed(Cause::WorkGroupSize, self.sizes.1));
        } else if let Some((_, most)) = self.requested
            && self.relieved(&limits).waves() <= waves
        {
            limits.push(fixed(Cause::Attribute, most));
        }
        limits
    }
}

pub(super) fn explain(func: &Function, counts: &Counts) -> Occupancy {
    let demand = Demand::of(func, counts);
    let waves = counts.occupancy;
    let limits = demand.limits(waves);
    let mut next_waves = None;
    if limits.iter().all(|limit| limit.allowed.is_some()) {
        next_waves = Some(demand.relieved(&limits).waves()).filter(|&next| next > waves);
    }
    let mut occupancy = make!(Occupancy { function: func.name.clone(), waves, limits, next_waves });
    occupancy.sentence = sentence(&occupancy, demand, counts);
    occupancy
}

fn sentence(occupancy: &Occupancy, demand: Demand, counts: &Counts) -> String {
    let Occupancy { function, waves, limits, .. } = occupancy;
    let (cpu, most) = (demand.st.cpu().name(), demand.st.max_waves());
    let vector = match counts.agprs {
        0 => "VGPRs",
        _ if demand.vgprs > counts.vgprs.max(counts.agprs) || counts.vgprs == 0 => "VGPRs and AGPRs together",
        _ => "VGPRs or AGPRs",
    };
    let unit = |cause| match cause {
        Cause::Vgprs => vector,
        Cause::Sgprs => "SGPRs",
        _ => "bytes of LDS",
    };
    let cause = |&Limit { cause, used, .. }: &Limit| match cause {
        Cause::Hardware if *waves < most => format!("the hardware, since {cpu} always takes {} SGPRs", demand.sgprs),
        Cause::Hardware => "the hardware".to_owned(),
        Cause::Attribute => format!("the maximum of {used} in \"amdgpu-waves-per-eu\""),
        Cause::WorkGroupSize if demand.sizes.0 < used => format!("its work-group size of {} to {used}", demand.sizes.0),
        Cause::WorkGroupSize => format!("its work-group size of {used}"),
        _ => format!("its {used} {}", unit(cause)),
    };
    let saving = |limit: &Limit| {
        let allowed = limit.allowed?;
        Some(format!("{allowed} {} ({} fewer)", unit(limit.cause), limit.used - allowed))
    };
    let mut text = format!("{function} runs {waves} of {most} waves per SIMD");
    if !limits.is_empty() {
        text += &format!(", limited by {}", limits.iter().map(cause).collect::<Vec<_>>().join(" and by "));
    }
    if let Some(next) = occupancy.next_waves {
        let savings: Vec<String> = limits.iter().filter_map(saving).collect();
        text += &format!(". With {} it would run {next}", savings.join(" and "));
    }
    text + "."
}
