//! Rewrites that need to see across blocks or to know ranges, which instruction selection cannot: divisions, narrow
//! products, square roots, wide phis, and casts of pointers that are never null.
//!
//! ```text
//! %x = and i32 %id, 255                %x = and i32 %id, 255
//! %p = mul i32 %x, 1000          =>    %p = call i32 @llvm.amdgcn.mul.u24.i32(i32 %x, i32 1000)
//! ```

mod arithmetic;
mod float_division;
mod floats;
mod integer_division;
mod lane_ids;
mod phis;
mod pointers;

use std::rc::Rc;

use amdgpu_facts::intrinsic::{MBCNT_HI, MBCNT_LO};
use ir::FloatKind;
use ir_analysis::Uniformity;
use ir_analysis::values::{Denormals, Scope};
use ir_passes::edit::dead::erase_if_dead;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-codegenprepare",
    title: "AMDGPU IR optimizations",
    sentence: "Expands divisions and square roots, narrows arithmetic, and splits wide phis.",
    optional: true,
    keeps_all: true,
    flags: &[
        arithmetic::MUL_24.spec,
        float_division::DISABLED.spec,
        integer_division::DISABLED.spec,
        integer_division::EXPANDS_64_BITS.spec,
        phis::SPLITS.spec,
        phis::ALWAYS_SPLITS.spec,
        phis::MAX_WHOLE_BITS.spec,
        pointers::WIDENS_LOADS.spec,
    ],
    run: Run::Function(run),
    ..Pass::BASE
};

struct Preparer<'a> {
    cx: &'a Context,
    gcn: Rc<Gcn>,
    scope: Scope<'a>,
    /// As it was at the start. What the pass makes counts as uniform.
    uniformity: Uniformity,
    flushes_floats: bool,
    /// Whether each phi of the webs seen so far is worth splitting.
    split_verdicts: FxHashMap<ValueId, bool>,
    /// They stay until the end, so that their operands keep their uses.
    replaced: Vec<ValueId>,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    if cx.get(integer_division::EXPANDS_64_BITS) {
        // The new loops void what earlier passes have kept.
        cx.finish_pass(false);
    }
    let dominators = Dominators::new(&ir.cfg(function));
    let mut preparer = Preparer {
        cx,
        gcn: Gcn::of(cx),
        scope: Scope::new(cx).assuming().dominated(&dominators),
        uniformity: Uniformity::new(ir, function, cx),
        flushes_floats: Denormals::of(ir.func(function), FloatKind::Float) == Denormals::FLUSHED,
        split_verdicts: FxHashMap::default(),
        replaced: Vec::new(),
    };
    super::visit_backwards(ir, function, |ir, inst| if ir.is_dead(inst) { Ok(()) } else { preparer.visit(ir, inst) })?;
    for inst in preparer.replaced.into_iter().rev() {
        erase_if_dead(ir, inst);
    }
    Ok(())
}

impl Preparer<'_> {
    fn visit(&mut self, ir: &mut Module, inst: ValueId) -> Result<()> {
        let op = ir[inst].op;
        let named = match (op, ir.intrinsic(inst)) {
            (Op::FDiv, _) => self.divide_floats(ir, inst),
            (Op::Select, _) => self.guarded_fraction(ir, inst),
            (_, Some(intrinsic::MINNUM | intrinsic::MINIMUM | intrinsic::MINIMUMNUM)) => self.fraction(ir, inst),
            (_, Some(intrinsic::SQRT)) => self.square_root(ir, inst),
            (_, Some(MBCNT_LO | MBCNT_HI)) => {
                self.replace_lane_id(ir, inst);
                None
            }
            _ if op.is_binary() => self.fold_into_select(ir, inst).or_else(|| self.multiply_in_24_bits(ir, inst)),
            _ => None,
        };
        let new = match op {
            _ if named.is_some() => named,
            Op::Add | Op::Mul => self.narrow(ir, inst)?,
            Op::Load => self.widen_load(ir, inst),
            Op::Phi => self.split_phi(ir, inst),
            Op::AddrSpaceCast => self.cast_without_null_check(ir, inst),
            _ if op.is_division() => self.divide_integers(ir, inst),
            _ => None,
        };
        if let Some(new) = new {
            if named.is_some() && !ir.is_constant(new) {
                ir.take_name(new, inst);
            }
            ir.replace_uses(inst, new);
            self.replaced.push(inst);
        }
        Ok(())
    }

    /// The scope of the questions about integers, for which llc gives no dominators.
    fn integer_scope(&self) -> Scope<'_> {
        Scope { dominators: None, ..self.scope }
    }
}

/// The lanes of a vector, or a scalar alone.
fn unpack(b: &mut Builder<'_>, value: ValueId) -> Vec<ValueId> {
    match b.lanes(b.value_type(value)) {
        Some(count) => (0..count).map(|index| b.extract_element(value, index)).collect(),
        None => vec![value],
    }
}

fn pack(b: &mut Builder<'_>, ty: TypeId, lanes: Vec<ValueId>) -> ValueId {
    if !b.is_vector(ty) {
        return lanes[0];
    }
    let empty = b.poison(ty);
    lanes.into_iter().enumerate().fold(empty, |vector, (index, lane)| b.insert_element(vector, lane, index))
}

/// Calls an intrinsic whose result has the type of its first argument.
fn apply(b: &mut Builder<'_>, id: Intrinsic, args: &[ValueId]) -> ValueId {
    let ty = b.value_type(args[0]);
    b.call_intrinsic_for(ty, id, args)
}
