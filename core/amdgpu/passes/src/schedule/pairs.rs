//! Makes each instruction that could be half of a dual issue the neighbour of the next one that it could go with.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::graph::{Graph, NodeId, Side};
use super::tuning::{fuse, is_clustered};
use crate::late::dual_issue::{can_be_half, can_be_x, can_pair, literal_of, registers_suit};
use crate::prelude::*;

/// The halves among which a partner is sought, so that those that surely do not suit need not be passed one by one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Pool {
    /// Every pair needs a half that can be X.
    only_x: bool,
    /// A pair has room for one literal. `Some(None)` is for the halves that have none.
    literal: Option<Option<i64>>,
}

#[derive(Default)]
struct Partners {
    pools: FxHashMap<Pool, Vec<NodeId>>,
    /// A long chain repeats a few opcodes and registers. For each such kind, how many of a pool are behind it or do not suit.
    passed: FxHashMap<(Pool, Opcode, SmallVec<[Reg; 8]>), usize>,
}

pub fn fuse_all(func: &Function, graph: &mut Graph) {
    let (st, mut partners, mut halves) = (func.st(), Partners::default(), Vec::new());
    for (node, inst) in graph.nodes.iter().map(|node| node.inst).enumerate() {
        if can_be_half(&st, func[inst].opcode()) {
            let (is_x, literal) = (can_be_x(&st, func[inst].opcode()), literal_of(func, inst));
            for only_x in [false, true].into_iter().filter(|&only_x| is_x || !only_x) {
                for literal in [None, Some(literal)] {
                    partners.pools.entry(Pool { only_x, literal }).or_default().push(node);
                }
            }
            halves.push((node, is_x, literal));
        }
    }
    for (first, is_x, literal) in halves {
        if is_clustered(graph, first, Side::Top) || is_clustered(graph, first, Side::Bottom) {
            continue;
        }
        let literals = if literal.is_some() { &[Some(None), Some(literal)][..] } else { &[None] };
        let pools = literals.iter().map(|&literal| Pool { only_x: !is_x, literal });
        let starts: SmallVec<[_; 2]> = pools.map(|pool| (pool, partners.skip(func, graph, first, pool))).collect();
        let rest = |&(pool, start): &(Pool, usize)| partners.pools.get(&pool).map_or(&[][..], |nodes| &nodes[start..]);
        let mut lists: SmallVec<[&[NodeId]; 2]> = starts.iter().map(rest).collect();
        while let Some(list) = lists.iter_mut().filter(|list| !list.is_empty()).min_by_key(|list| list[0]) {
            let second = list[0];
            *list = &list[1..];
            if !is_clustered(graph, second, Side::Top)
                && can_pair(func, graph.nodes[first].inst, graph.nodes[second].inst)
                && fuse(graph, first, second)
            {
                break;
            }
        }
    }
}

impl Partners {
    /// The place in `pool` of the first half after `first` whose registers suit it. Call it for nodes in rising order.
    fn skip(&mut self, func: &Function, graph: &Graph, first: NodeId, pool: Pool) -> usize {
        let Some(nodes) = self.pools.get(&pool) else { return 0 };
        let inst = graph.nodes[first].inst;
        let regs = func[inst].operands().iter().map(|operand| operand.reg()).collect();
        let passed = self.passed.entry((pool, func[inst].opcode(), regs)).or_default();
        *passed = nodes.partition_point(|&node| node <= first).max(*passed);
        let is_unsuited = |&&second: &&NodeId| !registers_suit(func, inst, graph.nodes[second].inst);
        *passed += nodes[*passed..].iter().take_while(is_unsuited).count();
        *passed
    }
}
