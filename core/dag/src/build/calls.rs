//! Calls of functions, and what their attributes say of the result.

use ir::{CallingConv, TypeId, ValueId};

use super::operands::member;
use super::{Argument, Builder, Call, Forwarding, Passing};
use crate::prelude::*;

impl Builder<'_> {
    pub(super) fn call(&self, inst: ValueId) -> Result<Option<Value>> {
        let (ir, data) = (self.ir, &self.ir[inst]);
        let (Some(callee), Some(detail)) = (data.called(), data.as_call()) else { return Ok(None) };
        if let Some(asm) = ir.as_inline_asm(callee) {
            return self.inline_asm(inst, asm);
        }
        if let Some(intrinsic) = ir.intrinsic(inst) {
            return self.intrinsic(inst, intrinsic);
        }
        if let Some((name, _)) = data.bundles().find(|it| it.0 != "convergencectrl") {
            return Err(Error::unsupported(format_args!("a call with the operand bundle \"{name}\"")));
        }
        check_callee(&self.d.func(), callee)?;
        if let Some(value) = self.library_function(inst) {
            return Ok(Some(value));
        }
        let callee = self.value(callee);
        let arguments = self.arguments(inst, 0..data.args().len());
        let token = self.token(inst);
        let mut call = self.new_call(inst, detail.calling_conv, callee, arguments, token);
        call.is_variadic = matches!(ir.ty(detail.signature), ir::Type::Function { variadic: true, .. });
        let Some(result) = self.make_call(call, Passing::of(ir, ir.result_attrs(inst)))? else { return Ok(None) };

        let result = self.assert_range(inst, result);
        let excluded = ir.result_attrs(inst).map(|it| it.no_fp_class()).collect::<ir::FpClass>();
        Ok(Some(match self.d.op(result) {
            Op::MergeValues if !excluded.is_empty() => {
                let members = self.d.args(result).into_iter().map(|it| self.assert_classes(it, excluded));
                self.at().merge(members.collect::<Values>())
            }
            _ => self.assert_classes(result, excluded),
        }))
    }

    pub(super) fn forwarded_call(&self, inst: ValueId, forwarding: Forwarding) -> Result<Option<Value>> {
        let callee = self.ir[inst].operands[0];
        if forwarding.never_returns {
            self.value(callee);
        }
        let arguments = self.arguments(inst, forwarding.arguments.into_iter());
        let token = if forwarding.never_returns { None } else { self.token(inst) };
        self.chain();
        let mut call = self.new_call(inst, forwarding.convention, self.value(callee), arguments, token);
        call.is_tail |= forwarding.never_returns;
        self.make_call(call, Passing::PLAIN)
    }

    pub(super) fn token(&self, call: ValueId) -> Option<Value> {
        let (_, operands) = self.ir[call].bundles().find(|it| it.0 == "convergencectrl")?;
        Some(self.value(*operands.first()?))
    }

    fn arguments(&self, call: ValueId, numbers: impl Iterator<Item = usize>) -> Vec<Argument> {
        let (ir, operands) = (self.ir, &self.ir[call].operands);
        let argument = |number: usize| Argument {
            value: self.value(operands[number]),
            ty: ir.value_type(operands[number]),
            passing: Passing::of(ir, ir.arg_attrs(call, number)),
        };
        numbers.filter(|&number| !self.is_empty(operands[number])).map(argument).collect()
    }

    fn new_call(
        &self,
        inst: ValueId,
        convention: CallingConv,
        callee: Value,
        arguments: Vec<Argument>,
        token: Option<Value>,
    ) -> Call {
        let (chain, is_tail) = (self.chain(), self.d.source().may_be_tail_call(inst));
        Call {
            inst,
            convention,
            chain,
            callee,
            arguments,
            pieces: Vec::new(),
            results: Vec::new(),
            token,
            is_variadic: false,
            is_tail,
        }
    }

    fn make_call(&self, mut call: Call, result_passing: Passing) -> Result<Option<Value>> {
        let (d, at, cc, ty) = (self.d, self.at(), call.convention, self.ir[call.inst].ty);
        let mut slot = None;
        if self.returns_in_registers(cc, ty, result_passing)? {
            call.results = self.pieces(cc, &self.member_types(ty), result_passing, None);
        } else {
            let index = d.func_mut().frame.add_object(self.ir.alloc_size(ty), self.ir.preferred_align(ty));
            let (value, passing) = (at.frame_index(self.stack_pointer_type(), index), Passing::PLAIN);
            call.pieces = self.cut_for(cc, value, d.ty(value), Passing { holds_result: true, ..passing }, None);
            call.is_tail = false;
            slot = Some(index);
        }
        for (number, argument) in call.arguments.iter().enumerate() {
            for (index, ty) in self.member_types(argument.ty).into_iter().enumerate() {
                call.pieces.extend(self.cut_for(cc, member(argument.value, index), ty, argument.passing, Some(number)));
            }
        }
        d.check()?;
        let (chain, parts) = self.hooks.call(at, &mut call)?;
        d.set_root(chain);
        if call.is_tail {
            self.has_tail_call.set(true);
            self.pending.exports.take();
            return Ok(None);
        }
        let (mut parts, types) = (&parts[..], self.member_types(ty).into_iter());
        let members = match slot {
            Some(slot) => self.load_result(slot, ty),
            None => types.map(|ty| self.join_for(cc, &mut parts, ty, result_passing, chain)).collect(),
        };
        Ok((!members.is_empty()).then(|| at.merge(members)))
    }

    fn load_result(&self, slot: mir::FrameIndex, ty: TypeId) -> Vec<Value> {
        let (d, at) = (self.d, self.at());
        let (base, align) = (at.frame_index(self.stack_pointer_type(), slot), d.func().frame[slot].align);
        let load = |(ty, offset): (Ty, u64)| {
            let address = at.flagged(Flags::NO_UNSIGNED_WRAP).offset(base, offset);
            let mem = d.describe(address, d.frame_pointee(slot).plus(offset as i64), ty, align, MemFlags::LOAD);
            at.load(ty, d.root(), address, mem)
        };
        let loads: Vec<Value> = d.members(ty).into_iter().map(load).collect();
        d.set_root(at.join(loads.iter().map(|it| it.result(1)).collect::<Vec<_>>()));
        loads
    }

    /// A range that starts at zero says that the high bits are clear.
    pub(super) fn assert_range(&self, call: ValueId, result: Value) -> Value {
        let (ir, at) = (self.ir, self.at());
        let Some(highest) = highest_result(ir, call, self.d.ty(result).scalar_bits()) else { return result };
        let mut results = self.d.results(result);
        results[0] = at.assert_extended(Extension::Zero, result, Ty::int(highest.active_bits().max(1)));
        at.merge(results)
    }
}

fn highest_result(ir: &ir::Module, call: ValueId, bits: u32) -> Option<Int> {
    use ir_analysis::values::Range;
    let range = |(lower, upper): (i128, i128)| Range::new(Int::new(bits, lower), Int::new(bits, upper));
    let stated = ir.result_attrs(call).filter_map(|it| it.range()).map(|it| range((it.lower, it.upper)));
    let range = stated
        .reduce(|a, b| a.intersect(&b))
        .or_else(|| ir.md_ranges(ir.value_attachment(call, "range")?).map(range).reduce(|a, b| a.union(&b)))?;
    (range.lower.is_zero() && !range.upper.is_zero()).then(|| &range.upper - &Int::one(bits))
}

/// A function can ask that a call of it be a warning or an error.
pub fn check_callee(func: &mir::Function, callee: ValueId) -> Result<()> {
    let ir = &*func.ir;
    let Some(global) = ir.as_global(ir.without_pointer_casts(callee)) else { return Ok(()) };
    let complaint = |attr: &str| {
        let note = ir.function(global)?.attr(attr)?;
        Some(format!(
            "call to {} marked \"{attr}\"{}{note}",
            ir[global].name(),
            if note.is_empty() { "" } else { ": " }
        ))
    };
    if let Some(warning) = complaint("dontcall-warn") {
        func.warn(format_args!("warning: {warning}"));
    }
    complaint("dontcall-error").map_or(Ok(()), |message| Err(Error::input(message)))
}
