//! Orders the chunks of a region.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::effect::Holder;
use super::super::survey::Survey;
use super::Chunks;
use crate::prelude::*;

/// What comes first in the choice of the next chunk.
#[derive(Clone, Copy, PartialEq)]
pub enum Priority {
    Latency,
    Registers,
    RegistersOnly,
}

/// Above this many live VGPRs, saving them comes first in any case.
const MANY_VGPRS: i32 = 120;

/// How many chunks read each value. What leaves the region has one reader more.
struct Readers {
    /// Of the values that are there, less the chunks that have run.
    left: FxHashMap<Reg, u32>,
    /// One entry for each reader of each chunk's results.
    of_results: Vec<Vec<Reg>>,
}

impl Readers {
    fn count(chunks: &Chunks, survey: &Survey) -> Readers {
        let mut readers = Readers { left: FxHashMap::default(), of_results: vec![Vec::new(); chunks.all.len()] };
        let mut places = vec![0; chunks.all.len()];
        chunks.order.iter().enumerate().for_each(|(place, &chunk)| places[chunk] = place);
        let last_maker = |among: &[usize], reg: Reg| {
            among.iter().copied().filter(|&chunk| chunks.all[chunk].results.contains(&reg)).max_by_key(|&it| places[it])
        };
        for chunk in &chunks.all {
            for &reg in &chunk.inputs {
                match last_maker(&chunk.preds, reg) {
                    Some(maker) => readers.of_results[maker].push(reg),
                    None => *readers.left.entry(reg).or_default() += 1,
                }
            }
        }
        for reg in survey.live_out.iter().filter_map(|holder| holder.reg()) {
            if let Some(maker) = last_maker(&chunks.order, reg) {
                readers.of_results[maker].push(reg);
            }
        }
        readers
    }
}

/// Each chunk's longest path to the end, in instructions.
fn heights(chunks: &Chunks) -> Vec<usize> {
    let mut heights = vec![0; chunks.all.len()];
    for &chunk in chunks.order.iter().rev() {
        let paths = chunks.all[chunk].succs.iter().map(|&(succ, _)| heights[succ] + chunks.all[succ].nodes.len());
        heights[chunk] = paths.max().unwrap_or(0);
    }
    heights
}

/// Also returns the most VGPRs that are live between two chunks. `None` if a value ends that was not known to be live.
pub fn order(func: &Function, chunks: &Chunks, survey: &Survey, priority: Priority) -> Option<(Vec<usize>, i32)> {
    let vgprs = |&reg: &Reg| Holder::Virt(reg).weight(func).vgprs;
    let heights = heights(chunks);
    let mut readers = Readers::count(chunks, survey);
    let mut live: FxHashSet<Reg> = survey.live_in.iter().copied().collect();
    let mut awaited: Vec<usize> = chunks.all.iter().map(|chunk| chunk.preds.len()).collect();
    let mut free: Vec<usize> = (0..chunks.all.len()).filter(|&chunk| awaited[chunk] == 0).collect();
    // The step that ran the last slow load that each chunk reads, and the latest of those that has been waited for.
    let mut loaded_at = vec![0_usize; chunks.all.len()];
    let mut waited_until = 0;
    let (mut order, mut most) = (Vec::new(), 0);
    while !free.is_empty() {
        let in_use: i32 = live.iter().map(vgprs).sum();
        most = most.max(in_use);
        let rate = |&place: &usize| {
            let (number, chunk) = (free[place], &chunks.all[free[place]]);
            let ending = chunk.inputs.iter().filter(|reg| readers.left.get(reg).is_none_or(|&count| count <= 1));
            let growth = chunk.results.iter().map(vgprs).sum::<i32>() - ending.map(vgprs).sum::<i32>();
            let for_registers = (growth > 0, chunk.succs.is_empty(), Reverse(heights[number]), growth);
            let load_height = chunk.has_slow_load.then_some(heights[number]);
            let for_latency = Some((loaded_at[number].saturating_sub(waited_until), Reverse(load_height)));
            match priority {
                Priority::Latency if in_use <= MANY_VGPRS => (for_latency, for_registers, None),
                Priority::Latency | Priority::Registers => (None, for_registers, for_latency),
                Priority::RegistersOnly => (None, for_registers, None),
            }
        };
        let number = free.remove((0..free.len()).min_by_key(rate).unwrap_or(0));
        let chunk = &chunks.all[number];
        for reg in &chunk.inputs {
            let left = readers.left.entry(*reg).or_default();
            *left = left.wrapping_sub(1);
            if *left == 0 && !live.remove(reg) {
                return None;
            }
        }
        live.extend(&chunk.results);
        for &reg in &readers.of_results[number] {
            let left = readers.left.entry(reg).or_default();
            *left = left.wrapping_add(1);
        }
        for &(succ, reads) in &chunk.succs {
            awaited[succ] -= 1;
            if awaited[succ] == 0 {
                free.push(succ);
            }
            if reads && chunk.has_slow_load {
                loaded_at[succ] = order.len();
            }
        }
        waited_until = waited_until.max(loaded_at[number]);
        order.push(number);
    }
    Some((order, most))
}
