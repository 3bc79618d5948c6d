//! Gives a web of phis the type that its values are cast from and to, so that the casts go.

use super::Site;
use crate::prelude::*;

pub(super) const ENABLED: Flag<bool> =
    Flag::switch("cgp-optimize-phi-types", true, "codegenprepare may change phis between integer and float types.");

/// Phis that feed one another, with all that enters and leaves them.
#[derive(Default)]
struct Web {
    phis: OrderedSet<ValueId>,
    /// Loads, lanes of vectors, and bitcasts.
    sources: OrderedSet<ValueId>,
    /// Stores and bitcasts.
    sinks: OrderedSet<ValueId>,
    /// The type at the far side of every bitcast.
    other_type: Option<TypeId>,
    /// Some cast would go for good, and not just move to a load or a store, from where it could come back.
    gains: bool,
}

impl Web {
    /// `seen` has the phis of all webs that were tried, none of which is tried again.
    fn around(ir: &Module, first: ValueId, seen: &mut FxHashSet<ValueId>) -> Option<Web> {
        let (mut web, mut pending) = (Web::default(), Vec::new());
        web.add_phi(first, seen, &mut pending)?;
        while let Some(member) = pending.pop() {
            let incoming = if ir[member].op == Op::Phi { &ir[member].operands[..] } else { &[] };
            for &value in incoming {
                match ir.instruction(value) {
                    Some(inst) if inst.op == Op::Phi => web.add_phi(value, seen, &mut pending)?,
                    Some(inst) => web.add_source(ir, value, inst, &mut pending)?,
                    None if ir.as_constant(value)?.operands().is_empty() => {}
                    None => return None,
                }
            }
            for at in ir.uses(member) {
                match ir[at.user].op {
                    Op::Phi => {
                        web.add_phi(at.user, seen, &mut pending)?;
                        continue;
                    }
                    Op::Store if ir[at.user].is_simple() => {}
                    Op::BitCast => web.add_cast(ir[at.user].ty, ir.users(at.user).any(|it| ir[it].op != Op::Store))?,
                    _ => return None,
                }
                web.sinks.insert(at.user);
            }
        }
        Some(web)
    }

    fn add_phi(&mut self, phi: ValueId, seen: &mut FxHashSet<ValueId>, pending: &mut Vec<ValueId>) -> Option<()> {
        if seen.insert(phi) {
            self.phis.insert(phi);
            pending.push(phi);
        }
        self.phis.contains(&phi).then_some(())
    }

    fn add_source(&mut self, ir: &Module, value: ValueId, inst: &Draft, pending: &mut Vec<ValueId>) -> Option<()> {
        match inst.op {
            Op::Load if inst.is_simple() => {}
            Op::ExtractElement => {}
            Op::BitCast => {
                let is_fetched = matches!(ir.op(inst.operands[0]), Some(Op::Load | Op::ExtractElement));
                self.add_cast(ir.value_type(inst.operands[0]), !is_fetched)?;
            }
            _ => return None,
        }
        if self.sources.insert(value) {
            pending.push(value);
        }
        Some(())
    }

    fn add_cast(&mut self, other_type: TypeId, gains: bool) -> Option<()> {
        self.gains |= gains;
        (*self.other_type.get_or_insert(other_type) == other_type).then_some(())
    }
}

impl Site<'_> {
    pub(super) fn retype_phis(&mut self) -> bool {
        if !self.cx.get(ENABLED) {
            return false;
        }
        let is_number = |ir: &Module, ty| ir.is_int(ty) || ir.is_float(ty);
        let (mut seen, mut obsolete) = (FxHashSet::default(), Vec::new());
        let blocks = self.ir.blocks(self.function).iter();
        for phi in blocks.flat_map(|&block| self.ir.phis(block)).collect::<Vec<_>>() {
            if is_number(self.ir, self.ir[phi].ty)
                && let Some(web) = Web::around(self.ir, phi, &mut seen)
                && let Some(ty) = web.other_type
                && web.gains
                && is_number(self.ir, ty)
            {
                seen.extend(self.retype(&web, ty));
                let casts = web.sources.iter().chain(&web.sinks).filter(|&&inst| self.ir[inst].op == Op::BitCast);
                obsolete.extend(casts.chain(&web.phis).copied());
            }
        }
        for &inst in &obsolete {
            let poison = self.ir.poison(self.ir[inst].ty);
            self.ir.replace(inst, poison);
        }
        !obsolete.is_empty()
    }

    /// Builds the web again in `ty`, and gives its new phis.
    fn retype(&mut self, web: &Web, ty: TypeId) -> Vec<ValueId> {
        let mut twins = FxHashMap::default();
        for &source in &web.sources {
            let twin = match (self.ir.as_op(source, Op::BitCast), self.ir.next(source)) {
                (Some([uncast]), _) => uncast,
                (None, next) => {
                    let (pos, name) =
                        (next.map_or(self.ir.pos_after(source), Pos::Before), format!("{}.bc", self.ir.name(source)));
                    self.insert(pos, Draft::new(Op::BitCast, ty, &[source]), &name, source)
                }
            };
            twins.insert(source, twin);
        }
        for &phi in &web.phis {
            let name = format!("{}.tc", self.ir.name(phi));
            let twin = self.ir.insert_phi(Pos::Before(phi), ty, self.ir[phi].operands.len(), &name);
            self.ir.set_origin(twin, phi);
            self.cx.did(twin, || "given the type that its values were cast from or to");
            twins.insert(phi, twin);
        }
        for &phi in &web.phis {
            for (value, from) in self.ir[phi].incoming().collect::<Vec<_>>() {
                let twin = twins.get(&value).copied().unwrap_or_else(|| self.ir.constant_cast(Op::BitCast, value, ty));
                self.ir.add_incoming(twins[&phi], twin, from);
            }
        }
        for &sink in &web.sinks {
            let value = self.ir[sink].operands[0];
            let twin = twins.get(&value).copied().unwrap_or(value);
            if self.ir[sink].op == Op::BitCast {
                self.ir.replace_uses(sink, twin);
            } else {
                let back = Draft::new(Op::BitCast, self.ir.value_type(value), &[twin]);
                let back = self.insert(Pos::Before(sink), back, "bc", sink);
                self.ir.set_operand(sink, 0, back);
            }
        }
        web.phis.iter().map(|phi| twins[phi]).collect()
    }
}
