//! Whether the order of two accesses matters.

use ir_analysis::alias::{Location, Rules, Size, Tags};
use support::Flag;
use support::flags::Spec;

use super::Address;
use crate::prelude::*;

const ASKS_THE_IR: Flag<bool> =
    Flag::switch("combiner-global-alias-analysis", true, "Lets the DAG combiner use alias analysis on the IR.");
const READS_TAGS: Flag<bool> = Flag::switch("combiner-use-tbaa", true, "Lets the DAG combiner use alias metadata.");

pub const FLAGS: &[Spec] = &[ASKS_THE_IR.spec, READS_TAGS.spec];

/// The bytes that a load, a store or the marker of a lifetime touches.
struct Touch {
    address: Value,
    bytes: u64,
    mem: Option<MemOperand>,
}

impl Touch {
    fn of(d: &Dag, node: Node) -> Option<Touch> {
        if let Some(access) = d.access(node) {
            let address = d.arg(node, if d.op(node) == Op::Store { 2 } else { 1 });
            return Some(Touch { address, bytes: access.ty.store_size(), mem: Some(access.mem) });
        }
        let address = d.arg(node, 1);
        Some(Touch { address, bytes: d.func().frame[d.frame_index(address)?].size, mem: None })
    }
}

impl Dag {
    /// For loads, stores and markers of lifetimes.
    pub fn may_alias(&self, a: Node, b: Node) -> bool {
        let (Some(a), Some(b)) = (Touch::of(self, a), Touch::of(self, b)) else { return true };
        if a.address == b.address {
            return true;
        }
        let mems = a.mem.zip(b.mem);
        if let Some((x, y)) = mems {
            if x.is_volatile() && y.is_volatile() || x.is_atomic() && y.is_atomic() {
                return true;
            }
            if x.is_invariant() && y.is_store() || y.is_invariant() && x.is_store() {
                return false;
            }
        }
        if let Some(answer) =
            Address::of(self, a.address).overlaps(self, a.bytes, &Address::of(self, b.address), b.bytes)
        {
            return answer;
        }
        let Some((x, y)) = mems else { return true };
        !(a.bytes == b.bytes && fill_different_slots(&x, &y, a.bytes)
            || self.are_apart_in_ir((&x, a.bytes), (&y, b.bytes)))
    }

    fn are_apart_in_ir(&self, a: (&MemOperand, u64), b: (&MemOperand, u64)) -> bool {
        let start = a.0.offset.min(b.0.offset);
        let location = |(mem, bytes): (&MemOperand, u64)| {
            let mir::AliasInfo { tbaa, scope, no_alias, no_alias_address_space } = mem.alias;
            let tags = Tags {
                ty: tbaa,
                fields: None,
                scopes: scope,
                excluded_scopes: no_alias,
                excluded_spaces: no_alias_address_space,
            };
            let tags = if self.get(READS_TAGS) { tags } else { Tags::default() };
            Some(Location { pointer: mem.value()?, size: Size::Exactly(bytes + mem.offset.abs_diff(start)), tags })
        };
        let Some((a, b)) = location(a).zip(location(b)) else { return false };
        self.optimises
            && self.get(ASKS_THE_IR)
            && Rules::new(self.function, &self.cx).on(&self.func().ir, self.dominators()).are_apart(a, b)
    }
}

/// Two bases of the same alignment cut memory into the same blocks. Accesses to different slots of a block never meet.
fn fill_different_slots(a: &MemOperand, b: &MemOperand, bytes: u64) -> bool {
    let slot = |mem: &MemOperand| (mem.offset as u64).is_multiple_of(bytes).then(|| mem.offset as u64 % mem.base_align);
    a.base_align == b.base_align
        && a.base_align > bytes
        && slot(a).zip(slot(b)).is_some_and(|(first, second)| first.abs_diff(second) >= bytes)
}
