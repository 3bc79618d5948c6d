//! Brings values that cost nothing to make, which the translator puts in the entry block, next to their users.

use mir::{Block, Function, Inst, OpRef, Reg};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Generic;

/// A phi that has a value on more edges than this goes on reading the original.
const MOST_PHI_EDGES: usize = 2;

/// `is_cheap` picks instructions with one result.
pub fn localize(func: &mut Function, is_cheap: impl Fn(&Function, Inst) -> bool) {
    let Some(entry) = func.blocks().next() else { return };
    let mut local = Vec::new();
    // From the end, so that a copy's own operands are copied in their turn.
    for inst in func.insts(entry).rev().collect::<Vec<_>>() {
        if is_cheap(func, inst) && func.reg(inst, 0).is_virt() {
            copy_to_users(func, inst, &mut local);
        }
    }
    for inst in local {
        sink(func, inst);
    }
}

/// A phi reads at the end of the block that the value comes from.
fn reading_block(func: &Function, at: OpRef) -> Block {
    let source = if func[at.inst].is_phi() { func[at.inst].op(at.index + 1).as_block() } else { None };
    source.unwrap_or(func.block_of(at.inst))
}

/// Gives each block that reads the result of `inst` its own. Adds to `local` those that are read in their blocks.
fn copy_to_users(func: &mut Function, inst: Inst, local: &mut Vec<Inst>) {
    let (reg, home) = (func.reg(inst, 0), func.block_of(inst));
    let mut copies: FxHashMap<Block, Reg> = FxHashMap::default();
    let mut is_read_at_home = false;
    for at in func.all_uses(reg).collect::<Vec<_>>() {
        let (block, user) = (reading_block(func, at), &func[at.inst]);
        if block == home {
            if !std::mem::replace(&mut is_read_at_home, true) {
                local.push(inst);
            }
            continue;
        }
        let is_phi = user.is_phi();
        if user.is_generic() && is_phi && user.uses().filter(|used| used.reg() == reg).count() > MOST_PHI_EDGES {
            continue;
        }
        let own = *copies.entry(block).or_insert_with(|| {
            let is_last = !is_phi && func.all_uses(reg).nth(1).is_none();
            let place = if is_last { func.before(at.inst) } else { func.skip_prologue(func.start(block)) };
            let (copy, own) = (func.emit_duplicate(place, inst), func.new_reg_like(reg));
            func.set_reg(copy.op(0), own);
            func.did(&[copy], || "made again in the block that reads it, so that it is not live on the way".to_owned());
            local.push(copy);
            own
        });
        func.set_reg(at, own);
    }
}

/// Moves `inst` down to its first user, or to the end of its block if only phis read it.
fn sink(func: &mut Function, inst: Inst) {
    let users: FxHashSet<Inst> = func.users(func.reg(inst, 0)).filter(|&user| !func[user].is_phi()).collect();
    let only_user = if users.len() == 1 { users.iter().next().copied() } else { None };
    let stops = |&next: &Inst| if users.is_empty() { func[next].is_terminator() } else { users.contains(&next) };
    let stop = only_user.or_else(|| func.insts_from(inst).find(stops));
    let place = stop.map_or(func.end(func.block_of(inst)), |stop| func.before(stop));
    if place.inst != Some(inst) {
        func.remove(inst);
        func.insert(place, inst);
    }
    let has_line = |inst: Inst| func[inst].loc.is_some_and(|loc| func.loc_line(loc) != 0);
    if let Some(user) = only_user
        && has_line(user)
        && !has_line(inst)
    {
        func[inst].loc = func[user].loc;
    }
}
