//! Glues loads from neighbouring addresses together, in rising order, so that they stay side by side.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use support::Arrange;

use super::Hooks;
use crate::prelude::*;

/// The search among a chain's users ends after so many in a row that do not fit.
const PATIENCE: usize = 100;

pub(super) fn glue_neighbours(d: &Dag) {
    let hooks = d.hooks::<dyn Hooks>();
    for node in d.nodes() {
        if d.desc(node).is_some_and(|desc| desc.has(mir::DescFlags::MAY_LOAD)) && !has_tied_input(d, node) {
            glue(d, &cluster_around(d, &*hooks, node));
        }
    }
}

fn has_tied_input(d: &Dag, node: Node) -> bool {
    d.desc(node).is_some_and(|desc| desc.operands().any(|operand| operand.tied_to().is_some()))
}

fn cluster_around(d: &Dag, hooks: &dyn Hooks, load: Node) -> Vec<Node> {
    let Some(&chain) = d.args(load).last().filter(|&&last| d.ty(last) == Ty::OTHER) else { return Vec::new() };
    let (mut lowest, mut misses, mut seen) = (load, 0, FxHashSet::from_iter([load]));
    // An offset that two loads have counts twice, and stands for the first of them both times.
    let (mut offsets, mut loads) = (Vec::new(), BTreeMap::new());
    for at in d.uses(chain) {
        misses += 1;
        if misses > PATIENCE {
            break;
        }
        if d.arg(at.user, at.slot) == chain
            && seen.insert(at.user)
            && let Some([own, other]) = hooks.offsets_from_one_base(d, lowest, at.user)
            && own != other
            && !has_tied_input(d, at.user)
        {
            loads.entry(own).or_insert_with(|| {
                offsets.push(own);
                lowest
            });
            loads.entry(other).or_insert(at.user);
            offsets.push(other);
            if other < own {
                lowest = at.user;
            }
            misses = 1;
        }
    }
    offsets.arrange();
    let is_near = |&(place, offset): &(usize, &i64)| place == 0 || hooks.joins_cluster(offset - offsets[0], place - 1);
    offsets.iter().enumerate().take_while(is_near).map(|(_, offset)| loads[offset]).collect()
}

fn glue(d: &Dag, loads: &[Node]) {
    if loads.len() < 2 {
        return;
    }
    let mut glue: Option<Value> = None;
    for (place, &load) in loads.iter().enumerate() {
        let (mut types, mut args, is_last) = (d.types(load), d.args(load), place + 1 == loads.len());
        let is_taken = types.last() == Some(&Ty::GLUE) || glue.is_some() && d.glue_in(load).is_some();
        if !is_taken {
            args.extend(glue);
            if !is_last {
                glue = Some(load.result(types.len()));
                types.push(Ty::GLUE);
            }
            d.reshape(load, &types, &args);
        } else if let Some(loose) = glue.filter(|_| is_last) {
            d.reshape(loose.node, &d.types(loose)[..loose.index as usize], &d.args(loose));
        }
    }
}
