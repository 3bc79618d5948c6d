//! Replaces each call of an `alwaysinline` function by a copy of its body, simplified for the call's arguments.
//!
//! ```text
//! define i32 @twice(i32 %x) alwaysinline { %y = add i32 %x, %x  ret i32 %y }
//! %r = call i32 @twice(i32 %a)   =>   %y.i = add i32 %a, %a
//! ```

mod attributes;
mod copy;
mod locations;
mod scopes;
mod stack;
mod weave;

use ir::{Linkage, TailKind};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "always-inline",
    is_unregistered: true,
    title: "Inliner for always_inline functions",
    sentence: "Inlines the calls that are marked alwaysinline, and removes the functions that are then unused.",
    flags: &[scopes::FROM_NOALIAS.spec, scopes::DECLARES.spec, attributes::WINDOW.spec, attributes::ASSUMES.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

/// A chain of functions that each call the next twice doubles with every link.
const MAX_COPIED: usize = 200_000;

/// A call that is being inlined.
#[derive(Clone, Copy)]
struct Site {
    call: ValueId,
    caller: GlobalId,
    callee: GlobalId,
    /// The copy stands at the end of the caller, after this many blocks, until it is woven in.
    own_blocks: usize,
}

impl Site {
    fn blocks(self, ir: &Module) -> &[BlockId] {
        &ir.blocks(self.caller)[self.own_blocks..]
    }

    fn insts(self, ir: &Module) -> Vec<ValueId> {
        self.blocks(ir).iter().flat_map(|&block| ir.insts(block)).collect()
    }

    fn start(self, ir: &Module) -> Pos {
        ir.pos_at_start(self.blocks(ir)[0])
    }

    /// The returns that are to lead back into the caller. One after a `musttail` call stays a return.
    fn returns(self, ir: &Module) -> Vec<ValueId> {
        let stays = |block| ir.insts_backwards(block).take(3).any(|inst| is_must_tail(ir, inst));
        let ends = self.blocks(ir).iter().filter(|&&block| !stays(block)).map(|&block| ir.end(block));
        ends.filter(|&end| ir[end].op == Op::Ret).collect()
    }
}

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    let (mut copied, mut unused_in_comdats) = (0, OrderedSet::default());
    for callee in ir.definitions() {
        if let Some(reason) = reason_to_keep(ir, callee) {
            for call in marked_calls(ir, callee) {
                cx.declined(call, || format!("not inlined: the callee {reason}"));
            }
            continue;
        }
        for call in marked_calls(ir, callee) {
            let caller = ir[ir[call].parent].function;
            let site = Site { call, caller, callee, own_blocks: ir.blocks(caller).len() };
            if let Some(reason) = reason_to_call(ir, site) {
                cx.declined(call, || format!("not inlined: {reason}"));
                continue;
            }
            copied += ir.body(callee).count();
            let excess = (copied > MAX_COPIED).then(|| format!("more than {MAX_COPIED} instructions"));
            if let Some(what) = excess.as_deref().or_else(|| lacked_ability(ir, site)) {
                return Err(Error::unsupported(format_args!("inlining {what}")).at(ir[call].span));
            }
            cx.did(call, || format!("replaced by the body of @{}", ir[callee].name()));
            cx.enter(ir, caller)?;
            inline(ir, site, cx);
        }
        ir.remove_dead_constant_users(ir[callee].value);
        if ir.func(callee).has_attr("alwaysinline") && can_go(ir, callee) {
            if ir[callee].comdat.is_some() {
                unused_in_comdats.insert(callee);
            } else {
                ir.erase_global(callee);
            }
        }
    }
    erase_whole_comdats(ir, &unused_in_comdats);
    Ok(())
}

fn inline(ir: &mut Module, site: Site, cx: &Context) {
    let arguments = stack::pass_arguments(ir, site, cx);
    attributes::assume_alignments(ir, site, cx);
    let copy = copy::Copy::new(ir, site, &arguments.values, cx);
    arguments.fill_slots(ir, site);
    locations::mark_as_inlined(ir, site);
    scopes::renew(ir, site);
    scopes::keep_noalias(ir, site, &copy.pairs, cx);
    attributes::hand_down(ir, site, &copy.pairs, cx);
    scopes::hand_down(ir, site);
    weave::pass_convergence_token(ir, site);
    weave::adapt_calls(ir, site);
    stack::hoist_and_delimit(ir, site, arguments.slots(), copy.grows_stack);
    weave::into_caller(ir, site, cx);
    attributes::merge_functions(ir, site);
}

fn marked_calls(ir: &Module, callee: GlobalId) -> OrderedSet<ValueId> {
    let is_marked = |&call: &ValueId| {
        let is_direct = ir.callee(call) == Some(callee) && ir[call].op != Op::CallBr;
        is_direct && ir.call_has(call, "alwaysinline") && ir[call].as_call().is_some_and(|it| !it.attrs.has("noinline"))
    };
    ir.users(ir[callee].value).filter(is_marked).collect()
}

fn is_must_tail(ir: &Module, inst: ValueId) -> bool {
    ir[inst].as_call().is_some_and(|call| call.tail == Some(TailKind::MustTail))
}

/// Why no call of a function can be inlined.
fn reason_to_keep(ir: &Module, function: GlobalId) -> Option<&'static str> {
    let names_block = |user| matches!(ir.as_constant(user), Some(Constant::BlockAddress { .. })) && ir.is_used(user);
    if ir.func(function).has_attr("presplitcoroutine") {
        return Some("is a coroutine");
    } else if ir.users(ir[function].value).any(names_block) {
        return Some("has a block whose address is taken");
    }
    let returns_twice = ir.func(function).has_attr("returns_twice");
    ir.body(function).find_map(|inst| match ir.intrinsic(inst) {
        Some(intrinsic::VA_START | intrinsic::LOCALESCAPE | intrinsic::ICALL_BRANCH_FUNNEL) => {
            Some("needs a frame of its own")
        }
        _ if ir[inst].op == Op::IndirectBr => Some("has an indirect branch"),
        _ if ir.callee(inst) == Some(function) => Some("calls itself"),
        _ if !returns_twice && ir.call_has(inst, "returns_twice") => Some("has a call that returns twice"),
        _ => None,
    })
}

/// Why this one cannot.
fn reason_to_call(ir: &Module, site: Site) -> Option<&'static str> {
    const KNOWN_BUNDLES: [&str; 5] = ["deopt", "funclet", "clang.arc.attachedcall", "kcfi", "convergencectrl"];
    let (caller, callee) = (ir.func(site.caller), ir.func(site.callee));
    let lacks_token = ir.is_convergent(site.call) && weave::convergence_token(ir, site.call).is_none();
    if ir[site.call].bundles().any(|(tag, _)| !KNOWN_BUNDLES.contains(&tag)) {
        Some("the call has an operand bundle of unknown meaning")
    } else if lacks_token && weave::convergence_entry(ir, ir.entry(site.callee)).is_some() {
        Some("the callee needs a convergence token, and the call gives none")
    } else if caller.gc.is_some() && callee.gc.is_some() && caller.gc != callee.gc {
        Some("the two functions have different garbage collectors")
    } else {
        None
    }
}

fn lacked_ability(ir: &Module, site: Site) -> Option<&'static str> {
    let callee = ir.func(site.callee);
    let has = |test: &dyn Fn(ValueId) -> bool| ir.body(site.callee).any(test);
    let is_profiled = |inst| ["memprof", "callsite"].iter().any(|kind| ir.value_attachment(inst, kind).is_some());
    let is_special = |(tag, _): (&str, _)| !matches!(tag, "kcfi" | "convergencectrl");
    if callee.personality.is_some() || ir[site.call].op == Op::Invoke {
        Some("with exception handling")
    } else if ir[site.call].bundles().any(is_special)
        || has(&|inst| ir.intrinsic(inst) == Some(intrinsic::EXPERIMENTAL_DEOPTIMIZE))
    {
        Some("with the state of a managed runtime")
    } else if ir.global_attachment(site.callee, "prof").is_some() || is_profiled(site.call) || has(&is_profiled) {
        Some("with a profile")
    } else if ir.module_flag_uint("debug-info-assignment-tracking").is_some_and(|value| value != 0) {
        Some("with assignment tracking")
    } else if ir[site.call].args().len() > callee.params.len() && has(&|inst| is_must_tail(ir, inst)) {
        Some("a musttail call that forwards variadic arguments")
    } else {
        None
    }
}

fn can_go(ir: &Module, function: GlobalId) -> bool {
    use Linkage::*;
    let is_needless_elsewhere =
        matches!(ir[function].linkage, Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally);
    is_needless_elsewhere && !ir.is_used(ir[function].value)
}

/// A comdat goes as a whole or not at all.
fn erase_whole_comdats(ir: &mut Module, unused: &OrderedSet<GlobalId>) {
    let needed = ir.globals().filter(|(id, global)| global.comdat.is_some() && !unused.contains(id));
    let needed: FxHashSet<_> = needed.map(|(_, global)| global.comdat.clone()).collect();
    for &function in unused {
        if !needed.contains(&ir[function].comdat) {
            ir.erase_global(function);
        }
    }
}
