//! The means of each series to make memory coherent: cache policy bits, waits, write-backs and invalidations.

use amdgpu::inst::{CacheHint, CachePolicy, CacheScope};
use amdgpu::subtarget::Series::*;

use super::access::{Access, Scope, Spaces};
use crate::late::waits::counts::{Counter, Wait, store_wait};
use crate::prelude::*;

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
        match self.0.series() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => false,
            Gfx90a | Gfx940 => self.0.has(Feature::Tgsplit),
            Gfx10 | Gfx11 | Gfx12 | Gfx1250 => !self.0.has(Feature::Cumode),
        }
    }

    /// Whether the threads of `scope` may sit behind different caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::WorkGroup || scope == Scope::WorkGroup && self.splits_work_groups()
    }

    /// `policy`, changed so that an atomic goes past the caches that `scope` does not share.
    pub fn coherent(&self, policy: CachePolicy, direction: Direction, scope: Scope) -> CachePolicy {
        let (is_load, spans_caches) = (direction == Direction::Load, self.spans_caches(scope));
        match self.0.series() {
            Gfx10 if is_load && scope >= Scope::Agent => policy | CachePolicy::GLC | CachePolicy::DLC,
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a | Gfx10 | Gfx11 if is_load && spans_caches => policy | CachePolicy::GLC,
            Gfx940 if direction != Direction::Both => policy | scope_flags(scope),
            // In a read-modify-write, the other bit says whether there is a result.
            Gfx940 if scope == Scope::System => policy | CachePolicy::SC1,
            Gfx12 | Gfx1250 if spans_caches => policy.with_scope(cache_scope(scope)),
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a | Gfx940 | Gfx10 | Gfx11 | Gfx12 | Gfx1250 => policy,
        }
    }

    /// `policy` for a cooperative atomic, which is only atomic past the caches of a shader engine.
    pub fn cooperative(&self, policy: CachePolicy) -> CachePolicy {
        if self.0.series() == Gfx1250 { policy.with_scope(policy.scope().max(CacheScope::Device)) } else { policy }
    }

    /// `policy` for an access that is not atomic.
    pub fn hinted(&self, mut policy: CachePolicy, direction: Direction, access: &Access) -> CachePolicy {
        use CachePolicy as P;
        // Each for a load, then for a store.
        let (volatile, non_temporal) = match self.0.series() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a => ([P::GLC, P::empty()], [P::GLC | P::SLC; 2]),
            Gfx940 => ([P::SC0 | P::SC1; 2], [P::NT; 2]),
            Gfx10 => ([P::GLC | P::DLC, P::empty()], [P::SLC, P::GLC | P::SLC]),
            Gfx11 => ([P::GLC | P::DLC, P::DLC], [P::SLC | P::DLC, P::GLC | P::SLC | P::DLC]),
            Gfx12 | Gfx1250 => {
                if access.is_last_use {
                    policy = policy.with_hint(CacheHint::LastUse);
                } else if access.is_non_temporal {
                    policy = policy.with_hint(CacheHint::NonTemporal);
                }
                return if access.is_volatile { policy.with_scope(CacheScope::System) } else { policy };
            }
        };
        let column = usize::from(direction == Direction::Store);
        match (access.is_volatile, access.is_non_temporal) {
            (true, _) => policy | volatile[column],
            (_, true) => policy | non_temporal[column],
            _ => policy,
        }
    }

    pub fn waits(&self, drain: Drain) -> Vec<NewInst> {
        let (st, Drain { mut scope, mut spaces, .. }) = (&self.0, drain);
        // Whether a work-group needs its vector accesses finished, and whether stores have their own counter.
        let (group_must_wait, counts_stores) = match st.series() {
            Gfx90a | Gfx940 if self.splits_work_groups() => {
                // A split work-group has no LDS, and shares no more than the whole agent does.
                if scope == Scope::WorkGroup && spaces.intersects(Spaces::GLOBAL | Spaces::SCRATCH | Spaces::GDS) {
                    scope = Scope::Agent;
                }
                spaces -= Spaces::LDS;
                (false, false)
            }
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a | Gfx940 => (false, false),
            Gfx10 | Gfx11 | Gfx12 => (self.splits_work_groups() || drain.is_release, true),
            Gfx1250 => (true, true),
        };
        let vector = spaces.intersects(Spaces::GLOBAL | Spaces::SCRATCH)
            && (scope > Scope::WorkGroup || scope == Scope::WorkGroup && group_must_wait);
        let loads = vector && (drain.direction != Direction::Store || !counts_stores);
        let stores = vector && drain.direction != Direction::Load && counts_stores;
        let lds = spaces.contains(Spaces::LDS) && scope >= Scope::WorkGroup;
        if st.has_extended_wait_counts() {
            let images = loads && !drain.only_atomics && st.has(Feature::ImageInsts);
            return zero_waits([
                (images, op::S_WAIT_BVHCNT_soft),
                (images, op::S_WAIT_SAMPLECNT_soft),
                (loads, op::S_WAIT_LOADCNT_soft),
                (stores, op::S_WAIT_STORECNT_soft),
                (drain.crosses_spaces && lds, op::S_WAIT_DSCNT_soft),
            ]);
        }
        let gds = spaces.contains(Spaces::GDS) && scope >= Scope::Agent;
        let limit = |is_drained| if is_drained { 0 } else { Wait::ANY };
        let wait = Wait::of(Counter::Load, limit(loads)).and(Counter::Ds, limit(drain.crosses_spaces && (lds || gds)));
        let direct = lds && scope == Scope::WorkGroup && drain.is_release && st.has(Feature::VmemToLdsLoadInsts);
        let waits = [
            wait.has_packed().then(|| build(op::S_WAITCNT_soft).imm(wait.packed(st))),
            direct.then(|| build(op::S_WAITCNT_lds_direct)),
            stores.then(|| store_wait(op::S_WAITCNT_VSCNT_soft, 0)),
        ];
        waits.into_iter().flatten().collect()
    }

    /// What a plain store with this policy must wait for.
    pub fn waits_before_store(&self, policy: CachePolicy) -> Vec<NewInst> {
        let is_system = self.0.has_extended_wait_counts()
            && self.0.has(Feature::WaitsBeforeSystemScopeStores)
            && policy.scope() == CacheScope::System;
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
        if !self.spans_caches(scope) {
            return Vec::new();
        }
        // Graphics drivers do not mark memory as volatile, so there the whole cache must go.
        let is_graphics = self.0.is_pal() || self.0.is_mesa();
        let first_level = build(if is_graphics { op::BUFFER_WBINVL1 } else { op::BUFFER_WBINVL1_VOL });
        match self.0.series() {
            Gfx6 => vec![build(op::BUFFER_WBINVL1)],
            Gfx90a if scope == Scope::System => vec![build(op::BUFFER_INVL2), first_level],
            Gfx7 | Gfx8 | Gfx9 | Gfx90a => vec![first_level],
            Gfx940 => vec![build(op::BUFFER_INV).imm(scope_flags(scope).encode())],
            Gfx10 | Gfx11 if scope == Scope::WorkGroup => vec![build(op::BUFFER_GL0_INV)],
            Gfx10 | Gfx11 => vec![build(op::BUFFER_GL1_INV), build(op::BUFFER_GL0_INV)],
            Gfx12 | Gfx1250 => vec![build(op::GLOBAL_INV).imm(scope_field(scope).encode())],
        }
    }

    /// Pushes earlier stores out to where all of `scope` sees them.
    pub fn write_back(&self, scope: Scope) -> Option<NewInst> {
        let (narrowest, opcode, policy) = match self.0.series() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 | Gfx11 => return None,
            Gfx90a => (Scope::System, op::BUFFER_WBL2, scope_flags(scope)),
            Gfx940 => (Scope::Agent, op::BUFFER_WBL2, scope_flags(scope)),
            Gfx12 => (Scope::System, op::GLOBAL_WB, scope_field(scope)),
            Gfx1250 => (Scope::Agent, op::GLOBAL_WB, scope_field(scope)),
        };
        (scope >= narrowest).then(|| build(opcode).imm(policy.encode()))
    }
}

/// How gfx940 names a scope.
fn scope_flags(scope: Scope) -> CachePolicy {
    match scope {
        Scope::Thread | Scope::Wave => CachePolicy::empty(),
        Scope::WorkGroup => CachePolicy::SC0,
        Scope::Cluster | Scope::Agent => CachePolicy::SC1,
        Scope::System => CachePolicy::SC0 | CachePolicy::SC1,
    }
}

/// How gfx12 does, for threads that span caches.
fn cache_scope(scope: Scope) -> CacheScope {
    match scope {
        Scope::Thread | Scope::Wave => CacheScope::ComputeUnit,
        Scope::WorkGroup | Scope::Cluster => CacheScope::ShaderEngine,
        Scope::Agent => CacheScope::Device,
        Scope::System => CacheScope::System,
    }
}

fn scope_field(scope: Scope) -> CachePolicy {
    CachePolicy::empty().with_scope(cache_scope(scope))
}

fn zero_waits(choices: [(bool, Opcode); 5]) -> Vec<NewInst> {
    choices.into_iter().filter(|choice| choice.0).map(|(_, opcode)| build(opcode).imm(0)).collect()
}
