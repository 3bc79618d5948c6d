//! Turns each `switch` into a binary search over its cases.
//!
//! ```text
//! switch i32 %x, label %other [ i32 1, label %a         NodeBlock:  br (%x < 7), %LeafBlock, %LeafBlock1
//!                               i32 7, label %b ]  =>   LeafBlock1: br (%x == 7), %b, %other
//!                                                       LeafBlock:  br (%x == 1), %a, %other
//! ```

mod ranges;

use ir_analysis::values::{Range, Scope};
use ranges::BlockRanges;
use support::Arrange;

use crate::edit::dead::erase_blocks;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "lowerswitch",
    title: "Lower SwitchInst's to branches",
    sentence: "Turns each switch into a binary search over its cases.",
    run: Run::Function(run),
    ..Pass::BASE
};

/// Consecutive cases, ordered with a sign, that go to one block.
#[derive(Clone)]
struct Cluster {
    first: Int,
    last: Int,
    target: BlockId,
    count: usize,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let (mut ranges, mut lost) = (BlockRanges::default(), OrderedSet::default());
    for block in ir.blocks(function).to_vec() {
        let switch = ir.end(block);
        if ir[switch].op != Op::Switch || lost.contains(&block) {
            continue;
        }
        if (!ir.is_entry(block) && ir.preds(block).next().is_none()) || ir.single_pred(block) == Some(block) {
            lost.insert(block);
        } else {
            cx.did(switch, || "became branches, since the structurizer takes no switch");
            lost.extend(lower(ir, switch, &mut ranges));
        }
    }
    lost.into_iter().for_each(|block| erase_blocks(ir, &[block], false));
    Ok(())
}

/// Returns the default block if nothing leads there any more.
fn lower(ir: &mut Module, switch: ValueId, ranges: &mut BlockRanges) -> Option<BlockId> {
    let (home, default) = (ir[switch].parent, ir[switch].blocks[0]);
    let mut clusters = clusters(ir, switch);
    if clusters.is_empty() {
        redirect_phis(ir, default, home, Some(home), usize::MAX);
        replace_with_jump(ir, switch, default);
        return None;
    }
    let case_count: usize = clusters.iter().map(|it| it.count).sum();
    let (mut least, mut most) = (clusters[0].first.clone(), clusters[clusters.len() - 1].last.clone());
    let mut needs_default = ir.first_non_phi(default).is_none_or(|first| ir[first].op != Op::Unreachable);
    if needs_default {
        let value = ir[switch].operands[0];
        let known = Scope::default().assuming().at(switch).on(ir).known_bits(value);
        let possible = Range::from_known_bits(&known, false).intersect(&ranges.at(ir, value, switch));
        least = least.smin(&possible.smin());
        most = most.smax(&possible.smax());
        needs_default = &least + (case_count as i64 - 1) != most;
    }
    let mut search = Search { switch, home, default, untested: None };
    if !needs_default {
        // The block with the most cases needs no test of its own.
        for _ in case_count..ir[switch].blocks.len() {
            ir.remove_predecessor(default, home, false);
        }
        search.default = most_common_target(&clusters);
        search.untested = Some(clusters.extract_if(.., |it| it.target == search.default).collect());
        if clusters.is_empty() {
            replace_with_jump(ir, switch, search.default);
            (1..case_count).for_each(|_| ir.remove_predecessor(search.default, home, false));
            return None;
        }
    }
    let root = search.subtree(ir, &clusters, [&least, &most], home);
    if root != search.default {
        redirect_phis(ir, search.default, home, None, usize::MAX);
    }
    replace_with_jump(ir, switch, root);
    ir.preds(default).next().is_none().then_some(default)
}

fn clusters(ir: &Module, switch: ValueId) -> Vec<Cluster> {
    let cases = ir[switch].incoming().filter(|&(_, target)| target != ir[switch].blocks[0]);
    let mut cases: Vec<(&Int, BlockId)> =
        cases.filter_map(|(value, target)| Some((ir.as_int(value)?, target))).collect();
    cases.arrange_by(|a, b| a.0.scmp(b.0));
    let runs = cases.chunk_by(|a, b| a.1 == b.1 && a.0 + 1 == *b.0);
    runs.map(|run| Cluster {
        first: run[0].0.clone(),
        last: run[run.len() - 1].0.clone(),
        target: run[0].1,
        count: run.len(),
    })
    .collect()
}

/// Of several, the one that reaches that number first.
fn most_common_target(clusters: &[Cluster]) -> BlockId {
    let (mut counts, mut best) = (FxHashMap::<BlockId, usize>::default(), (0, clusters[0].target));
    for cluster in clusters {
        let count = counts.entry(cluster.target).or_default();
        *count += cluster.count;
        if *count > best.0 {
            best = (*count, cluster.target);
        }
    }
    best.1
}

/// What is made has the switch as its origin, but not its debug location.
fn builder(ir: &mut Module, switch: ValueId, block: BlockId) -> Builder<'_> {
    let mut b = Builder::at_end(ir, block).without_folding();
    b.origin = Some(switch);
    b
}

fn replace_with_jump(ir: &mut Module, switch: ValueId, target: BlockId) {
    builder(ir, switch, ir[switch].parent).jump(target);
    ir.erase(switch);
}

/// In each phi of `block`, gives the first value from `old` to `new`, and drops so many further ones.
fn redirect_phis(ir: &mut Module, block: BlockId, old: BlockId, new: Option<BlockId>, dropped: usize) {
    for phi in ir.phis(block).collect::<Vec<_>>() {
        let mut indices: Vec<usize> = (0..ir[phi].blocks.len()).filter(|&index| ir[phi].blocks[index] == old).collect();
        if let Some(new) = new.filter(|_| !indices.is_empty()) {
            ir.set_incoming_block(phi, indices.remove(0), new);
        }
        for &index in indices.iter().take(dropped).rev() {
            ir.remove_incoming(phi, index);
        }
    }
}

struct Search {
    switch: ValueId,
    home: BlockId,
    default: BlockId,
    /// Where only the values of cases can occur: those that go to the default without a test.
    untested: Option<Vec<Cluster>>,
}

impl Search {
    /// The block that picks among `clusters` for a value within `bounds`. `parent` will branch to it.
    fn subtree(&self, ir: &mut Module, clusters: &[Cluster], bounds: [&Int; 2], parent: BlockId) -> BlockId {
        if let [only] = clusters {
            if [&only.first, &only.last] != bounds {
                return self.leaf(ir, only, bounds);
            }
            redirect_phis(ir, only.target, self.home, Some(parent), only.count - 1);
            return only.target;
        }
        let (lower, upper) = clusters.split_at(clusters.len() / 2);
        let (below, pivot) = (&lower[lower.len() - 1].last, &upper[0].first);
        let is_gap_empty = self.untested.as_ref().is_some_and(|others| {
            others.get(others.partition_point(|it| it.first.slt(below))).is_none_or(|next| next.first.sgt(pivot))
        });
        let lower_end = if is_gap_empty { below.clone() } else { pivot - 1 };
        let node = ir.new_block_after(self.home, "");
        let yes = self.subtree(ir, lower, [bounds[0], &lower_end], node);
        let no = self.subtree(ir, upper, [pivot, bounds[1]], node);
        ir.move_block_after(node, self.home);
        ir.set_block_name(node, "NodeBlock");
        let value = ir[self.switch].operands[0];
        let mut b = builder(ir, self.switch, node);
        let is_lower = b.named("Pivot").compare(Predicate::Slt, value, pivot.clone());
        b.fork(is_lower, yes, no);
        node
    }

    fn leaf(&self, ir: &mut Module, cluster: &Cluster, [least, most]: [&Int; 2]) -> BlockId {
        let (leaf, value) = (ir.new_block_after(self.home, "LeafBlock"), ir[self.switch].operands[0]);
        let (first, last) = (cluster.first.clone(), cluster.last.clone());
        let mut b = builder(ir, self.switch, leaf);
        let (predicate, tested, bound) = if first == last {
            (Predicate::Eq, value, first)
        } else if first == *least {
            (Predicate::Sle, value, last)
        } else if last == *most {
            (Predicate::Sge, value, first)
        } else if first.is_zero() {
            (Predicate::Ule, value, last)
        } else {
            let name = format!("{}.off", b.name(value));
            (Predicate::Ule, b.named(name).add(value, -&first), last - first)
        };
        let is_inside = b.named("SwitchLeaf").compare(predicate, tested, bound);
        b.fork(is_inside, cluster.target, self.default);
        for phi in ir.phis(self.default).collect::<Vec<_>>() {
            if let Some(value) = ir[phi].incoming_from(self.home) {
                ir.add_incoming(phi, value, leaf);
            }
        }
        for phi in ir.phis(cluster.target).collect::<Vec<_>>() {
            for _ in 1..cluster.count {
                ir.remove_incoming_from(phi, self.home);
            }
        }
        redirect_phis(ir, cluster.target, self.home, Some(leaf), 0);
        leaf
    }
}
