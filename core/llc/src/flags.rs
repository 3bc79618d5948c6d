//! Every flag that a command can have: the driver's own, and those that the passes and the pipeline declare.

pub use amdgpu_ir::selector::{ABORT, FLAGS as SELECTOR, GLOBAL_ISEL, NEW_BANKS};
use support::flags::{Flags, Kind, Spec, Value};
use support::{Arrange, Attribute, Error, Flag, Result, suggest};

use crate::flags_before_mir::{BEFORE_MIR, UNREAD_BY_SELECTION};
pub use crate::gate::SKIPPED;
use crate::{gate, pipeline};

pub const VERIFY: Flag<bool> = Flag::switch("verify-machineinstrs", false, "Runs the verifier after each pass.");
pub const VERIFY_EACH: Flag<bool> = Flag::switch("verify-each", false, "With -passes, runs the verifier after each.");
pub const SIMPLIFY: Flag<bool> = Flag::switch("simplify-mir", false, "Leaves defaults out of printed MIR.");
pub const FILE_TYPE: Flag<&str> = Flag::choice("filetype", &["asm", "null", "obj"], "With null, prints no assembly.");

/// It is only there to be refused, as llc refuses it.
pub(crate) const ALLOCATOR: Flag<&str> = Flag::choice(
    "regalloc",
    &["default", "basic", "greedy", "fast", "pbqp"],
    "A pipeline refuses it: use -sgpr-regalloc, -wwm-regalloc and -vgpr-regalloc.",
);

pub(crate) const NEW_MANAGER: Flag<bool> =
    Flag::switch("enable-new-pm", false, "Uses the new pass manager, as -passes does anyway. A pipeline refuses it.");

const EXCEPTION_MODEL: Flag<&str> = Flag::choice(
    "exception-model",
    &["default", "dwarf", "sjlj", "arm", "wineh", "wasm"],
    "Has no effect on selection and the machine passes. The IR passes and assembly take only the default.",
);

pub(crate) fn refuse_exceptions(flags: &Flags, stage: &str) -> Result<()> {
    match flags.get(EXCEPTION_MODEL) {
        "default" => Ok(()),
        model => Err(Error::unsupported(format_args!("-exception-model={model} in {stage}"))),
    }
}

const DRIVER: &[Spec] = &[
    VERIFY.spec,
    VERIFY_EACH.spec,
    SIMPLIFY.spec,
    FILE_TYPE.spec,
    SKIPPED.spec,
    gate::BISECT_LIMIT.spec,
    ALLOCATOR.spec,
    NEW_MANAGER.spec,
    EXCEPTION_MODEL.spec,
    Flag::switch("verify-machine-dom-info", false, "Checks kept dominator trees; mirscope keeps none.").spec,
];

/// Values that llc takes and mirscope does not.
const UNSUPPORTED: [(Spec, Value); 1] = [(FILE_TYPE.spec, Value::Word("obj"))];

const DENORMAL_MODES: &[&str] = &["ieee", "preserve-sign", "positive-zero", "dynamic"];

/// Flags that give each function an attribute of the same name, unless it has one.
const DENORMALS: [Flag<&str>; 2] = [
    Flag::choice("denormal-fp-math", DENORMAL_MODES, "What becomes of denormal numbers."),
    Flag::choice("denormal-fp-math-f32", DENORMAL_MODES, "What becomes of denormal numbers of 32 bits."),
];
const FRAME_POINTER: Flag<&str> = Flag::choice(
    "frame-pointer",
    &["none", "all", "non-leaf", "non-leaf-no-reserve", "reserved"],
    "Which functions keep a frame pointer.",
);
/// The attributes of these lack the `enable-`.
const FAST_MATH: [Flag<bool>; 3] = [
    Flag::switch("enable-no-infs-fp-math", false, "Assumes that no value is infinite."),
    Flag::switch("enable-no-nans-fp-math", false, "Assumes that no value is a NaN."),
    Flag::switch("enable-no-signed-zeros-fp-math", false, "Assumes that the sign of a zero does not matter."),
];

/// The flags that can change what happens to MIR. One that several passes read comes once for each.
fn effective() -> impl Iterator<Item = Spec> {
    let attributes = DENORMALS.iter().chain([&FRAME_POINTER]).map(|flag| flag.spec);
    let attributes = attributes.chain(FAST_MATH.iter().map(|flag| flag.spec));
    let listed = [DRIVER, SELECTOR, crate::dumps::FLAGS, crate::pass_remarks::FLAGS, amdgpu_asm::FLAGS]
        .into_iter()
        .flatten()
        .copied();
    listed.chain(attributes).chain(pipeline::flags())
}

fn without_effect() -> impl Iterator<Item = Spec> {
    let described = |list: &'static [(&'static str, Kind)], sentence| {
        list.iter().map(move |&(name, kind)| Spec { name, kind, sentence })
    };
    let of_selection = amdgpu_dag::FLAGS.iter().flat_map(|list| list.iter().copied());
    let unread = described(BEFORE_MIR, "Has no effect: llc does not run what reads it.")
        .chain(described(UNREAD_BY_SELECTION, "Has no effect on MIR. Instruction selection refuses it."));
    let of_selection = of_selection.filter(|spec| effective().all(|known| known.name != spec.name));
    amdgpu_ir::pipeline::FLAGS.iter().copied().chain(of_selection).chain(unread)
}

/// Every flag besides those that [`Command`](crate::Command) has fields for, by name.
pub fn all() -> Vec<Spec> {
    let mut specs: Vec<Spec> = effective().chain(without_effect()).collect();
    specs.arrange_by_key(|spec| spec.name);
    specs.dedup();
    specs
}

/// Whether the flag is accepted only because the passes that read it never run.
pub fn acts_before_mir(name: &str) -> bool {
    let names = |spec: Spec| spec.name == name;
    without_effect().any(names) && !crate::pass_remarks::FLAGS.iter().copied().any(names)
}

pub(crate) fn named(name: &str) -> Result<Spec> {
    effective().chain(without_effect()).find(|spec| spec.name == name).ok_or_else(|| {
        let error = Error::unsupported(format_args!("the llc option -{}", suggest::clip(name)));
        match suggest::nearest(name, all().iter().map(|spec| spec.name)).first() {
            Some(close) => error.with_help(format!("did you mean -{close}?")),
            None => error,
        }
    })
}

pub(crate) fn check_supported(spec: Spec, value: &Value) -> Result<()> {
    if UNSUPPORTED.iter().any(|(known, lacked)| known.name == spec.name && lacked == value) {
        return Err(Error::unsupported(support::flags::Setting { spec, value: value.clone() }));
    }
    Ok(())
}

pub(crate) fn function_attributes(flags: &Flags) -> Vec<Attribute> {
    let mut attributes = Vec::new();
    for flag in DENORMALS {
        attributes.extend(flags.given(flag).map(|mode| (flag.name(), format!("{mode},{mode}"))));
    }
    attributes.extend(flags.given(FRAME_POINTER).map(|kind| (FRAME_POINTER.name(), kind.to_owned())));
    for flag in FAST_MATH {
        attributes.extend(flags.given(flag).map(|is_on| (&flag.name()["enable-".len()..], is_on.to_string())));
    }
    attributes
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_name_is_declared_in_two_ways() {
        for pair in super::all().windows(2) {
            assert_ne!(pair[0].name, pair[1].name);
        }
    }
}
