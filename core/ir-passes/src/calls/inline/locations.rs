//! The debug locations of the copy say where it was inlined.

use ir::{Location, Metadata};

use super::Site;
use super::stack::has_fixed_size;
use crate::prelude::*;

/// How deep a loop's properties are searched for locations.
const MAX_NESTING: u32 = 32;

struct Relocator {
    /// The call's location. It is distinct, as one line can hold several calls.
    root: MdId,
    /// The counterpart of each call that was inlined into the callee before.
    inner_calls: FxHashMap<MdId, MdId>,
}

pub(super) fn mark_as_inlined(ir: &mut Module, site: Site) {
    let Some(&at) = ir[site.call].loc().and_then(|loc| ir.location(loc)) else { return };
    let plain = ir.intern_md(Metadata::Location(Location { atom_group: 0, atom_rank: 0, ..at }));
    let root = ir.add_distinct_md(Metadata::Location(Location::new(at.line, at.column, at.scope, at.inlined_at)));
    let mut relocator = Relocator { root, inner_calls: FxHashMap::default() };
    let keeps_lines = !ir.func(site.caller).has_attr("no-inline-line-tables");
    let has_own_lines = keeps_lines && ir.subprogram_of(site.callee).is_some();
    for inst in site.insts(ir) {
        if let Some(hints) = ir.value_attachment(inst, "llvm.loop") {
            let rest: Vec<MdId> = ir.md_operands(hints).iter().skip(1).flatten().copied().collect();
            let rest: Vec<MdId> = rest.into_iter().map(|hint| relocator.within(ir, hint, MAX_NESTING)).collect();
            let hints = ir.self_naming_tuple(&rest);
            ir.set_attachment(inst, "llvm.loop", Some(hints));
        }
        if let Some(own) = ir[inst].loc().filter(|_| keeps_lines) {
            let moved = relocator.moved(ir, own);
            ir.set_loc(inst, Some(moved));
        } else if !has_own_lines && !has_fixed_size(ir, inst) && ir.intrinsic(inst) != Some(intrinsic::PSEUDOPROBE) {
            ir.set_loc(inst, Some(plain));
        }
        let mut records = std::mem::take(ir.records_mut(inst));
        if keeps_lines {
            for loc in records.iter_mut().filter_map(|record| record.operands.last_mut()) {
                *loc = relocator.moved(ir, *loc);
            }
            *ir.records_mut(inst) = records;
        }
    }
}

impl Relocator {
    fn moved(&mut self, ir: &mut Module, loc: MdId) -> MdId {
        let Some(&own) = ir.location(loc) else { return loc };
        let mut outer = self.root;
        for call in ir.inlining_chain(loc).skip(1).collect::<Vec<_>>().into_iter().rev() {
            let Some(&at) = ir.location(call) else { continue };
            let renewed = Location::new(at.line, at.column, at.scope, Some(outer));
            outer = *self.inner_calls.entry(call).or_insert_with(|| ir.add_distinct_md(Metadata::Location(renewed)));
        }
        ir.intern_md(Metadata::Location(Location { inlined_at: Some(outer), ..own }))
    }

    /// A location, or a named property that may hold some.
    fn within(&mut self, ir: &mut Module, hint: MdId, depth: u32) -> MdId {
        if depth == 0 || ir.md_operand(hint, 0).is_none_or(|name| ir.md_string(name).is_none()) {
            return self.moved(ir, hint);
        }
        let old = ir.md_operands(hint).to_vec();
        let new: Box<[_]> = old.iter().map(|&part| Some(self.within(ir, part?, depth - 1))).collect();
        if *new == *old { hint } else { ir.intern_md(Metadata::Tuple(new)) }
    }
}
