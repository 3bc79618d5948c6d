//! Gives atomics, fences and volatile accesses their meaning, with cache policy bits, waits and cache operations.
//!
//! ```text
//!                                             $vgpr0 = GLOBAL_LOAD_DWORD ..., sc1
//! $vgpr0 = GLOBAL_LOAD_DWORD ...        =>    S_WAITCNT_soft vmcnt(0)
//!     :: (load syncscope("agent") acquire)    BUFFER_INV sc1
//! ```

mod access;
mod caches;

use amdgpu::inst::CachePolicy;
use amdgpu::subtarget::Series::{Gfx12, Gfx1250};
use mir::Atomicity;

use self::access::{Access, Scope, Spaces, acquires, releases};
use self::caches::{Caches, Direction, Drain};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-memory-legalizer",
    title: "SI Memory Legalizer",
    sentence: "Adds the cache controls and waits that atomics, fences and volatile accesses need.",
    group: Group::Late,
    flags: &[SKIP_INVALIDATIONS.spec],
    run,
    ..Pass::BASE
};

const SKIP_INVALIDATIONS: Flag<bool> =
    Flag::switch("amdgcn-skip-cache-invalidations", false, "Leaves out the cache invalidations after an acquire.");

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    for block in func.block_list() {
        dissolve_memory_bundles(func, block);
        for inst in func.insts(block).to_vec() {
            if func[inst].family().contains(Family::MAYBE_ATOMIC) {
                legalize(func, inst)?;
            }
        }
    }
    Ok(())
}

/// They only kept the scheduler from pulling clauses apart.
fn dissolve_memory_bundles(func: &mut Function, block: Block) {
    let headers: Vec<Inst> =
        func.insts(block).filter(|&it| func[it].is_bundle() && func[it].may_load_or_store()).collect();
    for header in headers {
        let members: Vec<Inst> = func.bundle(header).skip(1).collect();
        func.dissolve_bundle(header);
        for member in members {
            func.set_flag_where(member, RegFlags::INTERNAL, false, Operand::is_reg);
        }
        func.erase(header);
    }
}

fn legalize(func: &mut Function, inst: Inst) -> Result<()> {
    let data = &func[inst];
    let (loads, stores) = (data.may_load(), data.may_store());
    let is_transfer = loads == stores && data.is_lds_dma();
    let (is_fence, fills_lds) = (data.opcode() == op::ATOMIC_FENCE, data.loads_to_lds());
    let access = match data.mems.is_empty() {
        _ if is_fence => Access::of_fence(func, inst)?,
        _ if !loads && !stores && !is_transfer => return Ok(()),
        true if !is_transfer => Access::UNKNOWN,
        _ => Access::of_operands(func, inst)?,
    };
    // llc runs into code that it takes to be unreachable here, and prints whatever comes of that.
    if access.is_cooperative && !matches!(func.st().series(), Gfx12 | Gfx1250) {
        return Err(Error::crash("a cooperative atomic on a CPU before gfx12").on(inst));
    }
    let mut site =
        Site { caches: Caches(func.st()), before: func.before(inst), after: func.after(inst), func, inst, access };
    match (loads, stores) {
        _ if is_fence => site.fence(),
        _ if is_transfer => site.plain(if fills_lds { Direction::Load } else { Direction::Store }),
        (true, true) if access.is_atomic() => site.read_modify_write(),
        (true, true) => {}
        (true, false) if access.is_atomic() => site.atomic_load(),
        (true, false) => site.plain(Direction::Load),
        _ if access.is_atomic() => site.atomic_store(),
        _ => site.plain_store(),
    }
    Ok(())
}

struct Site<'f> {
    func: &'f mut Function,
    caches: Caches,
    inst: Inst,
    access: Access,
    before: Pos,
    after: Pos,
}

impl Site<'_> {
    fn fence(&mut self) {
        let Access { ordering, ordered, .. } = self.access;
        if ordering == Atomicity::Acquire {
            self.await_atomics(self.before, ordered, Direction::Both);
        }
        if releases(ordering) {
            self.release();
        }
        if acquires(ordering) {
            self.invalidate(self.before);
        }
        self.func.erase(self.inst);
    }

    fn atomic_load(&mut self) {
        use Atomicity::*;
        let Access { ordering, ordered, touched, .. } = self.access;
        if matches!(ordering, Monotonic | Acquire | SequentiallyConsistent) {
            self.make_coherent(Direction::Load, ordered);
        }
        self.widen_if_cooperative();
        if ordering == SequentiallyConsistent {
            self.await_earlier_accesses();
        }
        if matches!(ordering, Acquire | SequentiallyConsistent) {
            self.await_atomics(self.after, touched, Direction::Load);
            self.invalidate(self.after);
        }
    }

    fn atomic_store(&mut self) {
        use Atomicity::*;
        if matches!(self.access.ordering, Monotonic | Release | SequentiallyConsistent) {
            self.make_coherent(Direction::Store, self.access.ordered);
        }
        self.widen_if_cooperative();
        if matches!(self.access.ordering, Release | SequentiallyConsistent) {
            self.release();
        }
        self.prevent_replay();
    }

    fn read_modify_write(&mut self) {
        let Access { ordering, failure_ordering, touched, .. } = self.access;
        if ordering != Atomicity::Unordered {
            self.make_coherent(Direction::Both, touched);
        }
        if releases(ordering) || failure_ordering == Atomicity::SequentiallyConsistent {
            self.release();
        }
        self.prevent_replay();
        if acquires(ordering) || acquires(failure_ordering) {
            let direction =
                if self.func[self.inst].is_atomic_with_return() { Direction::Load } else { Direction::Store };
            self.await_atomics(self.after, touched, direction);
            self.invalidate(self.after);
        }
    }

    fn plain(&mut self, direction: Direction) {
        let Access { is_volatile, touched: spaces, .. } = self.access;
        self.set_policy(self.caches.hinted(self.policy(), direction, &self.access));
        if is_volatile {
            self.prevent_replay();
            let scope = Scope::System;
            let drain =
                Drain { scope, spaces, direction, crosses_spaces: false, is_release: false, only_atomics: false };
            self.add(self.after, self.caches.waits(drain), "Waits until the access has finished");
        }
    }

    fn plain_store(&mut self) {
        self.access.is_last_use = false;
        self.plain(Direction::Store);
        for wait in self.caches.waits_before_store(self.policy()) {
            let new = self.func.emit_for(self.inst, wait);
            self.func
                .did(&[new, self.inst], || "On this CPU, a store at system scope waits for earlier accesses.".into());
        }
    }

    fn prevent_replay(&mut self) {
        if self.func.st().may_replay_accesses() && self.func[self.inst].is_vmem() {
            let wait = build(op::S_WAIT_XCNT_soft).imm(0);
            self.add(
                self.before,
                [wait],
                "Waits for earlier address translations, so that the access is made only once",
            );
        }
    }

    fn widen_if_cooperative(&mut self) {
        if self.access.is_cooperative {
            self.set_policy(self.caches.cooperative(self.policy()));
        }
    }

    fn policy(&self) -> CachePolicy {
        CachePolicy::decode(self.func[self.inst].named_imm(Name::Cpol))
    }

    fn set_policy(&mut self, policy: CachePolicy) {
        if policy != self.policy()
            && let Some(at) = self.func.named(self.inst, Name::Cpol)
        {
            self.func.set_imm(at, policy.encode());
            let is_hint = !self.access.is_atomic() && !self.access.is_volatile;
            let kind = || if is_hint { "not expected to be used again".to_owned() } else { self.access.describe() };
            self.func.did(&[self.inst], || format!("Set the cache policy of an access that is {}.", kind()));
        }
    }

    fn make_coherent(&mut self, direction: Direction, spaces: Spaces) {
        if spaces.contains(Spaces::GLOBAL) {
            self.set_policy(self.caches.coherent(self.policy(), direction, self.access.scope));
        }
    }

    fn release(&mut self) {
        let write_back =
            self.caches.write_back(self.access.scope).filter(|_| self.access.ordered.contains(Spaces::GLOBAL));
        self.add(self.before, write_back, "Writes earlier stores back from the cache");
        self.await_earlier_accesses();
    }

    fn await_earlier_accesses(&mut self) {
        let Access { scope, ordered: spaces, crosses_spaces, .. } = self.access;
        let drain =
            Drain { scope, spaces, direction: Direction::Both, crosses_spaces, is_release: true, only_atomics: false };
        self.add(self.before, self.caches.waits(drain), "Waits for earlier accesses");
    }

    fn await_atomics(&mut self, at: Pos, spaces: Spaces, direction: Direction) {
        let Access { scope, crosses_spaces, ordering, .. } = self.access;
        let drain =
            Drain { scope, spaces, direction, crosses_spaces, is_release: releases(ordering), only_atomics: true };
        self.add(at, self.caches.waits(drain), "Keeps later accesses behind the atomic");
    }

    fn invalidate(&mut self, at: Pos) {
        if self.access.ordered.contains(Spaces::GLOBAL) && !self.func.options.get(SKIP_INVALIDATIONS) {
            self.add(at, self.caches.invalidations(self.access.scope), "Drops cached data that may be stale");
        }
    }

    fn add(&mut self, at: Pos, insts: impl IntoIterator<Item = NewInst>, purpose: &str) {
        for new in insts {
            let new = self.func.emit(at, new.derived_from(self.inst));
            let data = &self.func[self.inst];
            let verb = match data.mems.is_empty() && data.opcode() != op::ATOMIC_FENCE {
                true => "has no memory operand, so it counts as",
                false => "is",
            };
            self.func
                .did(&[new, self.inst], || format!("{purpose}: {} {verb} {}.", data.name(), self.access.describe()));
        }
    }
}
