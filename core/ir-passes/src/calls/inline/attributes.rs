//! The promises of a call are handed down to the calls in the copy, and the caller keeps only those that still hold.

use ir::{AttrValue, Attrs, IntRange};
use ir_analysis::values::{Range, Scope};

use super::Site;
use super::copy::Pairs;
use crate::prelude::*;

pub(super) const WINDOW: Flag<u32> = Flag::count(
    "max-inst-checked-for-throw-during-inlining",
    4,
    "How far before its return an inlined call may stand and still get the promises about the result.",
);
pub(super) const ASSUMES: Flag<bool> = Flag::switch(
    "preserve-alignment-assumptions-during-inlining",
    false,
    "Turns the alignments of an inlined function's parameters into assumptions.",
);

/// Promises about a pointer's value, of which the larger is the stronger.
const AMOUNTS: [&str; 3] = ["dereferenceable", "dereferenceable_or_null", "align"];

pub(super) fn assume_alignments(ir: &mut Module, site: Site, cx: &Context) {
    if !cx.get(ASSUMES) {
        return;
    }
    let dominators = Dominators::new(&ir.cfg(site.caller));
    let scope = Scope::new(cx).assuming().dominated(&dominators).at(site.call);
    for (param, pointer) in ir.func(site.callee).params.clone().into_iter().zip(ir[site.call].args().to_vec()) {
        let is_shared = !["byval", "inalloca", "preallocated"].iter().any(|name| param.attrs.has(name));
        if let Some(align) = param.attrs.int("align").filter(|_| ir.is_ptr(param.ty) && is_shared)
            && ir.is_used(param.value)
            && scope.on(ir).known_align(pointer) < align
        {
            let bits = ir.size_in_bits(param.ty) as u32;
            let bundle = ("align".into(), vec![pointer, ir.const_int(bits, align.into())]);
            let (assume, yes) = (ir.declare_intrinsic(intrinsic::ASSUME, &[]), ir.boolean(true));
            let (signature, callee) = (ir[assume].value_type, ir[assume].value);
            Builder::before(ir, site.call).call_value(signature, callee, &[yes], &[bundle]);
        }
    }
}

pub(super) fn hand_down(ir: &mut Module, site: Site, pairs: &Pairs, cx: &Context) {
    for (&old, &new) in pairs {
        if ir[old].op.is_call() && ir[new].op.is_call() {
            hand_down_result(ir, site, old, new, cx.get(WINDOW));
            for index in 0..ir[old].args().len() {
                hand_down_argument(ir, site, ir[old].operands[index], new, index);
            }
        }
    }
}

/// If the callee returns what `old` gives, and nothing between the two can stop it.
fn hand_down_result(ir: &mut Module, site: Site, old: ValueId, new: ValueId, window: u32) {
    let end = ir.end(ir[old].parent);
    let between = || ir.insts_from(old).skip(1).take_while(|&inst| inst != end).zip(0..);
    if ir.as_op(end, Op::Ret) != Some([old])
        || between().any(|(inst, count)| count >= window || !ir.always_goes_on(inst))
    {
        return;
    }
    let mut promises = Attrs::default();
    for attrs in ir.result_attrs(site.call) {
        let align = promises.int("align");
        strengthen(
            &mut promises,
            attrs,
            &["dereferenceable", "dereferenceable_or_null", "noalias", "noundef", "nonnull", "range"],
        );
        strengthen(&mut promises, attrs, if align.is_none() { &["align"] } else { &[] });
    }
    // A breach of the others makes poison, which must not reach further users or become undefined behaviour.
    let may_poison = promises.has("noundef") || (ir.has_one_use(old) && !ir.result_has(old, "noundef"));
    let Some(call) = ir.call_mut(new) else { return };
    strengthen(
        &mut call.result_attrs,
        &promises,
        &["dereferenceable", "dereferenceable_or_null", "noalias", "noundef"],
    );
    if may_poison {
        strengthen(&mut call.result_attrs, &promises, &["nonnull", "align", "range"]);
    }
}

/// `passed` is the argument as the callee has it.
fn hand_down_argument(ir: &mut Module, site: Site, passed: ValueId, new: ValueId, index: usize) {
    let argument = ir[new].operands[index];
    let is_plain_constant = ir.is_constant(argument) && !ir.is_constant_expr(argument);
    let source = if ir.is_ptr(ir.value_type(passed)) { ir.underlying_object(passed) } else { passed };
    let Some(number) = ir.args(site.callee).position(|param| param == source) else { return };
    if is_plain_constant || ir.arg_has(new, index, "byval") {
        return;
    }
    let mut promises = Attrs::default();
    for attrs in ir.arg_attrs(site.call, number).collect::<Vec<_>>().into_iter().rev() {
        promises.merge(attrs);
    }
    let Some(attrs) = ir.call_mut(new).map(|call| &mut call.arg_attrs[index]) else { return };
    if source == passed {
        strengthen(attrs, &promises, &AMOUNTS);
        strengthen(attrs, &promises, &["nonnull", "nofpclass", "range"]);
    }
    strengthen(attrs, &promises, &["readnone", "readonly"]);
    if attrs.has("readnone") || (attrs.has("readonly") && attrs.has("writeonly")) {
        attrs.retain(|attr| !matches!(&*attr.name, "readonly" | "writeonly"));
        attrs.add("readnone");
    }
    if attrs.has("readnone") || attrs.has("readonly") {
        attrs.remove("writable");
    }
}

/// Adds these of the promises in `other` to those that hold already.
fn strengthen(attrs: &mut Attrs, other: &Attrs, names: &[&str]) {
    for &name in names {
        let both = match (attrs.keyword(name), other.keyword(name)) {
            (_, None) => continue,
            (Some(AttrValue::Int(a)), Some(AttrValue::Int(b))) => AttrValue::Int(*a.max(b)),
            (Some(AttrValue::FpClass(a)), Some(AttrValue::FpClass(b))) => AttrValue::FpClass(*a | *b),
            (Some(AttrValue::Range(a)), Some(AttrValue::Range(b))) => AttrValue::Range(Box::new(overlap(**a, **b))),
            (_, Some(new)) => new.clone(),
        };
        attrs.insert(name, both);
    }
}

fn overlap(a: IntRange, b: IntRange) -> IntRange {
    let as_range = |it: IntRange| Range::new(Int::new(it.bits, it.lower), Int::new(it.bits, it.upper));
    let Range { lower, upper } = as_range(a).intersect(&as_range(b));
    lower.to_i128().zip(upper.to_i128()).map_or(a, |(lower, upper)| IntRange { lower, upper, ..a })
}

pub(super) fn merge_functions(ir: &mut Module, site: Site) {
    /// The weakest first.
    const PROTECTORS: [&str; 3] = ["ssp", "sspstrong", "sspreq"];
    let (callee, gc) = (ir.func(site.callee).attrs.clone(), ir.func(site.callee).gc.clone());
    for (kind, node) in ir[site.callee].attachments.iter().collect::<Vec<_>>() {
        if ir.kind_name(kind) == "implicit.ref" {
            ir.global_mut(site.caller).attachments.add(kind, node);
        }
    }
    let caller = ir.func_mut(site.caller);
    caller.gc = caller.gc.take().or(gc);
    for licence in ["less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math"] {
        if caller.attr(licence) == Some("true") && callee.string(licence) != Some("true") {
            caller.set_attr(licence, "false");
        }
    }
    for demand in ["no-jump-tables", "profile-sample-accurate"] {
        if callee.string(demand) == Some("true") {
            caller.set_attr(demand, "true");
        }
    }
    strengthen(&mut caller.attrs, &callee, &["noimplicitfloat", "speculative_load_hardening", "null_pointer_is_valid"]);
    if !callee.has("mustprogress") {
        caller.attrs.remove("mustprogress");
    }
    let protection = |attrs: &Attrs| PROTECTORS.iter().rposition(|name| attrs.has(name));
    if let Some((own, other)) = protection(&caller.attrs).zip(protection(&callee)) {
        caller.attrs.remove(PROTECTORS[own]);
        caller.attrs.add(PROTECTORS[own.max(other)]);
    }
    if let Some(probe) = callee.string("probe-stack").filter(|_| !caller.has_attr("probe-stack")) {
        caller.set_attr("probe-stack", probe);
    }
    let number = |text: &str| text.parse::<u64>().unwrap_or(0);
    if let Some(size) = callee.string("stack-probe-size")
        && caller.attr("stack-probe-size").is_none_or(|own| number(own) > number(size))
    {
        caller.set_attr("stack-probe-size", size);
    }
    match (caller.attr("min-legal-vector-width"), callee.string("min-legal-vector-width")) {
        (Some(own), Some(width)) if number(own) < number(width) => caller.set_attr("min-legal-vector-width", width),
        (_, None) => caller.attrs.remove("min-legal-vector-width"),
        _ => {}
    }
}
