//! Removes rings of PHIs that only pass one value around, or that nothing outside reads.
//!
//! ```text
//! %1 = PHI %0, %bb.0, %1, %bb.1   =>   use %0
//! use %1
//! ```

use mir::{Function, Inst, Reg};

use crate::Pass;

/// A ring of this many PHIs is not followed.
const TOO_LARGE: usize = 16;

pub static PASS: Pass = Pass {
    name: "opt-phis",
    title: "Optimize machine instruction PHIs",
    sentence: "Removes cycles of PHIs that carry a single value or that nothing reads.",
    optional: true,
    run: |func, _| {
        for phi in func.blocks().flat_map(|block| func.phis(block)).collect::<Vec<_>>() {
            if !func[phi].is_erased() {
                simplify(func, phi);
            }
        }
        Ok(())
    },
    ..Pass::BASE
};

fn simplify(func: &mut Function, phi: Inst) {
    let (result, mut value) = (func[phi].op(0).reg(), None);
    let has_one_value = ring(phi, |member, found| {
        func[member].phi_inputs().all(|(_, input, _)| match origin(func, input.reg()) {
            Some((_, def)) if func[def].is_phi() => {
                found.push(def);
                true
            }
            Some((reg, _)) => *value.get_or_insert(reg) == reg,
            None => false,
        })
    });
    if let Some(value) = has_one_value.and(value) {
        if func.class_of(result).is_some_and(|class| func.constrain(value, class).is_some()) {
            func.removed(&[phi], || "removed: every path brings it the same value".into());
            func.replace_reg(result, value);
            func.erase(phi);
            func.clear_kills(value);
        }
        return;
    }
    let unread = ring(phi, |member, found| {
        found.extend(func.users(func[member].op(0).reg()));
        found.iter().all(|&user| func[user].is_phi())
    });
    for member in unread.unwrap_or_default() {
        func.removed(&[member], || "removed: only PHIs read it, and nothing else reads them".into());
        func.erase(member);
    }
}

/// The PHIs that `explore` leads to from `first`, unless it objects to one or there are too many.
fn ring(first: Inst, mut explore: impl FnMut(Inst, &mut Vec<Inst>) -> bool) -> Option<Vec<Inst>> {
    let (mut members, mut found) = (Vec::new(), vec![first]);
    while let Some(next) = found.pop() {
        if !members.contains(&next) {
            members.push(next);
            (members.len() < TOO_LARGE && explore(next, &mut found)).then_some(())?;
        }
    }
    Some(members)
}

/// `reg` and its definition, or those of its source if it is a whole copy.
fn origin(func: &Function, reg: Reg) -> Option<(Reg, Inst)> {
    let def = func.def_of(reg)?;
    let source = func[def].op(1);
    if func[def].is_full_copy() && source.is_virt() {
        Some((source.reg(), func.def_of(source.reg())?))
    } else {
        Some((reg, def))
    }
}
