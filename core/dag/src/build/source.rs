//! A function's IR as both selectors read it: the members of its values, and the memory that it touches.

use std::rc::Rc;
use std::sync::Arc;

use ir::{BlockId, CallingConv, GlobalId, Module, Ordering, Type, TypeId, ValueId};
use ir_analysis::alias::{self, Location, Tags};
use ir_analysis::legality::{Breakdown, Legality};
use ir_analysis::values::Scope;
use ir_analysis::{Context, Loops};
use mir::{AliasInfo, Atomicity, StackObject};
use rustc_hash::FxHashMap;
use support::Probability;

use super::{Choice, CodeKind};
use crate::prelude::*;

pub const STACK_ALIGN: u64 = 16;

/// llc counts a node's operands in 16 bits.
const MOST_MEMBERS: usize = u16::MAX as usize;

/// What either selector asks of the target while it reads IR.
pub trait SourceHooks {
    /// The number and the type of the registers in which a value is passed.
    fn passed_registers(&self, convention: CallingConv, ty: Ty) -> (u32, Ty);
    fn passed_breakdown(&self, convention: CallingConv, vector: Ty) -> Breakdown;
    /// The target's own flags for the memory that an instruction touches.
    fn memory_flags(&self, ir: &Module, inst: ValueId) -> MemFlags;
    fn intrinsic_access(&self, source: Source, call: ValueId, intrinsic: Intrinsic) -> Option<Access>;
    /// Whether `fmuladd` becomes one operation.
    fn fuses(&self, func: &mir::Function, ty: Ty) -> bool;
    /// For one of the target's own codes in a constraint of inline assembly.
    fn code_kind(&self, code: &str) -> Option<CodeKind>;
    /// `ty` is `Ty::OTHER` for a clobber.
    fn asm_registers(&self, code: &str, ty: Ty) -> Option<Choice>;
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub ir: &'a Arc<Module>,
    pub function: GlobalId,
    /// It has entered the function, and provides the [`SourceHooks`].
    pub cx: &'a Context,
    pub legal: &'static Legality,
    /// Not at `-O0`, and not under `optnone`.
    pub optimises: bool,
}

/// How likely each successor of each block is. Nothing is known without optimisation.
#[derive(Default)]
pub struct Odds(Option<FxHashMap<BlockId, Vec<Probability>>>);

impl Odds {
    pub fn of_edge(&self, ir: &Module, from: BlockId, edge: usize) -> Probability {
        let known = self.0.as_ref().and_then(|all| all.get(&from));
        known.map_or(Probability::new(1, ir.succs(from).len() as u64), |all| all[edge])
    }

    /// Of all edges between two blocks together. Equal shares are added before they are rounded.
    pub fn between(&self, ir: &Module, from: BlockId, to: BlockId) -> Option<Probability> {
        let succs = ir.succs(from);
        let edges = (0..succs.len()).filter(|&edge| succs[edge] == to);
        Some(match self.0.as_ref()?.get(&from) {
            Some(all) => edges.fold(Probability::ZERO, |sum, edge| sum + all[edge]),
            None => Probability::new(edges.count() as u64, succs.len() as u64),
        })
    }
}

impl Dag {
    pub fn source(&self) -> Source<'_> {
        Source { ir: &self.ir, function: self.function, cx: &self.cx, legal: self.legal, optimises: self.optimises }
    }
}

impl<'a> Source<'a> {
    pub fn hooks(self) -> Rc<dyn SourceHooks> {
        self.cx.hooks()
    }

    pub fn odds(self) -> Odds {
        let ir = self.ir;
        if !self.optimises || ir.blocks(self.function).iter().all(|&block| ir.succs(block).len() < 2) {
            return Odds::default();
        }
        let loops = Loops::of_function(&ir.cfg(self.function));
        Odds(Some(ir_analysis::frequency::edge_probabilities(ir.clone(), self.function, &loops)))
    }

    /// The scalars and vectors that a type consists of, each with its offset in memory.
    pub fn members(self, ty: TypeId) -> Result<Vec<(TypeId, u64)>> {
        let (ir, mut found, mut pending) = (self.ir, Vec::new(), vec![(ty, 0u64)]);
        let mut budget = 16 * MOST_MEMBERS;
        while let Some((ty, offset)) = pending.pop() {
            let count = if ir.is_aggregate(ty) { ir.member_count(ty).unwrap_or(0) } else { 0 };
            if count > budget as u64 || found.len() >= MOST_MEMBERS {
                return Err(Error::unsupported(format_args!("a value of more than {MOST_MEMBERS} members")));
            }
            budget -= count as usize;
            match ir.ty(ty) {
                Type::Void => {}
                Type::Struct { fields, .. } => {
                    let offsets = ir.field_offsets(ty).iter().map(|&it| offset.wrapping_add(it));
                    pending.extend(fields.iter().copied().zip(offsets).rev());
                }
                &Type::Array { len, element } => {
                    let place = |index: u64| offset.wrapping_add(index.wrapping_mul(ir.alloc_size(element)));
                    pending.extend((0..len).rev().map(|index| (element, place(index))));
                }
                _ => found.push((ty, offset)),
            }
        }
        Ok(found)
    }

    /// A type with too many is refused where a value of it is made.
    pub fn member_count(self, ty: TypeId) -> usize {
        self.members(ty).map_or(0, |members| members.len())
    }

    /// The number of scalars and vectors before the member at `path`.
    pub fn members_before(self, mut ty: TypeId, path: &[u32]) -> usize {
        let mut count = 0;
        for &index in path {
            let member = |index: u32| self.ir.member_type(ty, index.into()).unwrap_or(TypeId::VOID);
            count += match self.ir.ty(ty) {
                Type::Array { .. } => index as usize * self.member_count(member(0)),
                _ => (0..index).map(|earlier| self.member_count(member(earlier))).sum(),
            };
            ty = member(index);
        }
        count
    }

    /// The alignment that the data layout gives a type, and the one that it prefers.
    pub fn aligns(self, ty: Ty) -> (u64, u64) {
        let layout = self.ir.layout();
        match ty {
            _ if ty.is_vector() => layout.vector_aligns(ty.bits()),
            _ if ty.holds_floats() => layout.float_aligns(ty.bits()),
            _ => layout.int_aligns(ty.bits()),
        }
    }

    /// For an alloca that has a fixed place in the frame.
    pub fn stack_object(self, alloca: ValueId) -> StackObject {
        let (ir, data) = (self.ir, &self.ir[alloca]);
        let each = data.allocated_type().map_or(0, |ty| ir.alloc_size(ty));
        let size = each.wrapping_mul(ir.as_uint(data.operands[0]).unwrap_or(0)).max(1);
        StackObject { size, align: data.align().unwrap_or(1), alloca: Some(alloca), ..StackObject::default() }
    }

    pub fn alias_info(self, inst: ValueId) -> AliasInfo {
        let Tags { ty, scopes, excluded_scopes, excluded_spaces, .. } = Tags::of(self.ir, inst);
        AliasInfo { tbaa: ty, scope: scopes, no_alias: excluded_scopes, no_alias_address_space: excluded_spaces }
    }

    /// Describes what a load, a store or an atomic instruction touches. `flags` say which of them it is.
    pub fn memory_of(self, inst: ValueId, bytes: u64, mut flags: MemFlags) -> MemOperand {
        let (ir, data) = (self.ir, &self.ir[inst]);
        let has = |kind| ir.value_attachment(inst, kind).is_some();
        let (pointer, align) = (data.address().unwrap_or(inst), data.align().unwrap_or(1));
        let (only_loads, updates) = (flags == MemFlags::LOAD, flags == MemFlags::LOAD | MemFlags::STORE);
        flags |= self.hooks().memory_flags(ir, inst);
        flags.set(MemFlags::VOLATILE, data.is_volatile());
        flags.set(MemFlags::NON_TEMPORAL, !updates && has("nontemporal"));
        if only_loads {
            let query = Scope::new(self.cx).assuming().at(inst).on(ir);
            flags.set(MemFlags::INVARIANT, has("invariant.load"));
            flags.set(MemFlags::DEREFERENCEABLE, query.is_readable(pointer, ir.store_size(data.ty), align));
        }
        let Pointee { base, address_space, .. } = Pointee::of_value(ir, pointer);
        let mut mem = MemOperand::new(flags, base, address_space, bytes, align);
        mem.range = ir.value_attachment(inst, "range").filter(|_| only_loads);
        mem.alias = self.alias_info(inst);
        if let Some(access) = data.access().filter(|_| data.is_atomic()) {
            mem.scope = access.scope;
            mem.ordering = atomicity(access.ordering);
            mem.failure_ordering = atomicity(access.failure_ordering);
        }
        mem
    }

    pub fn is_constant_memory(self, location: Location) -> bool {
        self.optimises
            && alias::Rules::new(self.function, self.cx).on(self.ir, None).possible_access(location).is_empty()
    }

    /// The numbers of a fence's ordering and scope.
    pub fn fence_operands(self, inst: ValueId) -> [u32; 2] {
        let ordering = match self.ir[inst].ordering() {
            Some(Ordering::Acquire) => 4,
            Some(Ordering::Release) => 5,
            Some(Ordering::AcqRel) => 6,
            _ => 7,
        };
        [ordering, self.ir[inst].access().map_or(ir::SyncScope::SYSTEM, |it| it.scope).0]
    }

    /// The text of an argument that is metadata.
    pub fn word(self, argument: ValueId) -> &'a str {
        self.ir.as_metadata(argument).and_then(|it| self.ir.md_string(it)).unwrap_or_default()
    }

    /// The number of the way of rounding that an argument names.
    pub fn rounding(self, argument: ValueId) -> u32 {
        let modes = ["round.towardzero", "round.tonearest", "round.upward", "round.downward", "round.tonearestaway"];
        modes.iter().position(|&it| self.word(argument) == it).unwrap_or(7) as u32
    }
}

fn atomicity(ordering: Option<Ordering>) -> Atomicity {
    match ordering {
        None => Atomicity::NotAtomic,
        Some(Ordering::Unordered) => Atomicity::Unordered,
        Some(Ordering::Monotonic) => Atomicity::Monotonic,
        Some(Ordering::Acquire) => Atomicity::Acquire,
        Some(Ordering::Release) => Atomicity::Release,
        Some(Ordering::AcqRel) => Atomicity::AcquireRelease,
        Some(Ordering::SeqCst) => Atomicity::SequentiallyConsistent,
    }
}
