//! Each generation's means to make memory coherent: cache policy bits, waits, write-backs and invalidations.

use super::access::{Scope, Spaces};
use crate::late::waits::counts::{Counter, Wait, store_wait};
use crate::prelude::*;
use amdgpu::subtarget::Generation;

// The cache policy operand of gfx942.
const SC0: i64 = 1;
const NT: i64 = 2;
const SC1: i64 = 16;
// That of gfx10.
const GLC: i64 = 1;
const SLC: i64 = 2;
const DLC: i64 = 4;
// That of gfx12.
const HINT: i64 = 7;
const HINT_NON_TEMPORAL: i64 = 1;
const HINT_LAST_USE: i64 = 3;
const SCOPE_ENGINE: i64 = 1 << 3;
const SCOPE_DEVICE: i64 = 2 << 3;
const SCOPE_SYSTEM: i64 = 3 << 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Load,
    Store,
    Both,
}

/// The earlier accesses that must have finished.
#[derive(Clone, Copy)]
pub struct Drain {
    pub scope: Scope,
    pub spaces: Spaces,
    pub direction: Direction,
    pub crosses_spaces: bool,
    pub is_release: bool,
    /// Samples and ray queries are never atomic, so an acquire need not wait for them.
    pub only_atomics: bool,
}

pub struct Caches(pub Subtarget);

impl Caches {
    /// Whether the waves of a work-group may sit behind different first-level caches.
    fn splits_work_groups(&self) -> bool {
        if self.0.is_gfx9() { self.0.has(Feature::Tgsplit) } else { self.0.in_wgp_mode() }
    }

    /// The policy bits of gfx942 and gfx12 that name a scope.
    fn scope_bits(&self, scope: Scope) -> Option<i64> {
        let (old, new) = match scope {
            Scope::System => (SC0 | SC1, SCOPE_SYSTEM),
            Scope::Agent | Scope::Cluster => (SC1, SCOPE_DEVICE),
            Scope::WorkGroup if self.0.is_gfx9() || self.splits_work_groups() => (SC0, SCOPE_ENGINE),
            _ => return None,
        };
        Some(if self.0.is_gfx9() { old } else { new })
    }

    /// `policy`, changed so that an atomic goes past the caches that `scope` does not share.
    pub fn coherent(&self, policy: i64, direction: Direction, scope: Scope) -> i64 {
        match (self.0.generation(), direction) {
            // In a read-modify-write, the other bit says whether there is a result.
            (Generation::Gfx9, Direction::Both) if scope == Scope::System => policy | SC1,
            (Generation::Gfx9, Direction::Load | Direction::Store) => policy | self.scope_bits(scope).unwrap_or(0),
            (Generation::Gfx10, Direction::Load) if scope >= Scope::Agent => policy | GLC | DLC,
            (Generation::Gfx10, Direction::Load) if scope == Scope::WorkGroup && self.splits_work_groups() => {
                policy | GLC
            }
            (Generation::Gfx12, _) => self.scope_bits(scope).map_or(policy, |bits| policy & !SCOPE_SYSTEM | bits),
            _ => policy,
        }
    }

    /// `policy` for an access that is not atomic.
    pub fn hinted(
        &self,
        policy: i64,
        is_load: bool,
        is_volatile: bool,
        is_non_temporal: bool,
        is_last_use: bool,
    ) -> i64 {
        let (volatile, non_temporal) = match self.0.generation() {
            Generation::Gfx9 => (SC0 | SC1, NT),
            Generation::Gfx12 => {
                let hint = is_last_use.then_some(HINT_LAST_USE).or(is_non_temporal.then_some(HINT_NON_TEMPORAL));
                return hint.map_or(policy, |hint| policy & !HINT | hint) | if is_volatile { SCOPE_SYSTEM } else { 0 };
            }
            _ if is_load => (GLC | DLC, SLC),
            _ => (0, GLC | SLC),
        };
        match (is_volatile, is_non_temporal) {
            (true, _) => policy | volatile,
            (_, true) => policy | non_temporal,
            _ => policy,
        }
    }

    pub fn waits(&self, drain: Drain) -> Vec<NewInst> {
        let (st, Drain { mut scope, mut spaces, .. }) = (&self.0, drain);
        if st.is_gfx9() && self.splits_work_groups() {
            // A split work-group has no LDS, and shares no more than the whole agent does.
            if scope == Scope::WorkGroup && spaces.intersects(Spaces::GLOBAL | Spaces::SCRATCH | Spaces::GDS) {
                scope = Scope::Agent;
            }
            spaces -= Spaces::LDS;
        }
        let group_must_wait = !st.is_gfx9() && (self.splits_work_groups() || drain.is_release);
        let vector = spaces.intersects(Spaces::GLOBAL | Spaces::SCRATCH)
            && scope >= if group_must_wait { Scope::WorkGroup } else { Scope::Agent };
        let loads = vector && (drain.direction != Direction::Store || st.is_gfx9());
        let stores = vector && drain.direction != Direction::Load && !st.is_gfx9();
        let lds = spaces.contains(Spaces::LDS) && scope >= Scope::WorkGroup;
        let gds = spaces.contains(Spaces::GDS) && scope >= Scope::Agent && !st.is_gfx12_plus();
        let shared = drain.crosses_spaces && (lds || gds);
        if st.has_extended_wait_counts() {
            let images = loads && !drain.only_atomics && st.has(Feature::ImageInsts);
            return zero_waits([
                (images, op::S_WAIT_BVHCNT_soft),
                (images, op::S_WAIT_SAMPLECNT_soft),
                (loads, op::S_WAIT_LOADCNT_soft),
                (stores, op::S_WAIT_STORECNT_soft),
                (shared, op::S_WAIT_DSCNT_soft),
            ]);
        }
        let limit = |is_drained| if is_drained { 0 } else { Wait::ANY };
        let wait = Wait::of(Counter::Load, limit(loads)).and(Counter::Ds, limit(shared));
        let direct = lds && scope == Scope::WorkGroup && drain.is_release && st.has(Feature::VmemToLdsLoadInsts);
        let waits = [
            wait.has_packed().then(|| build(op::S_WAITCNT_soft).imm(wait.packed(st))),
            direct.then(|| build(op::S_WAITCNT_lds_direct)),
            stores.then(|| store_wait(op::S_WAITCNT_VSCNT_soft, 0)),
        ];
        waits.into_iter().flatten().collect()
    }

    /// What a plain store with this policy must wait for.
    pub fn waits_before_store(&self, policy: i64) -> Vec<NewInst> {
        let is_system = self.0.is_gfx12_plus()
            && self.0.has(Feature::WaitsBeforeSystemScopeStores)
            && policy & SCOPE_SYSTEM == SCOPE_SYSTEM;
        let images = is_system && self.0.has(Feature::ImageInsts);
        zero_waits([
            (is_system, op::S_WAIT_LOADCNT_soft),
            (images, op::S_WAIT_SAMPLECNT_soft),
            (images, op::S_WAIT_BVHCNT_soft),
            (is_system, op::S_WAIT_KMCNT_soft),
            (is_system, op::S_WAIT_STORECNT_soft),
        ])
    }

    /// Drops the cached global memory that others in `scope` may have changed.
    pub fn invalidations(&self, scope: Scope) -> Vec<NewInst> {
        if scope < if self.splits_work_groups() { Scope::WorkGroup } else { Scope::Agent } {
            return Vec::new();
        }
        let bits = self.scope_bits(scope).unwrap_or(0);
        match self.0.generation() {
            Generation::Gfx9 => vec![build(op::BUFFER_INV).imm(bits)],
            Generation::Gfx12 => vec![build(op::GLOBAL_INV).imm(bits)],
            _ if scope == Scope::WorkGroup => vec![build(op::BUFFER_GL0_INV)],
            _ => vec![build(op::BUFFER_GL1_INV), build(op::BUFFER_GL0_INV)],
        }
    }

    /// Pushes earlier stores out to where all of `scope` sees them.
    pub fn write_back(&self, scope: Scope) -> Option<NewInst> {
        let opcode = match self.0.generation() {
            Generation::Gfx9 if scope >= Scope::Agent => op::BUFFER_WBL2,
            Generation::Gfx12 if scope == Scope::System => op::GLOBAL_WB,
            _ => return None,
        };
        Some(build(opcode).imm(self.scope_bits(scope)?))
    }
}

fn zero_waits(choices: [(bool, Opcode); 5]) -> Vec<NewInst> {
    choices.into_iter().filter(|choice| choice.0).map(|(_, opcode)| build(opcode).imm(0)).collect()
}
