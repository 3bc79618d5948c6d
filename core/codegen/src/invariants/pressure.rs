//! A rough count of the registers in use on the way from a loop's preheader to the block in hand.

use mir::{Block, Function, Inst, Operand, Reg};
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

/// A number of registers for each pressure set.
pub type Counts = SmallVec<[i32; 4]>;

pub struct Pressure {
    now: Counts,
    /// The counts on entry to each block that is still open.
    pub path: Vec<Counts>,
    seen: FxHashSet<Reg>,
    limits: Vec<u32>,
}

/// Sums the weights of the declared virtual operands of `inst`, each times its `sign`.
fn weigh(func: &Function, inst: Inst, mut sign: impl FnMut(Operand) -> i32) -> Counts {
    let (facts, data) = (func.facts, &func[inst]);
    let mut counts: Counts = smallvec![0; facts.num_pressure_sets()];
    let declared = data.operands().iter().take(if data.is_implicit_def() { 0 } else { data.desc().num_operands() });
    for &operand in declared.filter(|operand| operand.is_virt() && !operand.is_implicit()) {
        let class = func.class(operand.reg());
        let weight = sign(operand) * facts.class_weight(class) as i32;
        facts.class_pressure_sets(class).for_each(|set| counts[set] += weight);
    }
    counts
}

fn is_last_use(func: &Function, operand: Operand) -> bool {
    operand.is_kill() || func.has_one_use(operand.reg())
}

/// How many more registers are live in the loop once `inst` has left it.
pub(crate) fn cost_of_hoisting(func: &Function, inst: Inst) -> Counts {
    weigh(func, inst, |operand| if operand.is_def() { 1 } else { -i32::from(is_last_use(func, operand)) })
}

impl Pressure {
    pub fn at_end_of(func: &Function, preheader: Block, limits: Vec<u32>) -> Pressure {
        let now = smallvec![0; func.facts.num_pressure_sets()];
        let mut pressure = Pressure { now, path: Vec::new(), seen: FxHashSet::default(), limits };
        let straight_above = |&block: &Block| match func[block].preds() {
            &[pred] if func.analyze_exit(block).is_some_and(|exit| !exit.is_conditional()) => Some(pred),
            _ => None,
        };
        let run: Vec<Block> = std::iter::successors(Some(preheader), straight_above).take(func.num_blocks()).collect();
        run.into_iter().rev().flat_map(|block| func.insts(block)).for_each(|inst| pressure.pass(func, inst, true));
        pressure
    }

    pub(crate) fn enter_block(&mut self) {
        self.path.push(self.now.clone());
    }

    /// With `counts_live_ins`, a register that is first seen in a use, and lives on, counts as defined there.
    pub fn pass(&mut self, func: &Function, inst: Inst, counts_live_ins: bool) {
        let change = weigh(func, inst, |operand| match (self.seen.insert(operand.reg()), is_last_use(func, operand)) {
            _ if operand.is_def() => 1,
            (true, false) => i32::from(counts_live_ins),
            (false, true) => -1,
            _ => 0,
        });
        self.now.iter_mut().zip(change).for_each(|(count, change)| *count = (*count + change).max(0));
    }

    pub(crate) fn add_throughout(&mut self, cost: &Counts) {
        self.path.iter_mut().flat_map(|counts| counts.iter_mut().zip(cost)).for_each(|(count, cost)| *count += cost);
    }

    pub(crate) fn has_room_for(&self, cost: &Counts) -> bool {
        let fits = |set: usize| self.path.iter().all(|counts| counts[set] + cost[set] < self.limits[set] as i32);
        (0..cost.len()).all(|set| cost[set] <= 0 || fits(set))
    }
}
