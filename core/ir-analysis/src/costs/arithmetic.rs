//! The costs of arithmetic, comparisons and selects.

use ir::{Op, TypeId, ValueId};

use super::{BASIC, Cost, CostKind, Costs, EXPENSIVE};
use crate::legality::{Action, NodeOp, ValueType};

impl Costs<'_> {
    /// Of an operation that is not made yet.
    pub fn arithmetic(&self, op: Op, ty: TypeId) -> Cost {
        self.arithmetic_on(op, ValueType::of(self.ir, ty), None)
    }

    pub fn compare(&self, compared: TypeId) -> Cost {
        self.compare_on(ValueType::of(self.ir, compared))
    }

    pub fn select(&self, ty: TypeId, condition: TypeId) -> Cost {
        self.select_on(ValueType::of(self.ir, ty), self.ir.is_vector(condition))
    }

    pub(super) fn arithmetic_on(&self, op: Op, ty: ValueType, inst: Option<ValueId>) -> Cost {
        if let Some(cost) = self.target.arithmetic_cost(self, op, ty, inst) {
            return cost;
        }
        match (self.kind, NodeOp::of(op)) {
            (CostKind::Throughput, Some(node)) => self.arithmetic_throughput(op, node, ty, inst),
            _ if op.is_division() || matches!(op, Op::FDiv | Op::FRem) => EXPENSIVE,
            (CostKind::Latency, _) if ty.holds_floats() => 3,
            _ => BASIC,
        }
    }

    fn arithmetic_throughput(&self, op: Op, node: NodeOp, ty: ValueType, inst: Option<ValueId>) -> Cost {
        let (count, piece) = self.pieces(ty);
        let each = if ty.holds_floats() { 2 } else { 1 };
        let division = match op {
            Op::URem => Some((Op::UDiv, [NodeOp::Udivrem, NodeOp::Udiv])),
            Op::SRem => Some((Op::SDiv, [NodeOp::Sdivrem, NodeOp::Sdiv])),
            _ => None,
        };
        match (self.legality.outcome(node, piece), division) {
            (Action::Legal | Action::Promote, _) => count * each,
            (Action::Custom | Action::LibraryCall, _) => 2 * count * each,
            (_, Some((divide, nodes))) if nodes.iter().any(|&it| self.legality.is_native_or_custom(it, piece)) => {
                self.steps(&[divide, Op::Mul, Op::Sub], ty)
            }
            _ if ty.is_vector() => {
                let reads = inst.map_or(self.all_lanes(ty), |inst| self.unpacking(&self.ir[inst].operands));
                self.all_lanes(ty) + reads + Cost::from(ty.lane_count()) * self.arithmetic_on(op, ty.element(), inst)
            }
            _ => each,
        }
    }

    /// Of a run of operations on one type. A select chooses lane by lane.
    pub(super) fn steps(&self, ops: &[Op], ty: ValueType) -> Cost {
        let step = |&op: &Op| match op {
            Op::ICmp | Op::FCmp => self.compare_on(ty),
            Op::Select => self.select_on(ty, ty.is_vector()),
            _ => self.arithmetic_on(op, ty, None),
        };
        ops.iter().map(step).sum()
    }

    pub(super) fn select_instruction(&self, inst: ValueId) -> Cost {
        let (ir, ty) = (self.ir, self.value_type(inst));
        let Some([condition, yes, no]) = ir.as_op(inst, Op::Select) else { return BASIC };
        let is_logic = ir.value_type(condition) == ir[inst].ty;
        if is_logic && ir.is_one(yes) {
            self.arithmetic_on(Op::Or, ty, None)
        } else if is_logic && ir.is_zero(no) {
            self.arithmetic_on(Op::And, ty, None)
        } else {
            self.select(ir[inst].ty, ir.value_type(condition))
        }
    }

    pub(super) fn compare_on(&self, ty: ValueType) -> Cost {
        self.choice(NodeOp::Setcc, NodeOp::Setcc, ty)
    }

    fn select_on(&self, ty: ValueType, is_by_lane: bool) -> Cost {
        self.choice(if is_by_lane { NodeOp::Vselect } else { NodeOp::Select }, NodeOp::Select, ty)
    }

    fn choice(&self, whole: NodeOp, by_lane: NodeOp, ty: ValueType) -> Cost {
        let (count, piece) = self.pieces(ty);
        if piece.is_vector() >= ty.is_vector() && !self.legality.is_expanded(whole, piece) {
            count
        } else if ty.is_vector() {
            self.all_lanes(ty) + Cost::from(ty.lane_count()) * self.choice(by_lane, by_lane, ty.element())
        } else {
            BASIC
        }
    }
}
