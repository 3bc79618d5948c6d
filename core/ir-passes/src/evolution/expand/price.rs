//! What writing an expression out would cost.

use ir_analysis::costs::{Cost, CostKind, Costs};
use ir_analysis::values::Shapes;

use super::Expansions;
use crate::evolution::{Evolution, Expr, Kind};
use crate::prelude::*;

impl Expansions {
    /// Whether the parts that neither `place` nor an exit test of the loop has already cost more than `budget`.
    pub fn exceeds(
        &self,
        se: &mut Evolution,
        cx: &Context,
        root: Expr,
        (id, place): (Loop, ValueId),
        budget: Cost,
    ) -> bool {
        let (mut spent, mut seen, mut pending) = (0, FxHashSet::default(), vec![root]);
        while let Some(expr) = pending.pop() {
            if spent > budget {
                return true;
            }
            if se[expr].operands.is_empty() || !seen.insert(expr) || self.is_at_hand(se, expr, id, place) {
                continue;
            }
            // A quotient is mostly a count of repeats, and the program has that of rounds.
            let rounds = (se[expr].kind == Kind::Quotient).then(|| se.plus_number(expr, 1));
            if !rounds.is_some_and(|rounds| self.is_at_hand(se, rounds, id, place)) {
                spent += price(se, cx, expr);
                pending.extend(se.operands(expr));
            }
        }
        false
    }

    fn is_at_hand(&self, se: &mut Evolution, expr: Expr, id: Loop, place: ValueId) -> bool {
        let tests = se
            .shape
            .loops
            .exiting_blocks(se.ir, id)
            .filter_map(|block| se.ir.int_comparison(se.ir[se.ir.end(block)].as_fork()?.0));
        let sides = tests
            .map(|test| [test.left, test.right])
            .filter(|sides| sides.iter().all(|&side| se.ir.block_of(side).is_some()));
        sides
            .flatten()
            .collect::<Vec<_>>()
            .into_iter()
            .any(|side| se.of(side) == expr && se.value_dominates(side, place))
            || self.existing(se, expr, place).is_some()
    }
}

/// Of the outermost operation alone.
fn price(se: &Evolution, cx: &Context, expr: Expr) -> Cost {
    let kind = if se.ir.func(se.function).has_attr("minsize") { CostKind::Size } else { CostKind::Throughput };
    let (costs, node) = (Costs::new(se.ir, se.function, cx, kind), &se[expr]);
    let (ty, joins) = (node.ty, node.operands.len() as Cost - 1);
    let cast = |op| costs.cast(op, se[node.operands[0]].ty, ty);
    let (compare, select) = (|| costs.compare(ty), || costs.select(ty, TypeId::I1));
    match node.kind {
        Kind::Trunc => cast(Op::Trunc),
        Kind::ZExt => cast(Op::ZExt),
        Kind::SExt => cast(Op::SExt),
        Kind::PtrToInt => cast(Op::PtrToInt),
        Kind::Quotient if se.as_int(node.operands[1]).is_some_and(Int::is_power_of_two) => {
            costs.arithmetic(Op::LShr, ty)
        }
        Kind::Quotient => costs.arithmetic(Op::UDiv, ty),
        Kind::Sum => joins * costs.arithmetic(Op::Add, ty),
        Kind::Product => joins * costs.arithmetic(Op::Mul, ty),
        Kind::Recurrence(_) => joins * (costs.phi() + costs.arithmetic(Op::Add, ty)),
        Kind::LazyUMin => joins * (2 * compare() + select()) + (joins - 1) * costs.arithmetic(Op::Or, ty) + select(),
        _ => joins * (compare() + select()),
    }
}
