//! Merges loads, or stores, of neighbouring bytes into one access to a vector.
//!
//! ```text
//! %a = load i32, ptr %p                 %v = load <2 x i32>, ptr %p
//! %q = getelementptr i8, ptr %p, 4  =>  %a1 = extractelement <2 x i32> %v, i32 0
//! %b = load i32, ptr %q                 %b2 = extractelement <2 x i32> %v, i32 1
//! ```

mod cuts;
mod distance;
mod families;
mod merge;

use std::rc::Rc;

use ir_analysis::alias::Rules;
use ir_analysis::costs;
use ir_analysis::values::Scope;

use crate::evolution::Evolution;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "load-store-vectorizer",
    title: "GPU Load and Store Vectorizer",
    sentence: "Merges loads or stores of neighbouring bytes into one.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

/// What the target asks of a merged access, beyond the width and the speed that [`costs::Hooks`] give.
pub trait Hooks {
    /// The most bits that one load or store should move in lanes of this width.
    fn widest_vector(&self, op: Op, lane_bits: u32) -> u32;

    fn least_vector_align(&self, space: u32) -> u64;
}

/// A load or store, with the bytes that it touches. They are counted from an address that its whole group shares.
#[derive(Clone, Copy)]
struct Piece {
    inst: ValueId,
    start: i128,
    end: i128,
}

struct Vectorizer<'m, 'c> {
    se: Evolution<'m>,
    cx: &'c Context,
    rules: Rules,
    scope: Scope<'static>,
    costs: Rc<dyn costs::Hooks>,
    target: Rc<dyn Hooks>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    if ir.func(function).has_attr("noimplicitfloat") {
        return Ok(());
    }
    let blocks = Walk::new(&ir.cfg(function)).reverse_post_order();
    let se = Evolution::new(ir, function, cx);
    let (rules, scope) = (Rules::new(function, cx), Scope::new(cx));
    let mut pass = Vectorizer { se, cx, rules, scope, costs: cx.hooks(), target: cx.hooks() };
    for block in blocks.into_iter().rev() {
        let insts: Vec<ValueId> = pass.se.ir.insts(block).collect();
        // Nothing may pass an instruction after which execution may not go on.
        let stretches: Vec<&[ValueId]> = insts.chunk_by(|_, &next| pass.se.ir.always_goes_on(next)).collect();
        // What is merged stays until the block is done, so old stores are still in the way of loads.
        let mut merged = Vec::new();
        for stretch in stretches {
            for family in pass.families(stretch) {
                for group in pass.groups(&family) {
                    pass.merge_group(group, &mut merged)?;
                }
            }
        }
        for inst in merged {
            let address = address_of(pass.se.ir, inst);
            pass.se.ir.erase(inst);
            pass.se.erase_dead(vec![address]);
        }
    }
    pass.se.finish(cx)
}

impl Vectorizer<'_, '_> {
    fn merge_group(&mut self, group: Vec<Piece>, merged: &mut Vec<ValueId>) -> Result<()> {
        for movable in self.cut_at_conflicts(group) {
            for run in cuts::cut_at_gaps(self.se.ir, movable) {
                for vector in self.cut_to_fit(&run) {
                    self.merge(vector)?;
                    merged.extend(vector.iter().map(|piece| piece.inst));
                }
            }
        }
        Ok(())
    }
}

fn address_of(ir: &Module, access: ValueId) -> ValueId {
    ir[access].address().expect("it is a load or a store")
}

fn type_of(ir: &Module, access: ValueId) -> TypeId {
    ir.accessed_type(access).expect("it is a load or a store")
}

fn space_of(ir: &Module, access: ValueId) -> u32 {
    ir.address_space(address_of(ir, access)).unwrap_or(0)
}

/// It is the same for all of a family.
fn lane_bits(ir: &Module, access: ValueId) -> u32 {
    ir.size_in_bits(ir.scalar_type(type_of(ir, access))) as u32
}

/// From the start of the first piece to the furthest end.
fn bytes_of(pieces: &[Piece]) -> u32 {
    pieces.iter().map(|piece| piece.end - pieces[0].start).max().unwrap_or(0) as u32
}

fn block_order(ir: &Module, a: ValueId, b: ValueId) -> std::cmp::Ordering {
    ir.comes_before(b, a).cmp(&ir.comes_before(a, b))
}
