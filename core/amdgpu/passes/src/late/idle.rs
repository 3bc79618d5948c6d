//! Passes of llc's pipeline that leave AMDGPU code alone, unless it asks for a feature that is refused here.

use crate::prelude::*;

const IDLE: Pass = Pass { group: Group::Late, ..Pass::BASE };

fn refuse_if(condition: bool, what: &str) -> Result<()> {
    if condition { Err(Error::unsupported(what)) } else { Ok(()) }
}

pub static STATEPOINTS: Pass = Pass {
    name: "fixup-statepoint-caller-saved",
    title: "Fixup Statepoint Caller Saved",
    sentence: "Spills registers around garbage-collection statepoints, which AMDGPU code does not have.",
    optional: true,
    run: |func, _| refuse_if(func.ir_function().gc.is_some(), "garbage-collected functions"),
    ..IDLE
};

pub static FENTRY: Pass = Pass {
    name: "fentry-insert",
    title: "Insert fentry calls",
    sentence: "Adds a profiling call to functions that ask for one, which AMDGPU cannot lower.",
    run: |func, _| refuse_if(func.attr("fentry-call") == Some("true"), "the attribute fentry-call"),
    ..IDLE
};

pub static XRAY: Pass = Pass {
    name: "xray-instrumentation",
    title: "Insert XRay ops",
    sentence: "Adds XRay sleds to functions that ask for them, which AMDGPU cannot lower.",
    run: |func, _| {
        let asked =
            func.attr("function-instrument") == Some("xray-always") || func.has_attr("xray-instruction-threshold");
        refuse_if(asked, "XRay instrumentation")
    },
    ..IDLE
};

pub static FAKE_USE_LOADS: Pass = Pass {
    name: "remove-loads-into-fake-uses",
    title: "Remove Loads Into Fake Uses",
    sentence: "Removes reloads that only a FAKE_USE reads, in functions with instruction-referencing debug information.",
    optional: true,
    run: |func, _| {
        let applies = func.traits.contains(mir::Traits::DEBUG_INST_REFS | mir::Traits::FAKE_USES);
        refuse_if(applies, "fake uses together with debugInstrRef")
    },
    ..IDLE
};

pub static SANITIZER_METADATA: Pass = Pass {
    name: "machine-sanmd",
    title: "Machine Sanitizer Binary Metadata",
    sentence: "Records the size of stack arguments for functions with sanitizer metadata.",
    run: |func, _| {
        let node = func.ir.global_attachment(func.id, "pcsections");
        let section = node.and_then(|node| func.ir.md_string(func.ir.md_operand(node, 0)?));
        refuse_if(section.is_some_and(|name| name.starts_with("sanmd_covered")), "sanitizer metadata")
    },
    ..IDLE
};

pub static FRAME_LAYOUT_REMARKS: Pass = Pass {
    name: "stack-frame-layout",
    title: "Stack Frame Layout Analysis",
    sentence: "Describes the frame in an optimisation remark, and changes nothing.",
    keeps: Keeps::All,
    ..IDLE
};

pub static SHRINK_WRAP: Pass = Pass {
    name: "shrink-wrap",
    title: "Shrink Wrapping analysis",
    sentence: "Would move the prologue off paths that do not need it, but AMDGPU does not turn it on.",
    optional: true,
    group: Group::Frame,
    keeps: Keeps::All,
    ..IDLE
};

pub static INIT_UNDEF: Pass = Pass {
    name: "init-undef",
    title: "Init Undef Pass",
    sentence: "Keeps undefined inputs apart from early-clobber results, which AMDGPU does not need.",
    ..IDLE
};
