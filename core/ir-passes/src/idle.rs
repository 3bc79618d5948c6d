//! Passes that find nothing to do on a GPU.

use crate::prelude::*;

pub static MERGE_COMPARISONS: Pass =
    Pass { name: "mergeicmps", title: "Merge contiguous icmps into a memcmp", run: Run::Lacking, ..Pass::BASE };

pub static EXPAND_MEMCMP: Pass =
    Pass { name: "expand-memcmp", title: "Expand memcmp() to load/stores", run: Run::Lacking, ..Pass::BASE };

pub static HOIST_CONSTANTS: Pass =
    Pass { name: "consthoist", title: "Constant Hoisting", run: Run::Lacking, ..Pass::BASE };

pub static VECTOR_LIBRARY: Pass = Pass {
    name: "replace-with-veclib",
    title: "Replace intrinsics with calls to vector library",
    run: Run::Lacking,
    ..Pass::BASE
};

pub static INLINE_LIBRARY_CALLS: Pass = Pass {
    name: "partially-inline-libcalls",
    title: "Partially inline calls to library functions",
    run: Run::Lacking,
    ..Pass::BASE
};

pub static CONTRACT_ARC: Pass =
    Pass { name: "objc-arc-contract", title: "ObjC ARC contraction", run: Run::Lacking, ..Pass::BASE };

pub static PREPARE_CALLBR: Pass =
    Pass { name: "callbrprepare", title: "Prepare callbr", run: Run::Lacking, ..Pass::BASE };

pub static SAFE_STACK: Pass =
    Pass { name: "safe-stack", title: "Safe Stack instrumentation pass", run: Run::Lacking, ..Pass::BASE };

pub static STACK_PROTECTOR: Pass =
    Pass { name: "stack-protector", title: "Insert stack protectors", run: Run::Lacking, ..Pass::BASE };
