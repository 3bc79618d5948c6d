//! What an instruction may do besides giving its result.

use easy_ext::ext;
use ir::{MemoryEffects, MemoryKind, ModRef, Module, Op, ValueId, intrinsic};

/// Operand bundles that neither read nor write.
const IDLE_BUNDLES: [&str; 4] = ["ptrauth", "kcfi", "convergencectrl", "deactivation-symbol"];
const READING_BUNDLES: [&str; 2] = ["deopt", "funclet"];

#[ext(Effects)]
pub impl Module {
    /// What the attributes of a call and of its callee allow it to do to memory.
    fn call_effects(&self, call: ValueId) -> MemoryEffects {
        let mut attrs = self.call_attrs(call).map(|attrs| attrs.memory());
        let own = attrs.next().unwrap_or(MemoryEffects::ANY);
        let Some(mut promised) = attrs.next() else { return own };
        if self.intrinsic(call) != Some(intrinsic::ASSUME) {
            for (tag, _) in self[call].bundles().filter(|(tag, _)| !IDLE_BUNDLES.contains(tag)) {
                promised = promised
                    | if READING_BUNDLES.contains(&tag) {
                        MemoryEffects::everywhere(ModRef::READ)
                    } else {
                        MemoryEffects::ANY
                    };
            }
        }
        if self.is_volatile_call(call) {
            promised = promised | MemoryEffects::only(MemoryKind::Inaccessible, ModRef::all());
        }
        own & promised
    }

    /// A `memcpy`, `memmove` or `memset` that is volatile.
    fn is_volatile_call(&self, call: ValueId) -> bool {
        use intrinsic::{MEMCPY, MEMCPY_INLINE, MEMMOVE, MEMSET, MEMSET_INLINE};
        matches!(self.intrinsic(call), Some(MEMCPY | MEMCPY_INLINE | MEMMOVE | MEMSET | MEMSET_INLINE))
            && !self.is_zero(self[call].operands[3])
    }

    /// An access that orders others counts as both a read and a write.
    fn may_read(&self, inst: ValueId) -> bool {
        match self[inst].op {
            Op::Load | Op::Fence | Op::CmpXchg | Op::AtomicRmw | Op::VaArg => true,
            Op::Store => !self[inst].is_unordered(),
            op => op.is_call() && self.call_effects(inst).overall().reads(),
        }
    }

    fn may_write(&self, inst: ValueId) -> bool {
        match self[inst].op {
            Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw | Op::VaArg => true,
            Op::Load => !self[inst].is_unordered(),
            op => op.is_call() && self.call_effects(inst).overall().writes(),
        }
    }

    fn touches_memory(&self, inst: ValueId) -> bool {
        self.may_read(inst) || self.may_write(inst)
    }

    /// Whether an exception may leave the function here.
    fn may_throw(&self, inst: ValueId) -> bool {
        self[inst].op == Op::Resume || (self[inst].op == Op::Call && !self.call_has(inst, "nounwind"))
    }

    fn will_return(&self, inst: ValueId) -> bool {
        match self[inst].op {
            Op::Store => !self[inst].is_volatile(),
            op => !op.is_call() || self.call_has(inst, "willreturn"),
        }
    }

    fn has_side_effects(&self, inst: ValueId) -> bool {
        self.may_write(inst) || self.may_throw(inst) || !self.will_return(inst)
    }

    /// Whether the next instruction, or a successor, is sure to run after this one.
    fn always_goes_on(&self, inst: ValueId) -> bool {
        self[inst].op != Op::Unreachable && !self.may_throw(inst) && self.will_return(inst)
    }

    fn is_convergent(&self, inst: ValueId) -> bool {
        self.call_has(inst, "convergent")
    }

    fn is_lifetime_marker(&self, value: ValueId) -> bool {
        matches!(self.intrinsic(value), Some(intrinsic::LIFETIME_START | intrinsic::LIFETIME_END))
    }

    /// An `alloca` of a constant size in the entry block.
    fn is_static_alloca(&self, value: ValueId) -> bool {
        self.as_op(value, Op::Alloca).is_some_and(|[count]| self.as_int(count).is_some())
            && self.is_entry(self[value].parent)
    }

    /// Whether `value` is an instruction that nothing uses and that can go.
    fn is_dead(&self, value: ValueId) -> bool {
        self.block_of(value).is_some() && !self.is_used(value) && self.is_dead_if_unused(value)
    }

    fn is_dead_if_unused(&self, inst: ValueId) -> bool {
        let data = &self[inst];
        match self.intrinsic(inst) {
            _ if data.op.is_terminator() || data.op == Op::LandingPad => false,
            _ if !self.has_side_effects(inst) => true,
            Some(intrinsic::STACKSAVE | intrinsic::LAUNDER_INVARIANT_GROUP) => true,
            Some(intrinsic::ALLOW_RUNTIME_CHECK | intrinsic::ALLOW_UBSAN_CHECK) => true,
            Some(intrinsic::LIFETIME_START | intrinsic::LIFETIME_END) => {
                let object = data.operands[0];
                self.is_undef(object) || self.users(object).all(|user| self.is_lifetime_marker(user))
            }
            Some(intrinsic::ASSUME) => data.bundles().all(|(tag, _)| tag == "ignore") && self.is_one(data.operands[0]),
            Some(intrinsic::EXPERIMENTAL_GUARD) => self.is_one(data.operands[0]),
            Some(other) if self.intrinsic_name(other).starts_with("llvm.experimental.constrained.") => {
                let behaviour = data.args().last().and_then(|&last| self.md_string(self.as_metadata(last)?));
                behaviour != Some("fpexcept.strict")
            }
            // Nothing can be ordered against memory that never changes.
            _ if data.op == Op::Load && !data.is_volatile() => {
                let global = self.as_global(self.without_pointer_casts(data.operands[0]));
                global.and_then(|global| self[global].as_variable()).is_some_and(|variable| variable.is_constant)
            }
            _ => false,
        }
    }
}
