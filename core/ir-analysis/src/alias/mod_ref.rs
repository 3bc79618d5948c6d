//! What an instruction may do to a place in memory, or to what a call touches.

use ir::{CaptureParts, MemoryEffects, MemoryKind, ModRef, Op, Ordering, TailKind, ValueId, intrinsic};
use smallvec::{SmallVec, smallvec};

use super::{Alias, Location, Overlap, Tags, objects, tags};
use crate::Effects;

/// How many objects, selects and phis the search for constant memory looks at.
const MAX_SOURCES: usize = 8;
const ERRNO_BYTES: u64 = 4;

impl Alias<'_> {
    /// An access that orders others counts as both a read and a write of every place.
    pub fn mod_ref(&self, inst: ValueId, location: Location) -> ModRef {
        let data = &self.ir[inst];
        if data.op.is_call() {
            let access = self.by_call(inst, location);
            return if access.is_empty() { access } else { access & self.possible_access(location) };
        }
        let Some(own) = Location::of(self.ir, inst) else {
            return if data.op == Op::Fence { self.possible_access(location) } else { ModRef::empty() };
        };
        let orders = match data.ordering() {
            None | Some(Ordering::Unordered) => false,
            Some(Ordering::Monotonic) => matches!(data.op, Op::Load | Op::Store),
            Some(_) => true,
        };
        match data.op {
            _ if orders => ModRef::READ_WRITE,
            _ if self.overlap_at(own, location, Some(inst)) == Overlap::Never => ModRef::empty(),
            Op::Load => ModRef::READ,
            Op::Store => ModRef::WRITE & self.possible_access(location),
            Op::VaArg => self.possible_access(location),
            _ => ModRef::READ_WRITE,
        }
    }

    /// What `inst` may do that matters to `other`, which may be a call.
    pub fn mod_ref_to(&self, inst: ValueId, other: ValueId) -> ModRef {
        let ir = self.ir;
        if !ir.touches_memory(inst) || !ir.touches_memory(other) {
            return ModRef::empty();
        }
        let meets = match (Location::of(ir, inst), Location::of(ir, other)) {
            (_, Some(location)) => !self.mod_ref(inst, location).is_empty(),
            (Some(location), None) if ir[other].op.is_call() => !self.mod_ref(other, location).is_empty(),
            _ if ir[inst].op.is_call() && ir[other].op.is_call() => return self.between_calls(inst, other),
            _ => true,
        };
        if meets { ModRef::READ_WRITE } else { ModRef::empty() }
    }

    /// Whether nothing changes the place while the function runs.
    pub fn is_constant(&self, location: Location) -> bool {
        !self.possible_access(location).writes()
    }

    /// The accesses to a place that can matter. Reading what never changes does not.
    pub fn possible_access(&self, location: Location) -> ModRef {
        let ir = self.ir;
        if (self.rules.uses_type_tags && tags::is_immutable(ir, location.tags.ty))
            || self.rules.target.is_some_and(|target| (target.is_constant)(ir, location.pointer))
        {
            return ModRef::empty();
        }
        let mut pending: SmallVec<[ValueId; 8]> = smallvec![location.pointer];
        let (mut seen, mut access) = (SmallVec::<[ValueId; 8]>::new(), ModRef::empty());
        for left in (1..=MAX_SOURCES).rev() {
            let Some(object) = pending.pop().map(|pointer| ir.underlying_object(pointer)) else { break };
            let variable = ir.as_global(object).and_then(|global| ir[global].as_variable());
            let is_read_only = ir.as_param(object).is_some_and(|param| {
                param.attrs.has("noalias") && (param.attrs.has("readonly") || param.attrs.has("readnone"))
            });
            match ir.instruction(object) {
                _ if seen.contains(&object) || variable.is_some_and(|variable| variable.is_constant) => {}
                _ if is_read_only => access = ModRef::READ,
                Some(select) if select.op == Op::Select => pending.extend_from_slice(&select.operands[1..]),
                Some(phi) if phi.op == Op::Phi && phi.operands.len() <= left => {
                    pending.extend_from_slice(&phi.operands);
                }
                _ => return ModRef::READ_WRITE,
            }
            seen.push(object);
        }
        if pending.is_empty() && self.rules.uses_pointers { access } else { ModRef::READ_WRITE }
    }

    /// What a call may do to any memory.
    pub fn effects(&self, call: ValueId) -> MemoryEffects {
        let ir = self.ir;
        match ir.intrinsic(call) {
            _ if self.rules.uses_type_tags && tags::is_immutable(ir, ir.value_attachment(call, "tbaa")) => {
                MemoryEffects::NONE
            }
            _ if !self.rules.uses_pointers => MemoryEffects::ANY,
            Some(intrinsic::EXPERIMENTAL_GUARD | intrinsic::EXPERIMENTAL_DEOPTIMIZE) => {
                MemoryEffects::everywhere(ModRef::READ).with(MemoryKind::Inaccessible, ModRef::READ_WRITE)
            }
            _ => ir.call_effects(call),
        }
    }

    /// Each pointer that a call is given, with what its attributes let the callee do through it.
    fn pointer_arguments(&self, call: ValueId) -> impl Iterator<Item = (Location, ModRef)> {
        let (ir, operands) = (self.ir, &self.ir[call].operands);
        let indices = (0..operands.len() - 1).filter(move |&index| ir.is_ptr(ir.value_type(operands[index])));
        indices.map(move |index| {
            let has = |attr| ir.arg_has(call, index, attr);
            let mut access = ModRef::empty();
            access.set(ModRef::READ, !has("readnone") && !has("writeonly"));
            access.set(ModRef::WRITE, !has("readnone") && !has("readonly") && !has("byval"));
            (Location::of_argument(ir, call, index), access)
        })
    }

    fn by_call(&self, call: ValueId, location: Location) -> ModRef {
        let ir = self.ir;
        if self.tags_are_apart(Tags::of(ir, call), location.tags) {
            return ModRef::empty();
        }
        if !self.rules.uses_pointers {
            return ModRef::READ_WRITE;
        }
        let object = ir.underlying_object(location.pointer);
        let is_on_stack = ir.op(object) == Some(Op::Alloca);
        if is_on_stack && self.cannot_see_frame(call) {
            return ModRef::empty();
        }
        if is_on_stack && !ir.is_static_alloca(object) && ir.intrinsic(call) == Some(intrinsic::STACKRESTORE) {
            return ModRef::WRITE;
        }
        let effects = self.effects(call);
        let mut access = effects.on(MemoryKind::Other);
        if !access.is_empty() && object != call && (is_on_stack || !ir.call_has(call, "returns_twice")) {
            match self.escaped(object, Some(call), false) {
                parts if parts.is_empty() => access = ModRef::empty(),
                CaptureParts::READ_PROVENANCE => access = ModRef::READ,
                _ => {}
            }
        }
        for (argument, allowed) in self.pointer_arguments(call) {
            let through = allowed & effects.on(MemoryKind::Argument);
            if !access.contains(through) && self.overlap_at(argument, location, Some(call)) != Overlap::Never {
                access |= through;
            }
        }
        if self.may_be_errno(location, object) {
            access |= effects.on(MemoryKind::Errno);
        }
        if access.is_all() && ir.intrinsic(call) == Some(intrinsic::INVARIANT_START) { ModRef::READ } else { access }
    }

    /// A tail call, unless it passes something in memory.
    fn cannot_see_frame(&self, call: ValueId) -> bool {
        self.ir[call].as_call().is_some_and(|call| {
            matches!(call.tail, Some(TailKind::Tail | TailKind::MustTail))
                && !call.arg_attrs.iter().any(|attrs| attrs.has("byval"))
        })
    }

    fn may_be_errno(&self, location: Location, object: ValueId) -> bool {
        let types = self.ir.named_metadata("llvm.errno.tbaa");
        let has_other_type = self.rules.uses_type_tags
            && !types.is_empty()
            && types.iter().all(|&ty| tags::types_are_apart(self.ir, location.tags.ty, Some(ty)));
        location.size.bytes() <= Some(ERRNO_BYTES) && !objects::is_local(self.ir, object) && !has_other_type
    }

    fn between_calls(&self, call: ValueId, other: ValueId) -> ModRef {
        // A read matters only to a write.
        let against = |access: ModRef| match access {
            _ if access.writes() => ModRef::READ_WRITE,
            _ if access.reads() => ModRef::WRITE,
            _ => ModRef::empty(),
        };
        let (ours, theirs) = (self.effects(call), self.effects(other));
        if theirs.is_none()
            || (ours.only_reads() && theirs.only_reads())
            || self.tags_are_apart(Tags::of(self.ir, call), Tags::of(self.ir, other))
        {
            return ModRef::empty();
        }
        let shared = if theirs.only_touches_arguments() {
            self.pointer_arguments(other).map(|(place, access)| self.mod_ref(call, place) & against(access)).collect()
        } else if ours.only_touches_arguments() {
            let meets = |&(place, access): &(Location, ModRef)| against(access).intersects(self.mod_ref(other, place));
            self.pointer_arguments(call).filter(meets).map(|(_, access)| access).collect()
        } else {
            ModRef::READ_WRITE
        };
        shared & ours.overall()
    }
}
