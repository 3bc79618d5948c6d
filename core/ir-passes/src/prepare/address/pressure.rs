//! Whether folding a shared instruction into an address keeps more values live.

use super::{Address, Matcher, Reference, Site};
use crate::prelude::*;
use crate::prepare::calls::asm_arguments;

pub(in crate::prepare) const MAX_USERS: Flag<u32> =
    Flag::count("cgp-max-address-users-to-scan", 100, "How many users of an address codegenprepare looks at.");

/// A search for the accesses that a value ends up in.
struct Search<'s, 'a> {
    site: &'s Site<'a>,
    /// Each with its address.
    found: Vec<(Reference, ValueId)>,
    seen: FxHashSet<ValueId>,
    budget: u32,
}

impl Search<'_, '_> {
    /// `None` if `inst` is needed for anything else.
    fn follow(&mut self, inst: ValueId) -> Option<()> {
        let (site, ir) = (self.site, &*self.site.ir);
        if !self.seen.insert(inst) {
            return Some(());
        }
        let data = &ir[inst];
        match data.op {
            Op::PtrToInt | Op::IntToPtr | Op::Add | Op::GetElementPtr => {}
            Op::Mul | Op::Shl if ir.as_int(data.operands[1]).is_some() => {}
            Op::AddrSpaceCast if ir.is_ptr(data.ty) => {}
            Op::BitCast if ir.is_int(data.ty) && data.ty != ir.value_type(data.operands[0]) => {}
            _ => return None,
        }
        for Use { user, index } in ir.uses(inst) {
            self.budget = self.budget.checked_sub(1)?;
            let accessed = match (ir.accessed_type(user), ir.intrinsic(user)) {
                (Some(ty), _) if ir[user].address_index() == Some(index) => ty,
                (Some(_), _) => return None,
                (_, Some(id)) => site.target.address_argument(id).map(|_| ir[user].ty)?,
                _ if ir[user].op != Op::Call => {
                    self.follow(user)?;
                    continue;
                }
                _ if site.is_cold_call(user) || !asm_arguments(ir, user)?.contains(&(inst, false)) => continue,
                _ => return None,
            };
            // llc takes any argument of such an intrinsic for its address, and then a number's width for the space.
            let space = ir.address_space(inst).unwrap_or_else(|| ir.scalar_bits(data.ty));
            self.found.push((Reference { inst: user, accessed, space }, inst));
        }
        Some(())
    }
}

impl Matcher<'_, '_> {
    /// It does not if the parts are live here anyway, or if every user of `inst` will fold it too.
    pub(super) fn spares_registers(&mut self, inst: ValueId, before: Address) -> bool {
        let ir = &*self.site.ir;
        let block = ir[self.reference.inst].parent;
        let is_live = |value| {
            before.registers().any(|old| old == value)
                || ir.is_constant(value)
                || ir.is_static_alloca(value)
                || ir.users(value).any(|user| ir.block_of(user) == Some(block))
        };
        if !self.minds_pressure || self.address.registers().all(is_live) {
            return true;
        }
        let budget = self.site.cx.get(MAX_USERS);
        let mut search = Search { site: self.site, found: Vec::new(), seen: FxHashSet::default(), budget };
        if search.follow(inst).is_none() {
            return false;
        }
        search.found.into_iter().all(|(reference, address)| {
            let edits = self.trial.len();
            let mut other = Matcher::new(self.site, self.trial, reference);
            other.minds_pressure = false;
            other.take(address, 0);
            let folds = other.folded.contains(&inst);
            self.trial.undo_to(self.site.ir, edits);
            folds
        })
    }
}
