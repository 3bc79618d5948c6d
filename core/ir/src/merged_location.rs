//! One source location for code that comes from two.

use crate::{Location, MdId, Metadata, Module};

impl Module {
    /// The location for an instruction that does the work of two: what their locations have in common.
    pub fn merge_locs(&mut self, a: Option<MdId>, b: Option<MdId>) -> Option<MdId> {
        let (a, b) = (a?, b?);
        if a == b {
            return Some(a);
        }
        let outermost_first = |loc| {
            let mut chain: Vec<MdId> = self.inlining_chain(loc).collect();
            chain.reverse();
            chain
        };
        let (chain_a, chain_b) = (outermost_first(a), outermost_first(b));
        let frame = |loc: MdId| (self.di_subprogram(loc), self.location(loc).and_then(|it| it.inlined_at));
        let shared = chain_b
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at_b, &in_b)| Some((chain_a.iter().position(|&in_a| frame(in_a) == frame(in_b))?, at_b)));
        let Some((at_a, at_b)) = shared else {
            let scope = self.location(a)?.scope;
            return Some(self.intern_md(Metadata::Location(Location::new(0, 0, scope, None))));
        };
        let mut merged = self.location(chain_a[at_a])?.inlined_at;
        for (&in_a, &in_b) in chain_a[at_a..].iter().zip(&chain_b[at_b..]) {
            let Some(common) = self.common_location(in_a, in_b, merged) else { break };
            merged = Some(self.intern_md(Metadata::Location(common)));
        }
        merged
    }

    fn common_location(&self, a: MdId, b: MdId, inlined_at: Option<MdId>) -> Option<Location> {
        let (first, second) = (self.location(a)?, self.location(b)?);
        if self.di_subprogram(a) != self.di_subprogram(b) {
            return None;
        }
        let scope =
            self.di_scopes(second.scope).find(|&scope| self.di_scopes(first.scope).any(|other| other == scope))?;
        let same_line = first.line == second.line;
        let column = if same_line && first.column == second.column { first.column } else { 0 };
        Some(Location::new(if same_line { first.line } else { 0 }, column, scope, inlined_at))
    }
}
