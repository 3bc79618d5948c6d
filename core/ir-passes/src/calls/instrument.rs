//! A function can ask, by an attribute, for a call of a profiler's hook as it starts and as it returns.
//!
//! ```text
//! define void @f() "instrument-function-entry-inlined"="mcount" {   =>   define void @f() {
//!                                                                          call void @mcount()
//! ```

use ir::{Linkage, Location, Metadata, TailKind};

use crate::edit::globals::function_named;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "post-inline-ee-instrument",
    title: "Instrument function entry/exit with calls to e.g. mcount() (post inlining)",
    sentence: "Adds the calls of a profiler that a function's attributes ask for.",
    keeps_shape: true,
    run: Run::Function(run),
    ..Pass::BASE
};

const PLAIN_HOOKS: [&str; 8] = [
    "mcount",
    ".mcount",
    "_mcount",
    "__mcount",
    "\u{1}mcount",
    "\u{1}_mcount",
    "llvm.arm.gnu.eabi.mcount",
    "__cyg_profile_func_enter_bare",
];
/// These are told the function, and where it was called from.
const INFORMED_HOOKS: [&str; 2] = ["__cyg_profile_func_enter", "__cyg_profile_func_exit"];

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    if ir.func(function).has_attr("naked") || ir[function].linkage == Linkage::AvailableExternally {
        return Ok(());
    }
    if let Some(hook) = take_hook(ir, function, "instrument-function-entry-inlined") {
        let line = ir.subprogram_of(function).and_then(|scope| ir.di(scope)).map_or(0, |it| it.uint("scopeLine"));
        let loc = line_of(ir, function, line as u32);
        let call = call_hook(Builder::new(ir, ir.pos_at_start(ir.entry(function))), function, &hook, loc)?;
        cx.did(call, || "tells the profiler that the function starts");
    }
    if let Some(hook) = take_hook(ir, function, "instrument-function-exit-inlined") {
        for ret in ir.body(function).filter(|&inst| ir[inst].op == Op::Ret).collect::<Vec<_>>() {
            let must_be_last =
                |&inst: &ValueId| ir[inst].as_call().is_some_and(|it| it.tail == Some(TailKind::MustTail));
            let exit = ir.insts_backwards(ir[ret].parent).take(3).find(must_be_last).unwrap_or(ret);
            let loc = ir[exit].loc().or_else(|| line_of(ir, function, 0));
            let call = call_hook(Builder::before(ir, exit), function, &hook, loc)?;
            cx.did(call, || "tells the profiler that the function returns");
        }
    }
    Ok(())
}

fn take_hook(ir: &mut Module, function: GlobalId, attribute: &str) -> Option<String> {
    let hook = ir.func(function).attr(attribute).filter(|name| !name.is_empty())?.to_owned();
    ir.func_mut(function).attrs.remove(attribute);
    Some(hook)
}

fn line_of(ir: &mut Module, function: GlobalId, line: u32) -> Option<MdId> {
    let scope = ir.subprogram_of(function)?;
    Some(ir.intern_md(Metadata::Location(Location::new(line, 0, scope, None))))
}

fn call_hook(mut b: Builder, function: GlobalId, hook: &str, loc: Option<MdId>) -> Result<ValueId> {
    let is_informed = INFORMED_HOOKS.contains(&hook);
    if !is_informed && !PLAIN_HOOKS.contains(&hook) {
        return Err(Error::fatal(format!("Unknown instrumentation function: '{hook}'")).at(b.ir[function].span));
    }
    b.loc = loc;
    let signature = b.function_type(TypeId::VOID, if is_informed { &[TypeId::PTR; 2] } else { &[] });
    let callee = function_named(b.ir, hook, signature);
    let mut args = Vec::new();
    if is_informed {
        let own_frame = b.i32(0);
        args = vec![b.ir[function].value, b.call_intrinsic_for(TypeId::PTR, intrinsic::RETURNADDRESS, &[own_frame])];
    }
    Ok(b.call_value(signature, b.ir[callee].value, &args, &[]))
}
