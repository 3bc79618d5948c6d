//! llc's flags that the printer reads.

use mir::Flag;
use mir::flags::Spec;

pub(crate) const VERBOSE: Flag<bool> = Flag::switch("asm-verbose", true, "Adds comments to assembly.");
pub(crate) const FUNCTION_SECTIONS: Flag<bool> =
    Flag::switch("function-sections", false, "Gives each function a section of its own.");
pub(crate) const DATA_SECTIONS: Flag<bool> =
    Flag::switch("data-sections", false, "Gives each variable a section of its own.");
const RELOCATION_MODEL: Flag<&str> = Flag::choice(
    "relocation-model",
    &["pic", "static", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"],
    "Has no effect: AMDGPU code is always position-independent.",
);
pub(crate) const DYNAMIC_STACK: Flag<u32> = Flag::count(
    "amdgpu-assume-dynamic-stack-object-size",
    4096,
    "The bytes that stack objects of unknown size are taken to need.",
);
pub(crate) const UNKNOWN_CALL_STACK: Flag<u32> = Flag::count(
    "amdgpu-assume-external-call-stack-size",
    16384,
    "The bytes of stack that an unknown callee is taken to need.",
);

pub const FLAGS: &[Spec] = &[
    VERBOSE.spec,
    FUNCTION_SECTIONS.spec,
    DATA_SECTIONS.spec,
    RELOCATION_MODEL.spec,
    amdgpu::info::CODE_OBJECT_VERSION.spec,
    UNKNOWN_CALL_STACK.spec,
    DYNAMIC_STACK.spec,
];
