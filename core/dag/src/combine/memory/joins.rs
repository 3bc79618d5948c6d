//! Rules for nodes that only gather other values: `TokenFactor` and `merge_values`.

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::prelude::*;

/// The most chains that flattening gives one join.
const MOST_CHAINS: usize = 2048;
/// The most steps of the search for chains that others imply.
const MOST_STEPS: usize = 1024;

/// Each result is the operand in its place.
pub(super) fn dissolve(c: &Combiner, node: Node) -> Option<Value> {
    c.revisit_users(node);
    // Users that become equal are merged, which can give the node uses again.
    while c.d.use_count(node) > 0 {
        c.d.replace_results(node, &c.d.args(node));
    }
    c.delete(node);
    Some(node.into())
}

/// join(a, b) => a, if a waits for b
pub(super) fn keep_later_of_two(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let &[a, b] = &d.args(node)[..] else { return None };
    let awaited = |later: Value| {
        let args = d.args(later);
        args.first().into_iter().chain(args.last()).chain(&args).copied().find(|&arg| d.ty(arg) == Ty::OTHER)
    };
    [(a, b), (b, a)].into_iter().find(|&(later, earlier)| awaited(later) == Some(earlier)).map(|(later, _)| later)
}

/// join(join(a, b), c, entry, a) => join(c, a, b), less the chains that others wait for
pub(super) fn flatten(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    if !d.optimises || d.arg_count(node) > MOST_CHAINS {
        return None;
    }
    if let [user] = d.users(node)[..]
        && d.op(user) == Op::TokenFactor
    {
        c.revisit(user);
    }
    let mut joins = vec![node];
    let mut chains: Vec<Value> = Vec::new();
    let mut places = FxHashMap::with_capacity_and_hasher(d.arg_count(node), FxBuildHasher);
    let mut opened = 0;
    while opened < joins.len() && chains.len() <= MOST_CHAINS {
        for chain in d.args(joins[opened]).into_iter().filter(|chain| chain.node != Node::ENTRY) {
            if d.op(chain) == Op::TokenFactor && d.has_one_use(chain) {
                joins.push(chain.node);
            } else if *places.entry(chain.node).or_insert(chains.len()) == chains.len() {
                chains.push(chain);
            }
        }
        opened += 1;
    }
    chains.extend(joins.drain(opened..).map(Value::from));
    joins[1..].iter().for_each(|&join| c.revisit(join));
    let reached = reached_from(d, &chains, &places);
    chains.retain(|chain| !reached.contains(&chain.node));
    match chains[..] {
        [] => Some(Value::ENTRY),
        _ if chains[..] == d.args(node)[..] => None,
        _ => Some(d.at(node).join(chains)),
    }
}

/// The nodes that `chains` wait for. All chains are followed abreast, and one that another reaches goes on as part of that one.
/// The search ends when a single one is left that has not come to a node through which it cannot see.
fn reached_from(d: &Dag, chains: &[Value], places: &FxHashMap<Node, usize>) -> FxHashSet<Node> {
    let mut queue: Vec<(Node, usize)> = chains.iter().map(|chain| chain.node).zip(0..).collect();
    let mut pending = vec![1usize; chains.len()];
    let mut open = chains.len() as u32;
    let mut reached = FxHashSet::with_capacity_and_hasher(MOST_STEPS.min(16 * chains.len()), FxBuildHasher);
    // The chain as part of which each goes on.
    let mut heirs: Vec<usize> = (0..chains.len()).collect();
    for step in 0..MOST_STEPS {
        let Some(&(node, mut owner)) = queue.get(step).filter(|_| open > 1) else { break };
        while heirs[owner] != owner {
            heirs[owner] = heirs[heirs[owner]];
            owner = heirs[owner];
        }
        let mut earlier = d.args(node);
        match d.op(node) {
            Op::EntryToken => open = open.wrapping_add(1),
            Op::TokenFactor => {}
            Op::LifetimeStart | Op::LifetimeEnd | Op::CopyFromReg | Op::CopyToReg => earlier.truncate(1),
            _ => earlier.truncate(usize::from(d.with_data(node, |data| matches!(data, Data::Access(_))))),
        }
        for chain in earlier {
            if let Some(&implied) = places.get(&chain.node) {
                if heirs[implied] == implied {
                    heirs[implied] = owner;
                }
                pending[owner] = pending[owner].wrapping_add(pending[implied]);
                pending[implied] = 0;
                // llc counts a chain each time that it is reached, and its count wraps.
                open = open.wrapping_sub(1);
            }
            if reached.insert(chain.node) {
                pending[owner] = pending[owner].wrapping_add(1);
                queue.push((chain.node, owner));
            }
        }
        pending[owner] = pending[owner].wrapping_sub(1);
        if pending[owner] == 0 {
            open = open.wrapping_sub(1);
        }
    }
    reached
}
