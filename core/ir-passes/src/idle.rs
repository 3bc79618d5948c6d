//! The passes of llc's pipeline that find nothing to do on a GPU, or only in input that a GPU has no use for.

use crate::prelude::*;

const IDLE: Pass = Pass { keeps_all: true, ..Pass::BASE };

pub static MERGE_COMPARISONS: Pass = Pass {
    name: "mergeicmps",
    title: "Merge contiguous icmps into a memcmp",
    sentence: "Cannot act: there is no memcmp to call.",
    optional: true,
    keeps_shape: true,
    ..Pass::BASE
};

pub static EXPAND_MEMCMP: Pass = Pass {
    name: "expand-memcmp",
    title: "Expand memcmp() to load/stores",
    sentence: "Cannot act: memcmp is no library function here.",
    optional: true,
    keeps_shape: true,
    ..Pass::BASE
};

pub static HOIST_CONSTANTS: Pass = Pass {
    name: "consthoist",
    title: "Constant Hoisting",
    sentence: "Cannot act: the target calls every constant free.",
    optional: true,
    ..IDLE
};

pub static VECTOR_LIBRARY: Pass = Pass {
    name: "replace-with-veclib",
    title: "Replace intrinsics with calls to vector library",
    sentence: "Cannot act: there is no vector library.",
    ..IDLE
};

pub static INLINE_LIBRARY_CALLS: Pass = Pass {
    name: "partially-inline-libcalls",
    title: "Partially inline calls to library functions",
    sentence: "Cannot act: sqrt is no library function here.",
    optional: true,
    keeps_shape: true,
    ..Pass::BASE
};

pub static CHECK_CLOSED_LOOPS: Pass = Pass {
    name: "lcssa-verification",
    title: "LCSSA Verifier",
    sentence: "Cannot act: it only marks where a build of llc with assertions checks loops.",
    ..IDLE
};

pub static CALL_GRAPH_ORDER: Pass = Pass {
    name: "DummyCGSCCPass",
    title: "DummyCGSCCPass",
    sentence: "Changes nothing, but makes the passes after it take callees before their callers.",
    run: Run::BottomUp(|_, _, _| Ok(())),
    ..IDLE
};

pub static CONTRACT_ARC: Pass = Pass {
    name: "objc-arc-contract",
    title: "ObjC ARC contraction",
    sentence: "Acts only on Objective-C's reference counting.",
    run: Run::Function(|ir, function, _| {
        let counts =
            |inst| ir.intrinsic(inst).is_some_and(|called| ir.intrinsic_name(called).starts_with("llvm.objc."));
        refuse(ir, function, "Objective-C's reference counting", counts)
    }),
    ..IDLE
};

pub static PREPARE_CALLBR: Pass = Pass {
    name: "callbrprepare",
    title: "Prepare callbr",
    sentence: "Acts only on a callbr whose result is used.",
    run: Run::Function(|ir, function, _| {
        refuse(ir, function, "a callbr with a result", |inst| ir[inst].op == Op::CallBr && ir.is_used(inst))
    }),
    ..IDLE
};

pub static SAFE_STACK: Pass = Pass {
    name: "safe-stack",
    title: "Safe Stack instrumentation pass",
    sentence: "Acts only on a function with the attribute safestack.",
    run: Run::Function(|ir, function, _| {
        let is_wanted = ir.func(function).has_attr("safestack");
        refuse(ir, function, "the attribute safestack", |_| is_wanted)
    }),
    ..IDLE
};

pub static STACK_PROTECTOR: Pass = Pass {
    name: "stack-protector",
    title: "Insert stack protectors",
    has_no_dump: true,
    sentence: "Acts only on a function with ssp, sspstrong or sspreq, and then makes IR that llc refuses.",
    run: Run::Function(|ir, function, _| {
        let has = |attr| ir.func(function).has_attr(attr);
        let may_be_guarded =
            |inst: ValueId| has("sspreq") || (ir[inst].op == Op::Alloca && (has("ssp") || has("sspstrong")));
        refuse(ir, function, "stack protectors, on which llc aborts", may_be_guarded)
    }),
    ..IDLE
};

/// Stops at the first instruction on which the pass would act.
fn refuse(ir: &Module, function: GlobalId, what: &str, would_act: impl Fn(ValueId) -> bool) -> Result<()> {
    match ir.body(function).find(|&inst| would_act(inst)) {
        Some(inst) => Err(Error::unsupported(what).at(ir[inst].span)),
        None => Ok(()),
    }
}
