//! The cases of a switch, gathered into ranges and into sets that one mask of bits tests.

use std::cmp::Reverse;

use mir::Block;
use support::{Arrange, Probability};

use crate::prelude::*;

const WORD: u64 = 64;

/// Cases from `low` to `high`, as signed numbers.
#[derive(Clone)]
pub(super) struct Cluster {
    pub low: Int,
    pub high: Int,
    pub probability: Probability,
    pub reach: Reach,
}

#[derive(Clone)]
pub(super) enum Reach {
    One(Block),
    ByBits(BitSets),
}

#[derive(Clone)]
pub struct BitSets {
    /// The value that bit 0 stands for.
    pub base: Int,
    pub last_bit: Int,
    pub has_gaps: bool,
    /// The likeliest is first.
    pub sets: Vec<BitSet>,
}

#[derive(Clone, Copy)]
pub struct BitSet {
    pub mask: u64,
    pub target: Block,
    pub probability: Probability,
}

impl Cluster {
    pub fn target(&self) -> Option<Block> {
        if let Reach::One(target) = self.reach { Some(target) } else { None }
    }

    pub fn ends_before(&self, value: &Int) -> bool {
        (value - &self.high).is_one()
    }

    /// The likelier is tested first.
    pub fn order(&self, other: &Cluster) -> std::cmp::Ordering {
        other.probability.cmp(&self.probability).then_with(|| self.low.scmp(&other.low))
    }
}

pub(super) fn total(clusters: &[Cluster]) -> Probability {
    clusters.iter().fold(Probability::ZERO, |sum, it| sum + it.probability)
}

pub(super) fn ranges(mut cases: Vec<Cluster>) -> Vec<Cluster> {
    cases.arrange_by(|a, b| a.low.scmp(&b.low));
    let runs = cases.chunk_by(|a, b| a.target() == b.target() && a.ends_before(&b.low));
    runs.map(|run| Cluster { high: run[run.len() - 1].high.clone(), probability: total(run), ..run[0].clone() })
        .collect()
}

fn span(run: &[Cluster]) -> Option<u64> {
    (&run[run.len() - 1].high - &run[0].low).to_u64().filter(|&it| it < WORD)
}

/// Each target with the comparisons that its ranges would take.
fn comparisons(run: &[Cluster]) -> Vec<(Option<Block>, u32)> {
    let mut counts: Vec<(Option<Block>, u32)> = Vec::new();
    for range in run {
        let count = if range.low == range.high { 1 } else { 2 };
        match counts.iter_mut().find(|it| it.0 == range.target()) {
            Some(known) => known.1 += count,
            None => counts.push((range.target(), count)),
        }
    }
    counts
}

/// Cuts the ranges into the fewest runs that span one word and have three targets at most, and tests by bits where that pays.
pub(super) fn with_bit_sets(ranges: &[Cluster]) -> Vec<Cluster> {
    // From each range on: how many runs are needed, and where the first one ends.
    let mut best = vec![(0, 0); ranges.len() + 1];
    for start in (0..ranges.len()).rev() {
        let ends = (start + 2..=ranges.len().min(start + WORD as usize))
            .rev()
            .filter(|&end| span(&ranges[start..end]).is_some());
        let longer = ends.take_while(|&end| comparisons(&ranges[start..end]).len() <= 3);
        best[start] = [start + 1]
            .into_iter()
            .chain(longer)
            .map(|end| (best[end].0 + 1, end))
            .min_by_key(|it| it.0)
            .unwrap_or_default();
    }
    let (mut clusters, mut start) = (Vec::new(), 0);
    while start < ranges.len() {
        let run = &ranges[start..best[start].1];
        match as_bit_sets(run) {
            Some(cluster) => clusters.push(cluster),
            None => clusters.extend_from_slice(run),
        }
        start += run.len();
    }
    clusters
}

fn as_bit_sets(run: &[Cluster]) -> Option<Cluster> {
    let counts = comparisons(run);
    let pays = counts.iter().map(|it| it.1).sum::<u32>() >= *[3, 5, 6].get(counts.len() - 1)?;
    if run.len() == 1 || !pays || counts.iter().all(|it| it.1 < 2) {
        return None;
    }
    let (low, high) = (run[0].low.clone(), run[run.len() - 1].high.clone());
    let needs_no_base = low.is_positive() && high.to_u64().is_some_and(|it| it < WORD);
    let base = if needs_no_base { Int::zero(low.bits()) } else { low.clone() };
    let bit = |value: &Int| (value - &base).limited(WORD as u32 - 1);
    let set_for = |target: Block| {
        let own: Vec<Cluster> = run.iter().filter(|it| it.target() == Some(target)).cloned().collect();
        let mask = own.iter().fold(0, |mask, it| mask | u64::MAX >> (63 - bit(&it.high)) & u64::MAX << bit(&it.low));
        BitSet { mask, target, probability: total(&own) }
    };
    let mut sets: Vec<BitSet> = counts.iter().filter_map(|it| it.0).map(set_for).collect();
    sets.arrange_by_key(|it| (Reverse(it.probability), Reverse(it.mask.count_ones()), it.mask));
    let has_gaps = needs_no_base || run.windows(2).any(|pair| !pair[0].ends_before(&pair[1].low));
    let reach = Reach::ByBits(BitSets { last_bit: &high - &base, base, has_gaps, sets });
    Some(Cluster { low, high, probability: total(run), reach })
}

/// Where to cut more than three clusters so that both sides are as likely, and how likely each is.
pub(super) fn balance(clusters: &[Cluster], default: Probability) -> (usize, [Probability; 2]) {
    let (mut cut, mut right) = (1, clusters.len() - 1);
    let mut sides = [0, right].map(|it| clusters[it].probability + default / 2);
    for turn in 0..clusters.len() - 2 {
        if sides[0] < sides[1] || sides[0] == sides[1] && turn % 2 == 1 {
            sides[0] = sides[0] + clusters[cut].probability;
            cut += 1;
        } else {
            right -= 1;
            sides[1] = sides[1] + clusters[right].probability;
        }
    }
    // A leaf tests up to three, so a short side takes a neighbour that would be tested no later there.
    let rank = |cluster: &Cluster, side: &[Cluster]| side.iter().filter(|it| it.order(cluster).is_lt()).count();
    loop {
        cut = match clusters.split_at(cut) {
            (left, right @ [moved, _, _, _, ..]) if left.len() < 3 && rank(moved, left) <= rank(moved, right) => {
                cut + 1
            }
            (left @ [_, _, _, .., moved], right) if right.len() < 3 && rank(moved, right) <= rank(moved, left) => {
                cut - 1
            }
            _ => return (cut, sides),
        };
    }
}
