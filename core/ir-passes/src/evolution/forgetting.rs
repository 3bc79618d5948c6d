//! Keeping the expressions in step with edits.

use ir_analysis::values::Shapes;

use super::{Evolution, Expr, Kind};
use crate::edit::dead::erase_dead;
use crate::prelude::*;

impl Evolution<'_> {
    /// The expression of a value, if it has been asked for.
    pub fn known(&self, value: ValueId) -> Option<Expr> {
        self.memory.of_value.get(&value).copied()
    }

    /// The values that are known to have this expression, the oldest first.
    pub fn values_of(&self, expr: Expr) -> impl Iterator<Item = ValueId> {
        self[expr].memo.values.iter().copied().filter(|&value| !self.ir.is_erased(value))
    }

    /// The first answer stands.
    pub(super) fn note(&mut self, value: ValueId, expr: Expr) {
        if self.known(value).is_none() {
            self.memory.of_value.insert(value, expr);
            self.memo(expr).values.push(value);
        }
    }

    pub(super) fn unnote(&mut self, value: ValueId) -> Option<Expr> {
        let expr = self.memory.of_value.remove(&value)?;
        self.memo(expr).values.retain(|&other| other != value);
        Some(expr)
    }

    /// Drops what has been worked out for these expressions and for all that contain them.
    pub(super) fn forget(&mut self, mut pending: Vec<Expr>) {
        let mut gone = FxHashSet::default();
        while let Some(expr) = pending.pop() {
            if !gone.insert(expr) {
                continue;
            }
            pending.extend(&self[expr].users);
            let memo = std::mem::take(self.memo(expr));
            for value in &memo.values {
                self.memory.of_value.remove(value);
            }
            for extension in &memo.extensions {
                self.memory.extended.remove(extension);
            }
            for view in &memo.views {
                self.memory.outside.remove(view);
            }
        }
        let nodes = &self.memory.nodes;
        let is_gone = |count: Expr| gone.contains(&count) && !matches!(nodes[count].kind, Kind::Constant(_));
        self.memory.trips.retain(|_, trips| !trips.counts().any(is_gone));
    }

    /// Call it after changing an instruction. All that is computed from it is read anew too.
    pub(crate) fn forget_value(&mut self, inst: ValueId) {
        let (mut seen, mut pending, mut stale) = (FxHashSet::from_iter([inst]), vec![inst], Vec::new());
        while let Some(value) = pending.pop() {
            let is_checked = self.ir.users(value).any(|user| self.ir.checked_part(user, 0).is_some());
            if self.ir.instruction(value).is_some() && (self.covers_value(value) || is_checked) {
                stale.extend(self.unnote(value));
                pending.extend(self.ir.users(value).filter(|&user| seen.insert(user)));
            }
        }
        self.forget(stale);
    }

    fn opaque_if_made(&self, value: ValueId) -> Option<Expr> {
        if !self.covers_value(value) {
            return None;
        }
        self.existing(Kind::Opaque(value), self.type_bits(self.ir.value_type(value)), &[])
    }

    pub fn replace_uses(&mut self, old: ValueId, new: ValueId) {
        if self.known(old).is_some() {
            self.forget_value(old);
        }
        // Expressions that a pass still holds follow the value.
        if let Some(expr) = self.opaque_if_made(old) {
            self.forget(vec![expr]);
            self.memory.interned.remove(&(Kind::Opaque(old), self[expr].bits, Default::default()));
            self.memory.nodes[expr].kind = Kind::Opaque(new);
        }
        self.ir.replace_uses(old, new);
    }

    /// [`erase_dead`], for instructions that may have expressions.
    pub fn erase_dead(&mut self, candidates: Vec<ValueId>) {
        let mut erased = Vec::new();
        erase_dead(self.ir, candidates, |_, inst| erased.push(inst));
        let stale = erased.into_iter().filter_map(|inst| self.opaque_if_made(inst)).collect();
        self.forget(stale);
    }

    /// Whether it names a value that is gone, `undef` or `poison`.
    pub(crate) fn is_void(&self, expr: Expr) -> bool {
        let is_void = |value| self.ir.is_erased(value) || self.ir.is_undef(value);
        self.has_part(expr, |part| self.as_opaque(part).is_some_and(is_void))
    }
}
