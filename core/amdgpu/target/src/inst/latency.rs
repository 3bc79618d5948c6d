//! How long an instruction takes, by the CPU's scheduling model.

use mir::facts::SchedClass;

use crate::prelude::*;

/// The scheduling class of `inst`. A copy's depends on its result, and a matrix instruction's on its formats, or
/// where it has no choice of them, on whether it reads a VGPR.
/// llc takes a vector copy for a wide one only above 32 bytes.
pub fn sched_class(func: &Function, inst: Inst) -> SchedClass {
    let (model, data) = (func.st().sched_model(), &func[inst]);
    let class = model.class(data.desc().sched_class());
    if !class.is_variant() {
        return class;
    }
    let result = data.op(0).part();
    let has_8_bits = |formats: [Name; 2]| formats.into_iter().any(|format| data.named_imm(format) <= 1);
    let choice = match data.is_copy() {
        true if func.is_sgpr(result.reg) => 2,
        true => usize::from(func.bits_of(result) > 256),
        false if data.named(Name::MatrixAFmt).is_some() => {
            usize::from(!has_8_bits([Name::MatrixAFmt, Name::MatrixBFmt]))
        }
        false if func.st().has(Feature::Gfx950Insts) => usize::from(!has_8_bits([Name::Cbsz, Name::Blgp])),
        false => usize::from(!data.explicit_inputs().iter().any(|input| func.is_vgpr(input.reg()))),
    };
    class.variants().nth(choice).map_or(class, |variant| model.class(variant))
}

/// The cycles until all results of `inst`, or of its bundle, are ready.
pub fn latency(func: &Function, inst: Inst) -> u32 {
    let data = &func[inst];
    if data.is_bundle() {
        let members = func.bundle(inst).skip(1);
        let slowest = members.clone().map(|member| own_latency(func, member)).max().unwrap_or(0);
        return (slowest + members.count() as u32).saturating_sub(1);
    }
    own_latency(func, inst)
}

fn own_latency(func: &Function, inst: Inst) -> u32 {
    let (class, data) = (sched_class(func, inst), &func[inst]);
    if class.is_valid() {
        class.writes().map(|write| u32::try_from(write.cycles).unwrap_or(1000)).max().unwrap_or(0)
    } else if data.is_transient() {
        0
    } else if data.may_load() {
        func.st().sched_model().load_latency()
    } else {
        1
    }
}
