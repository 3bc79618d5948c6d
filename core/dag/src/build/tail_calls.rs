//! Whether nothing is left to do after a call but to return what it gives.

use ir::{Attrs, Op as IrOp, TailKind, TypeId, ValueId, intrinsic};
use ir_analysis::Effects;
use ir_analysis::values::Query;

use super::Source;
use crate::prelude::*;

/// Attributes of a result that do not change how it is passed.
const PROMISES: [&str; 8] =
    ["align", "dereferenceable", "dereferenceable_or_null", "noalias", "nonnull", "noundef", "range", "nofpclass"];

const MARKERS: [Intrinsic; 5] = [
    intrinsic::LIFETIME_END,
    intrinsic::ASSUME,
    intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL,
    intrinsic::FAKE_USE,
    intrinsic::PSEUDOPROBE,
];

impl Source<'_> {
    pub fn is_marked_tail(self, call: ValueId) -> bool {
        self.ir[call].as_call().is_some_and(|it| matches!(it.tail, Some(TailKind::Tail | TailKind::MustTail)))
    }

    pub fn may_be_tail_call(self, call: ValueId) -> bool {
        self.is_marked_tail(call) && self.is_in_tail_position(call)
    }

    fn is_in_tail_position(self, call: ValueId) -> bool {
        let (ir, data) = (self.ir, &self.ir[call]);
        let (function, end) = (ir.func(self.function), ir.end(data.parent));
        let Some(detail) = data.as_call() else { return false };
        let is_forbidden =
            function.attr("disable-tail-calls") == Some("true") && detail.tail != Some(TailKind::MustTail);
        let fills_local =
            |(number, &arg): (usize, &ValueId)| ir.arg_has(call, number, "sret") && ir.instruction(arg).is_some();
        let is_harmless = |inst: ValueId| {
            ir.intrinsic(inst).is_some_and(|it| MARKERS.contains(&it))
                || !ir.has_side_effects(inst) && !ir.may_read(inst) && Query::new(ir).can_run_early(inst)
        };
        let mut between = ir.insts(data.parent).skip_while(|&it| it != call).skip(1).filter(|&it| it != end);
        if is_forbidden
            || ir[end].op != IrOp::Ret
            || data.args().iter().enumerate().any(fills_local)
            || !between.all(is_harmless)
        {
            return false;
        }
        let Some(&result) = ir[end].operands.first().filter(|&&it| !ir.is_undef(it)) else { return true };
        let returned = self.member_count(data.ty);
        let is_handed_on = |index: usize| {
            let source = self.original(result, index);
            ir.is_undef(source.0) || index < returned && source == self.original(call, index)
        };
        are_passed_alike(&function.result_attrs, &detail.result_attrs, ir.is_used(call))
            && (0..self.member_count(function.result_type)).all(is_handed_on)
    }

    /// The value and the member of it that this member is a plain copy of.
    fn original(self, mut value: ValueId, mut index: usize) -> (ValueId, usize) {
        let ir = self.ir;
        let is_legal_vector = |ty: TypeId| ir.is_vector(ty) && self.legal.is_legal(Ty::of(ir, ty));
        let are_alike = |a, b| a == b || ir.is_ptr(a) && ir.is_ptr(b) || is_legal_vector(a) && is_legal_vector(b);
        let is_address = |ty: TypeId| ir.is_int(ty) && ir.int_bits(ty) == Some(ir.layout().pointer_bits(0));
        while let Some(inst) = ir.instruction(value)
            && let Some(&first) = inst.operands.first()
        {
            value = match inst.op {
                IrOp::BitCast if are_alike(ir.value_type(first), inst.ty) => first,
                IrOp::GetElementPtr if inst.operands[1..].iter().all(|&it| ir.is_zero(it)) => first,
                IrOp::IntToPtr if is_address(ir.value_type(first)) => first,
                IrOp::PtrToInt if is_address(inst.ty) => first,
                IrOp::ExtractValue => {
                    index += self.members_before(ir.value_type(first), inst.indices());
                    first
                }
                IrOp::InsertValue => {
                    let (start, part) = (self.members_before(inst.ty, inst.indices()), inst.operands[1]);
                    match index.checked_sub(start).filter(|&it| it < self.member_count(ir.value_type(part))) {
                        Some(inner) => {
                            index = inner;
                            part
                        }
                        None => first,
                    }
                }
                IrOp::Call => match (0..inst.args().len()).find(|&it| ir.arg_has(value, it, "returned")) {
                    Some(number) if are_alike(ir.value_type(inst.operands[number]), inst.ty) => inst.operands[number],
                    _ => break,
                },
                _ => break,
            };
        }
        (value, index)
    }
}

fn are_passed_alike(own: &Attrs, callees: &Attrs, is_used: bool) -> bool {
    let is_spare = |name: &str| matches!(name, "signext" | "zeroext") && !is_used && !own.has(name);
    let [own, callees] = [own, callees].map(|it| it.as_slice().iter().filter(|it| !PROMISES.contains(&&*it.name)));
    own.eq(callees.filter(|it| !is_spare(&it.name)))
}
