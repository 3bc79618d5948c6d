//! Undefined values: which operations make them, pass them on, or cannot stand them.

use easy_ext::ext;
use ir::{Constant, Flags, GlobalKind, Intrinsic, Module, Op, ValueId, intrinsic};

use super::{Query, Shapes, checked_operation, extremum_order, saturating_operation};
use crate::Effects;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Taint: u8 {
        const UNDEF = 1;
        const POISON = 2;
    }
}

/// How many instructions after a value are searched for one that cannot stand it.
const MAX_SCANNED: usize = 31;
const MAX_IMPLICATION_DEPTH: u32 = 2;
/// Each of these promises a defined value.
const DEFINING_ATTRS: [&str; 3] = ["noundef", "dereferenceable", "dereferenceable_or_null"];

#[ext(Poison)]
pub impl Module {
    /// Whether an operation has flags, metadata or result attributes whose breach is poison.
    fn has_poisoning_promises(&self, value: ValueId) -> bool {
        let own_attrs = self.instruction(value).and_then(|inst| inst.as_call()).map(|call| &call.result_attrs);
        self.flags(value).intersects(Flags::POISONING)
            || ["range", "nonnull", "align"].iter().any(|kind| self.value_attachment(value, kind).is_some())
            || own_attrs.is_some_and(|attrs| ["range", "nonnull", "align", "nofpclass"].iter().any(|it| attrs.has(it)))
    }

    /// Whether an operation can give such a value from sound operands.
    fn can_create(&self, value: ValueId, taint: Taint, counts_promises: bool) -> bool {
        use intrinsic::{ABS, CTLZ, CTTZ, SSHL_SAT, USHL_SAT};
        let Some(operation) = self.operation(value) else { return false };
        let (operands, asks_poison) = (operation.operands, taint.contains(Taint::POISON));
        let may_reach = |index: ValueId, limit: u32| {
            let is_below = |&lane: &ValueId| self.splat_int(lane).is_some_and(|it| it.limited(limit) < limit);
            asks_poison && !self.listed_lanes(&index).iter().all(is_below)
        };
        match operation.op {
            _ if counts_promises && asks_poison && self.has_poisoning_promises(value) => true,
            Op::Shl | Op::LShr | Op::AShr => may_reach(operands[1], self.width(value)),
            Op::FpToSi | Op::FpToUi | Op::AddrSpaceCast => true,
            Op::Call | Op::Invoke | Op::CallBr => match self.intrinsic(value) {
                Some(CTLZ | CTTZ | ABS) if self.is_zero(operands[1]) => false,
                Some(SSHL_SAT | USHL_SAT) if !may_reach(operands[1], self.width(value)) => false,
                _ => !self.result_has(value, "noundef") && !self.call_has(value, "nocreateundeforpoison"),
            },
            Op::InsertElement | Op::ExtractElement => {
                may_reach(operands[operands.len() - 1], self.lanes(self.value_type(operands[0])).unwrap_or(0))
            }
            Op::ShuffleVector => asks_poison && self[value].mask().contains(&None),
            Op::FNeg | Op::Phi | Op::Select | Op::ExtractValue | Op::InsertValue | Op::Freeze | Op::GetElementPtr => {
                false
            }
            op => !op.is_cast() && !op.is_binary() && !op.is_comparison(),
        }
    }

    fn can_create_poison(&self, value: ValueId) -> bool {
        self.can_create(value, Taint::POISON, true)
    }

    /// Whether an operation is poison whenever this operand is.
    fn passes_poison(&self, user: ValueId, index: usize) -> bool {
        match self.op(user) {
            Some(Op::Select) => index == 0,
            Some(Op::Call) => self.intrinsic(user).is_some_and(|id| self.intrinsic_passes_poison(id)),
            Some(op) => {
                op.is_binary() || op.is_cast() || op.is_comparison() || matches!(op, Op::FNeg | Op::GetElementPtr)
            }
            None => false,
        }
    }

    fn intrinsic_passes_poison(&self, id: Intrinsic) -> bool {
        use intrinsic::*;
        #[rustfmt::skip]
        const OTHERS: &[Intrinsic] = &[
            ABS, ACOS, ASIN, ATAN, ATAN2, BITREVERSE, BSWAP, CANONICALIZE, CEIL, COS, COSH, CTLZ, CTPOP, CTTZ, EXP, EXP10,
            EXP2, FLOOR, FSHL, FSHR, IS_FPCLASS, LLRINT, LOG, LOG10, LOG2, LRINT, MODF, NEARBYINT, POW, POWI, PTRMASK, RINT,
            ROUND, ROUNDEVEN, SCMP, SIN, SINCOS, SINCOSPI, SINH, SMUL_FIX, SMUL_FIX_SAT, SQRT, SSHL_SAT, TAN, TANH, TRUNC,
            UCMP, UMUL_FIX, UMUL_FIX_SAT, USHL_SAT,
        ];
        checked_operation(id).or(saturating_operation(id)).is_some()
            || extremum_order(id).is_some()
            || OTHERS.contains(&id)
    }

    /// Whether the behaviour of `inst` is undefined if the operands that are `tainted` are so.
    fn cannot_stand(&self, inst: ValueId, taint: Taint, tainted: impl Fn(ValueId) -> bool) -> bool {
        let data = &self[inst];
        let is_needed = |index: usize| match data.op {
            Op::Br | Op::Switch => index == 0,
            Op::Ret => self.owner(inst).is_some_and(|function| self.func(function).result_attrs.has("noundef")),
            Op::Call | Op::Invoke if index + 1 == data.operands.len() => !self.is_constant(data.operands[index]),
            Op::Call | Op::Invoke => DEFINING_ATTRS.iter().any(|attr| self.arg_has(inst, index, attr)),
            op if op.is_division() => taint == Taint::POISON && index == 1,
            _ => data.address_index() == Some(index),
        };
        data.operands.iter().enumerate().any(|(index, &operand)| tainted(operand) && is_needed(index))
    }

    /// Whether an instruction that is sure to run soon after `value` cannot stand it if it is so tainted.
    fn is_undefined_if(&self, value: ValueId, taint: Taint) -> bool {
        let Some(function) = self.owner(value).filter(|&it| !self[it].is_declaration()) else { return false };
        let mut next = if self.is_argument(value) { self[self.entry(function)].first } else { self.next(value) };
        let mut blocks = vec![self.block_of(value).unwrap_or(self.entry(function))];
        let mut tainted = vec![value];
        for _ in 0..MAX_SCANNED {
            let Some(inst) = next else { break };
            if self.cannot_stand(inst, taint, |it| tainted.contains(&it)) {
                return true;
            }
            if !self.always_goes_on(inst) {
                break;
            }
            next = self.next(inst);
            if taint == Taint::POISON {
                let is_tainted = |index: usize| tainted.contains(&self[inst].operands[index]);
                if (0..self[inst].operands.len()).any(|index| is_tainted(index) && self.passes_poison(inst, index))
                    || (self[inst].op == Op::Select && is_tainted(1) && is_tainted(2))
                {
                    tainted.push(inst);
                }
                if let (None, Some(succ)) = (next, self.single_succ(self[inst].parent))
                    && !blocks.contains(&succ)
                {
                    blocks.push(succ);
                    next = self.first_non_phi(succ);
                }
            }
        }
        false
    }

    fn is_undefined_if_poison(&self, value: ValueId) -> bool {
        self.is_undefined_if(value, Taint::POISON)
    }

    /// Whether `then` is poison whenever `given` is.
    fn implies_poison(&self, given: ValueId, then: ValueId) -> bool {
        implies(self, given, then, 0)
    }
}

fn implies(ir: &Module, given: ValueId, then: ValueId, depth: u32) -> bool {
    let only_inherits = || ir.instruction(given).is_some() && !ir.can_create_poison(given);
    Query::new(ir).is_never_poison(given)
        || flows_into(ir, given, then, 0)
        || (depth < MAX_IMPLICATION_DEPTH
            && only_inherits()
            && ir[given].operands.iter().all(|&it| implies(ir, it, then, depth + 1)))
}

fn flows_into(ir: &Module, source: ValueId, value: ValueId, depth: u32) -> bool {
    if source == value || depth == MAX_IMPLICATION_DEPTH || ir.instruction(value).is_none() {
        return source == value;
    }
    if let Some([call]) = ir.as_op(value, Op::ExtractValue)
        && ir.intrinsic(call).and_then(checked_operation).is_some()
    {
        return ir.as_op(source, Op::ExtractValue) == Some([call]) || ir[call].args().contains(&source);
    }
    ir[value]
        .operands
        .iter()
        .enumerate()
        .any(|(index, &it)| ir.passes_poison(value, index) && flows_into(ir, source, it, depth + 1))
}

impl Query<'_> {
    pub fn is_never_poison(self, value: ValueId) -> bool {
        self.is_free_of(value, Taint::POISON)
    }

    pub fn is_never_undef(self, value: ValueId) -> bool {
        self.is_free_of(value, Taint::UNDEF)
    }

    /// Neither `undef` nor `poison`.
    pub fn is_well_defined(self, value: ValueId) -> bool {
        self.is_free_of(value, Taint::all())
    }

    fn is_free_of(self, value: ValueId, taint: Taint) -> bool {
        let (ir, next) = (self.ir, self.deeper());
        if self.is_exhausted() || ir.as_metadata(value).is_some() {
            return false;
        }
        match ir.as_constant(value) {
            Some(Constant::Poison) => return !taint.contains(Taint::POISON),
            Some(Constant::Undef) => return !taint.contains(Taint::UNDEF),
            Some(Constant::Int(_) | Constant::Float(_) | Constant::Null) => return true,
            Some(Constant::Expr { .. }) | None => {}
            Some(lanes) => {
                let is_sound = |&lane: &ValueId| !ir.is_constant_expr(lane) && self.is_free_of(lane, taint);
                return ir.is_vector(ir.value_type(value)) && lanes.operands().iter().all(is_sound);
            }
        }
        let is_promised = |name: &&str| {
            ir.as_param(value).is_some_and(|param| param.attrs.has(name))
                || ir.result_has(value, name)
                || (ir.op(value) == Some(Op::Load) && ir.value_attachment(value, name).is_some())
        };
        let has_sound_inputs = || match (ir.op(value), ir.broadcast_of(value)) {
            (None, _) => false,
            _ if ir.can_create(value, taint, true) => false,
            (Some(Op::Phi), _) => {
                ir[value].incoming().all(|(it, from)| it == value || next.at_end_of(from).is_free_of(it, taint))
            }
            (_, Some(scalar)) => next.is_free_of(scalar, taint),
            _ => ir.operands(value).iter().all(|&it| next.is_free_of(it, taint)),
        };
        ir.op(value) == Some(Op::Freeze)
            || DEFINING_ATTRS.iter().any(is_promised)
            || self.is_object(value)
            || has_sound_inputs()
            || ir.is_undefined_if(value, taint)
            || self.was_branched_on(value, taint)
    }

    fn is_object(self, value: ValueId) -> bool {
        let (ir, object) = (self.ir, self.ir.without_pointer_casts(value));
        let is_global = ir
            .as_global(object)
            .is_some_and(|it| matches!(ir[it].kind, GlobalKind::Variable(_) | GlobalKind::Function(_)));
        ir.value_type(object) == ir.value_type(value)
            && (is_global || ir.op(object) == Some(Op::Alloca) || ir.is_zero(object))
    }

    fn was_branched_on(self, value: ValueId, taint: Taint) -> bool {
        let (ir, Some(place), Some(tree)) = (self.ir, self.scope.place, self.scope.dominators) else { return false };
        let is_above = |user: ValueId| {
            matches!(ir.op(user), Some(Op::Br | Op::Switch))
                && ir.block_of(user).is_some_and(|block| tree.strictly_dominates(block, ir[place].parent))
        };
        let decides = |at: ir::Use| {
            is_above(at.user)
                || (taint == Taint::POISON && ir.passes_poison(at.user, at.index) && ir.users(at.user).any(is_above))
        };
        !ir.is_constant(value)
            && tree.is_reachable(ir[place].parent)
            && (ir.uses(value).any(decides) || !self.assumed_bundles(value, "noundef").is_empty())
    }

    /// Whether an instruction can run where it did not before. `is_readable` answers for a plain load.
    pub(crate) fn can_speculate(self, inst: ValueId, is_readable: impl FnOnce() -> bool) -> bool {
        let (ir, data) = (self.ir, &self.ir[inst]);
        match data.op {
            op if op.is_division() => ir.splat_int(data.operands[1]).is_some_and(|divisor| {
                let may_overflow = || ir.splat_int(data.operands[0]).is_none_or(|it| it.is_min_signed());
                let overflows = matches!(op, Op::SDiv | Op::SRem) && divisor.is_all_ones() && may_overflow();
                !divisor.is_zero() && !overflows
            }),
            Op::Load => {
                let sanitizers = ["sanitize_thread", "sanitize_address", "sanitize_hwaddress"];
                let is_watched =
                    ir.owner(inst).is_some_and(|it| sanitizers.iter().any(|attr| ir.func(it).has_attr(attr)));
                data.is_unordered() && !is_watched && is_readable()
            }
            Op::Call => ir.callee(inst).is_some_and(|callee| ir.func(callee).has_attr("speculatable")),
            Op::VaArg | Op::Alloca | Op::Phi | Op::Store | Op::Fence | Op::AtomicRmw | Op::CmpXchg | Op::LandingPad => {
                false
            }
            op => !op.is_terminator(),
        }
    }
}
