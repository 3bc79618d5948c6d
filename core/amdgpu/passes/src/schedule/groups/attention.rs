//! `IGLP_OPT 2`: the loop of an attention kernel, in which exponentials are converted, packed and multiplied. The
//! exponentials come in batches, and each batch is computed during the matrix instructions that an earlier one feeds.
//!
//! llc knows two sizes of this loop, and leaves any other region alone.

use super::Visit;
use super::kinds::{Kinds, is_matrix};
use super::step::{ChainLink, Condition, Step, Tie, View, is_lds_read};
use crate::prelude::*;
use crate::schedule::graph::{NodeId, Side};

const BATCH: usize = 4;

/// The loop as it was last measured before register allocation.
#[derive(Default)]
pub struct Shape {
    /// The exponentials that lead to a matrix instruction, and the matrix instructions that they lead to.
    exponentials: usize,
    products: usize,
    additions: usize,
    /// How many exponentials a matrix instruction needs, and how many matrix instructions these are enough for.
    batch: usize,
    products_per_batch: usize,
    converts: bool,
    /// Whether something stands between an exponential and its conversion.
    converts_late: bool,
    first_read: Option<NodeId>,
}

fn is_pack(data: &InstData) -> bool {
    matches!(data.opcode(), op::V_PACK_B32_F16_e64 | op::V_PERM_B32_e64)
}

fn is_conversion(data: &InstData) -> bool {
    matches!(data.opcode(), op::V_CVT_F16_F32_e32 | op::V_CVT_I32_F32_e32)
}

fn is_addition(data: &InstData) -> bool {
    data.opcode() == op::V_ADD_F32_e32
}

fn is_scaling(data: &InstData) -> bool {
    matches!(data.opcode(), op::V_FMA_F32_e64 | op::V_PK_FMA_F32)
}

/// `None` if the region is not such a loop at all. No steps if it has another size.
pub fn pipeline(view: &mut View, visit: Visit, shape: &mut Shape) -> Option<Vec<Step>> {
    let is_late = visit == Visit::AfterAllocation;
    let chains = if is_late { Vec::new() } else { shape.measure(view)? };
    let is_small = match (shape.batch, shape.products_per_batch, shape.exponentials) {
        (BATCH, 2, 32) => true,
        (BATCH, 4, 64) => false,
        _ => return Some(Vec::new()),
    };
    let products = view.all(is_matrix);
    let first_exponential = view.all(|data| data.is_trans()).first().copied();
    let plan = Plan {
        shape,
        chains,
        after_first_exponential: first_exponential.map_or(usize::MAX, |node| node + 1),
        products,
        scales: is_small || !is_late,
        converts: shape.converts && (is_small || !is_late),
        adds: is_small,
        reads_from: if is_small || is_late { None } else { shape.first_read },
        steps: Vec::new(),
    };
    Some(plan.lay_out())
}

impl Shape {
    /// Returns the first matrix instruction of each chain. What was measured before a failure stays, as in llc.
    fn measure(&mut self, view: &mut View) -> Option<Vec<NodeId>> {
        self.additions = view.all(is_addition).len();
        let (packs, all_products) = (view.all(is_pack), view.all(is_matrix));
        let mut exponentials = view.all(|data| data.is_trans());
        exponentials.retain(|&node| view.graph.edges(node, Side::Bottom).len() < 7);
        if packs.is_empty() || all_products.is_empty() || exponentials.is_empty() {
            return None;
        }

        // The first product of each exponential counts once for each, and any other that they lead to once.
        let mut products = Vec::new();
        exponentials.retain(|&node| {
            let first = all_products.iter().copied().find(|&product| view.graph.reaches(node, product));
            products.extend(first);
            first.is_some()
        });
        self.exponentials = exponentials.len();
        let (&exponential, &product) = exponentials.first().zip(products.first())?;
        for node in all_products {
            if !products.contains(&node) && view.is_reached_by_any(node, &exponentials) {
                products.push(node);
            }
        }
        self.products = products.len();

        self.converts_late = view.next_to(exponential, Side::Bottom, is_conversion).is_empty();
        let conversion = view.all(is_conversion).into_iter().find(|&node| view.graph.reaches(exponential, node));
        self.converts = conversion.is_some_and(|node| view.reaches_any(node, &products));

        let mut chains = Vec::new();
        for node in products {
            if !chains.contains(&node) && view.next_to(node, Side::Top, is_matrix).is_empty() {
                chains.push(node);
            }
        }
        self.first_read = view.next_to(*chains.first()?, Side::Top, is_lds_read).pop().or(self.first_read);

        let inputs = view.next_to(product, Side::Top, is_pack);
        let &pack = inputs.first()?;
        let packs_fed = packs.into_iter().filter(|&node| view.graph.reaches(exponential, node)).count();
        self.products_per_batch = view.next_to(pack, Side::Bottom, is_matrix).len() * packs_fed;
        self.batch = exponentials.into_iter().filter(|&node| view.graph.reaches(node, pack)).count() * inputs.len();
        Some(chains)
    }
}

struct Plan<'a> {
    shape: &'a Shape,
    /// Empty after register allocation, when matrix instructions are known only by their order.
    chains: Vec<NodeId>,
    products: Vec<NodeId>,
    after_first_exponential: NodeId,
    /// Which of the other work gets steps of its own.
    scales: bool,
    converts: bool,
    adds: bool,
    reads_from: Option<NodeId>,
    steps: Vec<Step>,
}

impl Plan<'_> {
    fn lay_out(mut self) -> Vec<Step> {
        let Shape { exponentials, products, additions, products_per_batch, .. } = *self.shape;
        let steps_per_exponential = 2 + usize::from(self.scales);

        // Two batches come before the first matrix instruction.
        self.scale(0, BATCH);
        self.scale(1, BATCH);
        self.read();
        self.exponentiate(0, BATCH);
        for place in 0..BATCH {
            self.advance(1, 1 + steps_per_exponential * place);
        }
        let widely_read = self.exponentials_read(true);
        self.steps.push(Step::new(Kinds::TRANS, 1).only(Condition::Feeds(self.products.clone())).only(widely_read));

        let per_turn = BATCH / products_per_batch;
        let turns = ((exponentials - 2 * BATCH) / per_turn).min(products.saturating_sub(2 * products_per_batch));
        for turn in 0..turns {
            let product = self.link(turn).map_or(Condition::NotBefore(self.after_first_exponential), Condition::IsLink);
            self.steps.push(Step::new(Kinds::MATRIX, 1).only(product));
            if self.adds {
                self.steps.push(Step::new(Kinds::VALU, (additions / products).max(1)).only(Condition::Is(is_addition)));
            }
            if turn % 4 == 0 {
                self.read();
            }
            // The steps since the same place in the batch before, apart from those of exponentials.
            let for_products = (1 + usize::from(self.adds)) * (turn + 1).min(products_per_batch);
            let for_reads = usize::from(self.reads_from.is_some());
            for place in turn * per_turn..(turn + 1) * per_turn {
                let between = for_products + for_reads + usize::from(place < BATCH);
                self.advance(2 + place / BATCH, 1 + steps_per_exponential * (BATCH - 1) + between);
            }
        }
        let rest = Step::new(Kinds::MATRIX, 2 * products_per_batch);
        self.steps.push(rest.only(Condition::NotBefore(self.after_first_exponential)));
        self.steps
    }

    /// Converts the exponential of `back` steps ago, scales one for the next batch, and computes one of this batch.
    fn advance(&mut self, batch: usize, back: usize) {
        if self.converts {
            let tie = if self.shape.converts_late { Tie::Path } else { Tie::Reads };
            let step = Step::new(Kinds::VALU, 1).only(Condition::Is(is_conversion));
            self.steps.push(step.only(Condition::Follows(back, tie)));
        }
        self.scale(batch + 1, 1);
        self.exponentiate(batch, 1);
    }

    fn scale(&mut self, batch: usize, count: usize) {
        if self.scales {
            self.steps.push(Step::new(Kinds::VALU, count).only(self.belongs_to(batch)).only(Condition::Is(is_scaling)));
        }
    }

    fn exponentiate(&mut self, batch: usize, count: usize) {
        let step = Step::new(Kinds::TRANS, count).only(self.belongs_to(batch));
        self.steps.push(step.only(self.exponentials_read(false)));
    }

    fn read(&mut self) {
        if let Some(first) = self.reads_from {
            self.steps.push(Step::new(Kinds::DS_READ, 2).only(Condition::NotBefore(first)));
        }
    }

    fn exponentials_read(&self, widely: bool) -> Condition {
        Condition::IsWidelyRead { expected: widely, or_next: self.shape.converts_late }
    }

    /// The chains take turns.
    fn link(&self, number: usize) -> Option<ChainLink> {
        let depth = number.checked_div(self.chains.len())?;
        Some(ChainLink { start: self.chains[number % self.chains.len()], depth })
    }

    /// It feeds the first matrix instruction of a batch.
    fn belongs_to(&self, batch: usize) -> Condition {
        let number = batch * self.shape.products_per_batch;
        if let Some(link) = self.link(number) {
            return Condition::FeedsLink(link);
        }
        let mut later = self.products.iter().copied().filter(|&node| node >= self.after_first_exponential);
        Condition::Feeds(later.nth(number).into_iter().collect())
    }
}
