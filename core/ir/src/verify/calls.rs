//! The rules of calls, whatever they call.

use support::{Error, Result};

use super::attrs::{self, Signature};
use super::{Verifier, inline_asm, intrinsics, require};
use crate::{Attrs, Call, CallingConv, Function, Module, Op, TailKind, Type, ValueId, intrinsic};

/// The hardware starts these, or an intrinsic of their own does.
const UNCALLABLE: &[CallingConv] = &[
    CallingConv::AMDGPU_CS_CHAIN,
    CallingConv::AMDGPU_CS_CHAIN_PRESERVE,
    CallingConv::AMDGPU_GFX_WHOLE_WAVE,
    CallingConv::AMDGPU_CS,
    CallingConv::AMDGPU_ES,
    CallingConv::AMDGPU_GS,
    CallingConv::AMDGPU_HS,
    CallingConv::AMDGPU_LS,
    CallingConv::AMDGPU_PS,
    CallingConv::AMDGPU_VS,
    CallingConv::AMDGPU_KERNEL,
    CallingConv::SPIR_KERNEL,
];

impl Verifier<'_> {
    pub(super) fn call(&mut self, inst: ValueId) -> Result<()> {
        let (ir, data) = (self.ir, &self.ir[inst]);
        let (Some(call), Some(called)) = (data.as_call(), data.called()) else { return Ok(()) };
        let callee = ir.as_global(called).filter(|&callee| ir.function(callee).is_some());
        let is_intrinsic = callee.is_some_and(|callee| ir[callee].is_intrinsic());
        if let Some(callee) = callee.filter(|&callee| is_intrinsic && ir[callee].value_type != call.signature) {
            let help = format!("it is declared as {}", ir.list_types(&[ir[callee].value_type]));
            return Err(Error::input("Intrinsic called with incompatible signature").with_help(help));
        }
        require(!UNCALLABLE.contains(&call.calling_conv), "calling convention does not permit calls")?;
        check_attrs(ir, inst, call, callee.map(|callee| ir.func(callee)), is_intrinsic)?;
        check_bundles(ir, inst)?;
        for &arg in data.args() {
            let is_special = matches!(ir.ty(ir.value_type(arg)), Type::Metadata | Type::Token);
            require(is_intrinsic || !is_special, "only an intrinsic takes metadata or a token")?;
            if let Some(md) = ir.as_metadata(arg) {
                self.metadata_argument(inst, md)?;
            }
        }
        require(ir.callee(inst).is_some() || *ir.ty(data.ty) != Type::Token, "an indirect call cannot return a token")?;
        if let (Some(id), Some(callee)) = (ir.intrinsic(inst), callee) {
            if self.intrinsics.insert(callee) {
                intrinsics::check_declaration(ir, callee, id)?;
            }
            intrinsics::check_call(ir, inst, id)?;
        }
        let can_be_invoked = matches!(ir.intrinsic(inst), Some(intrinsic::DONOTHING | intrinsic::FAKE_USE));
        require(data.op != Op::Invoke || !is_intrinsic || can_be_invoked, "this intrinsic cannot be invoked")?;
        match ir.as_inline_asm(called) {
            Some(asm) => inline_asm::check_call(ir, inst, asm)?,
            None => require(data.op != Op::CallBr || is_intrinsic, "callbr takes inline asm or an intrinsic")?,
        }
        if call.tail == Some(TailKind::MustTail) { check_forced_tail_call(ir, inst, call) } else { Ok(()) }
    }
}

fn check_attrs(ir: &Module, inst: ValueId, call: &Call, callee: Option<&Function>, is_intrinsic: bool) -> Result<()> {
    let data = &ir[inst];
    let params = data.args().iter().map(|&arg| ir.value_type(arg)).zip(&call.arg_attrs).collect();
    attrs::check(ir, &Signature { attrs: &call.attrs, result: (data.ty, &call.result_attrs), params })?;
    let is_speculatable = callee.is_some_and(|callee| callee.has_attr("speculatable"));
    require(is_speculatable || !call.attrs.has("speculatable"), "a call is speculatable only if its callee is")?;
    let is_asm = data.called().is_some_and(|called| ir.as_inline_asm(called).is_some());
    for (index, (&arg, own)) in data.args().iter().zip(&call.arg_attrs).enumerate() {
        let declared = callee.and_then(|callee| callee.params.get(index));
        let takes_immediate = declared.is_some_and(|param| param.attrs.has("immarg"));
        require(takes_immediate || !own.has("immarg"), "immarg may not apply only to call sites")?;
        require(is_intrinsic || is_asm || !own.has("elementtype"), "'elementtype' is for intrinsics and inline asm")?;
        if takes_immediate {
            check_immediate(ir, inst, index, arg)?;
        }
    }
    Ok(())
}

fn check_immediate(ir: &Module, call: ValueId, index: usize, arg: ValueId) -> Result<()> {
    if ir.as_int(arg).is_none() && ir.as_float(arg).is_none() {
        let help = format!("argument {} must be a number", index + 1);
        return Err(Error::input("immarg operand has non-immediate parameter").with_help(help));
    }
    if let (Some(value), Some(range)) = (ir.as_signed(arg), ir.arg_attrs(call, index).find_map(Attrs::range)) {
        let (lower, upper) = (range.lower, range.upper);
        let is_within = if lower <= upper { (lower..upper).contains(&value) } else { !(upper..lower).contains(&value) };
        if !is_within {
            return Err(Error::input(format!("immarg value {value} out of range [{lower}, {upper})")));
        }
    }
    Ok(())
}

fn check_bundles(ir: &Module, call: ValueId) -> Result<()> {
    if ir[call].bundles().next().is_none() {
        return Ok(());
    }
    for tag in ["deopt", "gc-transition", "gc-live", "cfguardtarget", "ptrauth", "kcfi", "convergencectrl"] {
        if ir[call].bundles().filter(|bundle| bundle.0 == tag).count() > 1 {
            return Err(Error::input(format!("The '{tag}' bundle can occur at most once on a call")));
        }
    }
    Ok(())
}

/// The attributes that decide how an argument is passed.
fn passing_attrs(attrs: &Attrs) -> Attrs {
    let is_in_memory = attrs.has("byval") || attrs.has("byref");
    let mut kept = attrs.clone();
    kept.retain(|attr| match &*attr.name {
        "align" => is_in_memory,
        "sret" | "byval" | "byref" | "inalloca" | "preallocated" | "inreg" | "alignstack" => true,
        name => matches!(name, "swiftself" | "swiftasync" | "swifterror"),
    });
    kept
}

/// A `musttail` call takes the place of its caller, and so must be like it.
fn check_forced_tail_call(ir: &Module, inst: ValueId, call: &Call) -> Result<()> {
    let caller = ir.func(ir[ir[inst].parent].function);
    let Type::Function { result, params, variadic } = ir.ty(call.signature) else { return Ok(()) };
    let same =
        |holds: bool, what: &str| require(holds, &format!("cannot guarantee tail call due to mismatched {what}"));
    let is_asm = ir[inst].called().is_some_and(|called| ir.as_inline_asm(called).is_some());
    require(!is_asm, "cannot use musttail call with inline asm")?;
    same(caller.is_variadic == *variadic, "varargs")?;
    same(caller.result_type == *result, "return types")?;
    same(caller.calling_conv == call.calling_conv, "calling conv")?;

    let last = ir.next(inst).filter(|&next| ir.as_op(next, Op::BitCast) == Some([inst])).unwrap_or(inst);
    let returns = ir.next(last).is_some_and(|end| {
        ir[end].op == Op::Ret && ir[end].operands.iter().all(|&value| value == last || ir.is_undef(value))
    });
    require(returns, "a musttail call must be followed by a ret of its result")?;

    if matches!(call.calling_conv, CallingConv::TAIL | CallingConv::SWIFT_TAIL) {
        let mut all = caller.params.iter().map(|param| &param.attrs).chain(&call.arg_attrs);
        let is_barred =
            |attrs: &Attrs| ["inalloca", "inreg", "swifterror", "preallocated", "byref"].iter().any(|it| attrs.has(it));
        return require(!variadic && !all.any(is_barred), "this convention's tail calls take only plain arguments");
    }
    if ir.intrinsic(inst).is_none() {
        same(caller.params.len() == params.len(), "parameter counts")?;
        same(caller.params.iter().map(|param| &param.ty).eq(params), "parameter types")?;
    }
    let mut pairs = caller.params.iter().zip(&call.arg_attrs);
    same(
        pairs.all(|(param, arg)| passing_attrs(&param.attrs) == passing_attrs(arg)),
        "ABI impacting function attributes",
    )
}
