//! How registers, LDS and work-group sizes trade against the number of waves that run at once.
//!
//! "Waves" are waves per execution unit, also called occupancy. `block` is the function's
//! `amdgpu-dynamic-vgpr-block-size`, or 0. Other attributes are passed as `Option`s, already parsed.

use super::Generation::{Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use super::{Feature, Series, Subtarget};

/// The least and the most.
pub type Bounds = (u32, u32);

pub(crate) const MAX_WORK_GROUP_SIZE: u32 = 1024;
const TRAP_HANDLER_SGPRS: u32 = 16;
const SGPRS_WITH_INIT_BUG: u32 = 96;
const ARCH_VGPRS: u32 = 256;

fn round_down(value: u32, granule: u32) -> u32 {
    value - value % granule
}

/// Work-groups and LDS.
impl Subtarget {
    pub fn max_waves(&self) -> u32 {
        match () {
            _ if self.has_unified_vgprs() => 8,
            _ if self.generation < Gfx10 => 10,
            _ if self.has(Feature::Gfx10_3Insts) => 16,
            _ => 20,
        }
    }

    /// Whether two compute units pool their LDS and barriers.
    fn pairs_compute_units(&self) -> bool {
        self.generation >= Gfx10 && !self.has(Feature::Cumode)
    }

    /// The execution units among which a work-group's waves are spread.
    pub fn eus_per_cu(&self) -> u32 {
        if self.supports_wgp() && !self.in_wgp_mode() { 2 } else { 4 }
    }

    /// What one work-group can use, in bytes.
    pub fn addressable_lds(&self) -> u32 {
        let sizes = [
            (Feature::Addressablelocalmemorysize32768, 32768),
            (Feature::Addressablelocalmemorysize65536, 65536),
            (Feature::Addressablelocalmemorysize163840, 163840),
            (Feature::Addressablelocalmemorysize327680, 327680),
        ];
        self.largest(&sizes).unwrap_or(32768)
    }

    /// What the work-groups on one set of execution units share, in bytes.
    pub fn total_lds(&self) -> u32 {
        self.addressable_lds() << u32::from(self.pairs_compute_units())
    }

    pub fn waves_per_work_group(&self, size: u32) -> u32 {
        size.div_ceil(self.wave_size()).max(1)
    }

    /// The waves that each execution unit must hold for a work-group of this size to run at all.
    pub(crate) fn waves_for_work_group(&self, size: u32) -> u32 {
        self.waves_per_work_group(size).div_ceil(self.eus_per_cu())
    }

    pub(crate) fn max_work_groups_per_cu(&self, size: u32) -> u32 {
        let slots = self.max_waves() * self.eus_per_cu();
        match self.waves_per_work_group(size) {
            // A single wave needs no barrier.
            1 => slots,
            waves => (slots / waves).min(if self.pairs_compute_units() { 32 } else { 16 }),
        }
    }

    /// `requested` is `amdgpu-flat-work-group-size`. Graphics shaders are all shaders but compute and chain ones.
    pub fn work_group_sizes(&self, is_graphics_shader: bool, requested: Option<Bounds>) -> Bounds {
        let valid = requested.filter(|&(least, most)| 1 <= least && least <= most && most <= MAX_WORK_GROUP_SIZE);
        valid.unwrap_or((1, if is_graphics_shader { self.wave_size() } else { MAX_WORK_GROUP_SIZE }))
    }

    /// The occupancies that work-groups of `sizes` can have when each uses `lds` bytes.
    pub(crate) fn occupancy_for_lds(&self, lds: u32, sizes: Bounds) -> Bounds {
        let groups_by_lds = self.total_lds() / lds.max(1);
        if groups_by_lds == 0 {
            return (1, 1);
        }
        let fit = |size| (self.waves_per_work_group(size), self.max_work_groups_per_cu(size).min(groups_by_lds).max(1));
        let ((small_waves, many_groups), (large_waves, few_groups)) = (fit(sizes.0), fit(sizes.1));
        let (mut least, mut most) = (large_waves * few_groups, small_waves * many_groups);
        if least >= most {
            (least, most) = (most, least);
        } else {
            // A size between the two ends can leave more slots empty, or fewer, with the same number of groups.
            let slots = self.max_waves() * self.eus_per_cu();
            let spread = large_waves.saturating_sub(small_waves);
            let emptiest = slots.div_ceil(few_groups + 1) * few_groups;
            least -= few_groups * spread.min(least.saturating_sub(emptiest) / few_groups);
            most += many_groups * spread.min(slots.saturating_sub(most) / many_groups);
        }
        let limit = |waves: u32| waves.clamp(1, self.max_waves());
        (limit(least / self.eus_per_cu()), limit(most.div_ceil(self.eus_per_cu())))
    }

    /// `requested` is `amdgpu-waves-per-eu`, whose second number is [`Subtarget::max_waves`] if it has none.
    pub fn waves_per_eu(&self, requested: Option<Bounds>, sizes: Bounds, lds: u32) -> Bounds {
        let most = self.occupancy_for_lds(lds, sizes).1;
        let least = self.waves_for_work_group(sizes.1).min(most);
        match requested.unwrap_or((1, self.max_waves())) {
            (low, high) if (least..=most).contains(&low) && (low..=self.max_waves()).contains(&high) => {
                (low, high.min(most))
            }
            _ => (least, most),
        }
    }

    /// The occupancies that remain with these registers too.
    pub fn occupancy(&self, lds: u32, sizes: Bounds, sgprs: u32, vgprs: u32, block: u32) -> Bounds {
        let (least, most) = self.occupancy_for_lds(lds, sizes);
        let most = most.min(self.occupancy_for_sgprs(sgprs)).min(self.occupancy_for_vgprs(vgprs, block));
        (least.min(most), most)
    }
}

/// SGPRs.
impl Subtarget {
    pub fn max_user_sgprs(&self) -> u32 {
        if self.series() == Series::Gfx1250 { 32 } else { 16 }
    }

    pub fn addressable_sgprs(&self) -> u32 {
        match self.generation {
            _ if self.has(Feature::SgprInitBug) => SGPRS_WITH_INIT_BUG,
            Gfx6 | Gfx7 => 104,
            Gfx8 | Gfx9 => 102,
            Gfx10 | Gfx11 | Gfx12 => 106,
        }
    }

    pub(crate) fn sgpr_granule(&self) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 => 8,
            Gfx8 | Gfx9 => 16,
            Gfx10 | Gfx11 | Gfx12 => self.addressable_sgprs(),
        }
    }

    fn sgpr_share(&self, waves: u32) -> u32 {
        let for_traps = if self.has(Feature::TrapHandler) { TRAP_HANDLER_SGPRS } else { 0 };
        let total: u32 = if self.generation >= Gfx8 { 800 } else { 512 };
        round_down((total / waves.max(1)).saturating_sub(for_traps), self.sgpr_granule())
    }

    /// The fewest SGPRs that keep more than `waves` from running.
    pub fn min_sgprs_for_waves(&self, waves: u32) -> u32 {
        if self.generation >= Gfx10 || waves >= self.max_waves() {
            return 0;
        }
        (self.sgpr_share(waves + 1) + 1).min(self.addressable_sgprs())
    }

    /// Without `addressable`, this counts VCC and the other special registers at the end of the file too.
    pub fn max_sgprs_for_waves(&self, waves: u32, addressable: bool) -> u32 {
        match self.generation {
            Gfx8 | Gfx9 if !addressable => self.sgpr_share(waves).min(112),
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => self.sgpr_share(waves).min(self.addressable_sgprs()),
            Gfx10 | Gfx11 | Gfx12 if addressable => self.addressable_sgprs(),
            Gfx10 | Gfx11 | Gfx12 => 108,
        }
    }

    pub fn occupancy_for_sgprs(&self, sgprs: u32) -> u32 {
        // Each of these limits that is passed costs one of ten waves.
        let limits: &[u32] = match self.generation {
            Gfx6 | Gfx7 => &[48, 56, 64, 72, 80],
            Gfx8 | Gfx9 => &[80, 88, 100],
            Gfx10 | Gfx11 | Gfx12 => return self.max_waves(),
        };
        10 - limits.iter().filter(|&&limit| sgprs > limit).count() as u32
    }

    /// The SGPRs that VCC, the XNACK mask and the flat scratch base take, given which of them are used.
    pub fn extra_sgprs(&self, vcc: bool, flat_scratch: bool, xnack: bool) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 if flat_scratch => 4,
            Gfx8 | Gfx9 if flat_scratch || self.has_architected_flat_scratch() => 6,
            Gfx8 | Gfx9 if xnack => 4,
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 | Gfx12 => 2 * u32::from(vcc),
        }
    }

    /// The SGPRs to keep free for those.
    pub(crate) fn reserved_sgprs(&self, flat_scratch_init: bool) -> u32 {
        self.extra_sgprs(true, flat_scratch_init && self.generation > Gfx6, self.has_xnack())
    }

    /// The SGPRs that a function may allocate. `requested` is `amdgpu-num-sgpr`.
    pub(crate) fn sgpr_budget(&self, waves: Bounds, requested: Option<u32>, preloaded: u32, reserved: u32) -> u32 {
        let most = self.max_sgprs_for_waves(waves.0, false);
        let least = if waves.1 == 0 { 0 } else { self.min_sgprs_for_waves(waves.1) };
        let requested = requested.filter(|&count| count > reserved && count != most).map(|count| count.max(preloaded));
        let count = match requested {
            _ if self.has(Feature::SgprInitBug) => SGPRS_WITH_INIT_BUG,
            Some(count) if (least..=most).contains(&count) => count,
            _ => most,
        };
        count.saturating_sub(reserved).min(self.max_sgprs_for_waves(waves.0, true))
    }
}

/// VGPRs and AGPRs.
impl Subtarget {
    fn per_wave_size(&self, in_wave64: u32) -> u32 {
        in_wave64 << u32::from(self.is_wave32())
    }

    pub fn vgpr_granule(&self, block: u32) -> u32 {
        match () {
            _ if self.has_unified_vgprs() => 8,
            _ if block != 0 => block,
            _ if self.has(Feature::Allocate1_5xvgprs) => self.per_wave_size(12),
            _ if self.has(Feature::Gfx10_3Insts) => self.per_wave_size(8),
            _ => self.per_wave_size(4),
        }
    }

    /// The unit in which a kernel descriptor counts VGPRs.
    pub fn vgpr_encoding_granule(&self) -> u32 {
        match () {
            _ if self.has_unified_vgprs() => 8,
            _ if self.has(Feature::Has1024AddressableVgprs) => self.per_wave_size(8),
            _ => self.per_wave_size(4),
        }
    }

    /// What the waves of one execution unit share.
    pub fn total_vgprs(&self) -> u32 {
        match () {
            _ if self.has_unified_vgprs() => 512,
            _ if self.generation < Gfx10 => 256,
            _ if self.has(Feature::Allocate1_5xvgprs) => self.per_wave_size(768),
            _ => self.per_wave_size(512),
        }
    }

    /// Without AGPRs.
    pub fn addressable_arch_vgprs(&self) -> u32 {
        if self.has(Feature::Has1024AddressableVgprs) { self.per_wave_size(512) } else { ARCH_VGPRS }
    }

    /// With AGPRs, where the two share a file.
    pub fn addressable_vgprs(&self, block: u32) -> u32 {
        match () {
            _ if self.has_unified_vgprs() => 2 * ARCH_VGPRS,
            _ if block != 0 => block.saturating_mul(8),
            _ => self.addressable_arch_vgprs(),
        }
    }

    /// What a function with these VGPRs and AGPRs takes from the file.
    pub fn combined_vgprs(&self, vgprs: u32, agprs: u32) -> u32 {
        if self.has_unified_vgprs() && agprs > 0 { vgprs.next_multiple_of(4) + agprs } else { vgprs.max(agprs) }
    }

    pub fn occupancy_for_vgprs(&self, vgprs: u32, block: u32) -> u32 {
        let granule = self.vgpr_granule(block);
        if vgprs < granule {
            return self.max_waves();
        }
        (self.total_vgprs() / granule / vgprs.div_ceil(granule)).clamp(1, self.max_waves())
    }

    fn vgpr_share(&self, waves: u32, block: u32) -> u32 {
        round_down(self.total_vgprs() / waves.max(1), self.vgpr_granule(block))
    }

    /// The fewest VGPRs that keep more than `waves` from running.
    pub fn min_vgprs_for_waves(&self, waves: u32, block: u32) -> u32 {
        let addressable = self.addressable_vgprs(block);
        let waves = waves.max(self.occupancy_for_vgprs(addressable, block));
        let share = self.vgpr_share(waves, block);
        if waves >= self.max_waves() || share == self.vgpr_share(self.max_waves(), block) {
            return 0;
        }
        (1 + self.vgpr_share(waves + 1, block).min(share - self.vgpr_granule(block))).min(addressable)
    }

    pub fn max_vgprs_for_waves(&self, waves: u32, block: u32) -> u32 {
        self.vgpr_share(waves, block).min(self.addressable_vgprs(block))
    }

    /// The vector registers that a function may allocate, of both kinds together. `requested` is `amdgpu-num-vgpr`.
    pub fn vgpr_budget(&self, waves: Bounds, requested: Option<u32>, block: u32) -> u32 {
        let (least, most) = (self.min_vgprs_for_waves(waves.1, block), self.max_vgprs_for_waves(waves.0, block));
        let Some(count) = requested.filter(|&count| count != most) else { return most.max(least) };
        let count = count.wrapping_mul(if self.has_unified_vgprs() { 2 } else { 1 });
        if count < least { least } else { count.min(most) }
    }

    /// Splits a [`Subtarget::vgpr_budget`] into VGPRs and AGPRs. `requested` is `amdgpu-agpr-alloc`, whose second
    /// number is `u32::MAX` if it has none.
    pub(crate) fn split_vgpr_budget(&self, budget: u32, requested: Option<Bounds>) -> (u32, u32) {
        if !self.has_unified_vgprs() {
            return (budget, if self.has_agprs() { budget } else { 0 });
        }
        let (least, most) = match requested {
            None | Some((u32::MAX, _)) => (budget / 2, budget / 2),
            Some((least, most)) => (least.min(ARCH_VGPRS).next_multiple_of(4), most),
        };
        let most = most.max(least).min(budget);
        let vgprs = (budget - least.min(most)).min(ARCH_VGPRS);
        (vgprs, most.min(budget - vgprs))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Cpu, Os};
    use super::*;

    #[test]
    fn a_default_kernel_gets_the_registers_that_llc_gives_it() {
        let budgets = [Cpu::Gfx942, Cpu::Gfx1010, Cpu::Gfx1200].map(|cpu| {
            let st = Subtarget::of(Os::Hsa, cpu, "").unwrap();
            let waves = st.waves_per_eu(None, st.work_group_sizes(false, None), 0);
            (waves, st.split_vgpr_budget(st.vgpr_budget(waves, None, 0), None))
        });
        assert_eq!(budgets, [((4, 8), (64, 64)), ((8, 20), (128, 0)), ((8, 16), (192, 0))]);
    }

    #[test]
    fn lds_and_vgprs_lower_the_occupancy() {
        let st = Subtarget::of(Os::Hsa, Cpu::Gfx942, "").unwrap();
        assert_eq!(st.occupancy_for_lds(32768, (256, 256)), (2, 2));
        assert_eq!([64, 65, 128, 129, 512].map(|vgprs| st.occupancy_for_vgprs(vgprs, 0)), [8, 7, 4, 3, 1]);
    }
}
