//! What the combiner and the legalisers share about memory: where an address points, which accesses the target allows, and
//! taking one access apart into several.

mod address;
mod alias;
mod parts;
mod staging;

pub use address::Address;
pub use alias::FLAGS;
use ir_analysis::costs;

use crate::Load;
use crate::prelude::*;

impl Load {
    pub fn value(&self) -> Value {
        self.node.result(0)
    }

    /// The chain that waits for it.
    pub fn done(&self) -> Value {
        self.node.result(1)
    }
}

#[easy_ext::ext(MemExt)]
pub impl MemOperand {
    /// Neither volatile nor atomic.
    fn is_simple(&self) -> bool {
        !self.is_volatile() && !self.is_atomic()
    }
}

impl Dag {
    /// A load that does not extend.
    pub fn as_plain_load(&self, node: impl Into<Node>) -> Option<Load> {
        self.as_load(node).filter(|load| load.extension.is_none())
    }

    /// `None` if the target has no such access below its natural alignment. Else whether it is fast.
    pub fn misaligned_is_fast(&self, ty: Ty, space: u32, align: u64) -> Option<bool> {
        Some(self.hooks::<dyn costs::Hooks>().misaligned_speed(ty.width(), space, align)? != 0)
    }

    pub fn allows_access(&self, ty: Ty, space: u32, align: u64) -> bool {
        align >= self.natural_align(ty) || self.misaligned_is_fast(ty, space, align).is_some()
    }

    pub(crate) fn is_fast_access(&self, ty: Ty, space: u32, align: u64) -> bool {
        align >= self.natural_align(ty) || self.misaligned_is_fast(ty, space, align) == Some(true)
    }

    /// Whether an access of another type at the same place would be fast.
    pub(crate) fn is_fast_as(&self, ty: Ty, mem: &MemOperand) -> bool {
        self.is_fast_access(ty, mem.address_space, mem.align())
    }

    /// Whether a load gives `value` from `memory` without further ado.
    pub(crate) fn loads_natively(&self, extension: Option<Extension>, value: Ty, memory: Ty) -> bool {
        match extension {
            Some(extension) => self.legal.extending_load(extension, value, memory) == Action::Legal,
            None => self.legal.is_listed(value) && self.legal.is_listed(memory),
        }
    }

    /// A new stack object for a value on its way.
    pub fn stack_slot(&self, bytes: u64, align: u64) -> (Value, Pointee) {
        let index = self.func_mut().frame.add_object(bytes, align);
        let pointee = self.frame_pointee(index);
        (self.at(Node::ENTRY).frame_index(self.pointer_type(pointee.address_space), index), pointee)
    }

    /// For a vector that is stored in pieces, this is no more than they need, so that the stack need not be realigned.
    pub(crate) fn slot_align(&self, ty: Ty) -> u64 {
        let (align, frame) = (self.preferred_align(ty), &self.func().frame);
        if self.legal.is_legal(ty) || !ty.is_vector() || align <= frame.stack_align {
            return align;
        }
        let most = if frame.can_realign { align } else { frame.stack_align };
        self.preferred_align(self.legal.breakdown(ty).part).min(most)
    }

    /// Whether a store can truncate without further ado.
    pub(crate) fn truncates_natively(&self, value: Ty, memory: Ty) -> bool {
        self.legal.is_legal(value) && self.legal.truncating_store(value, memory) == Action::Legal
    }

    /// Describes an access of another size at the same place, with the alignment that the address really has. Nothing else is
    /// known of it.
    pub fn describe_afresh(&self, like: &MemOperand, address: Value, ty: Ty) -> MemOperand {
        self.describe(address, Pointee::of(like), ty, like.align(), MemFlags::empty())
    }

    /// Makes all that waited for an old load wait for a new one too.
    pub(crate) fn order_like(&self, old: &Load, new: Value) {
        let (old, new) = (old.done(), new.result(1));
        if old != new && self.is_used(old) {
            let both = self.at(old).join([old, new]);
            self.replace_value(old, both);
            self.with_args(both.node, &[old, new]);
        }
    }

    /// Whether nothing but unordered loads can happen between `earlier` and `chain`. Only the nearest nodes are looked at.
    pub(crate) fn is_quiet_since(&self, chain: Value, earlier: Value) -> bool {
        self.is_quiet_within(chain, earlier, 2)
    }

    fn is_quiet_within(&self, chain: Value, earlier: Value, depth: u32) -> bool {
        if chain == earlier || depth == 0 {
            return chain == earlier;
        }
        if self.op(chain) == Op::TokenFactor {
            let chains = self.args(chain);
            return chains.contains(&earlier) && self.has_one_use(earlier)
                || chains.iter().all(|&chain| self.is_quiet_within(chain, earlier, depth - 1));
        }
        self.as_load(chain)
            .is_some_and(|it| it.mem.is_unordered() && self.is_quiet_within(it.chain, earlier, depth - 1))
    }

    /// Whether `load` has so many bytes, and lies `distance` such steps after `base` on the same chain.
    pub(crate) fn load_follows(&self, load: &Load, base: &Load, bytes: u64, distance: i64) -> bool {
        load.mem.is_simple()
            && !base.mem.is_volatile()
            && load.chain == base.chain
            && load.memory_ty.bits() / 8 == bytes
            && self.distance(base.address, load.address) == Some(distance * bytes as i64)
    }
}
