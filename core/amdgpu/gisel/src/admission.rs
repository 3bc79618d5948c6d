//! What the passes count on in generic MIR, and the verifier does not ask of it.

use rustc_hash::FxHashMap;

use crate::prelude::*;
use crate::translate::Translated;

/// The function that was checked last: the context outlives it. The passes keep to the rules.
struct Admitted(mir::ir::GlobalId);

/// A pass that reads types or follows values starts with this, since it may be the first to see hand-written MIR.
pub fn check(func: &Function, cx: &mut Context) -> Result<()> {
    check_following(func, cx, |_, data| data.explicit())?;
    cx.put(Admitted(func.id));
    Ok(())
}

/// Lets through the circles that the legalizer does not search along, which some of LLVM's own tests of it have.
pub fn check_for_legalizer(func: &Function, cx: &Context) -> Result<()> {
    check_following(func, cx, |func, data| match data.opcode() {
        // Taking vectors apart does search.
        _ if data.defs().any(|it| func.type_of(it.reg()).is_some_and(|ty| ty.is_vector())) => data.explicit(),
        // What is shifted may come out as a mere move of its halves.
        op::G_SHL | op::G_LSHR | op::G_ASHR => &data.explicit()[..2],
        op::G_ADD | op::G_SUB | op::G_MUL | op::G_UMULH | op::G_SMULH | op::G_UMULO | op::G_SMULO => &[],
        op::G_UADDO | op::G_SADDO | op::G_USUBO | op::G_SSUBO => &[],
        op::G_UADDE | op::G_SADDE | op::G_USUBE | op::G_SSUBE => &[],
        _ => data.explicit(),
    })
}

/// The operands of an instruction that a search for a value's source may go on to.
type Followed = for<'a> fn(&Function, &'a InstData) -> &'a [Operand];

fn check_following(func: &Function, cx: &Context, followed: Followed) -> Result<()> {
    if cx.get::<Translated>().is_some() || cx.get::<Admitted>().is_some_and(|admitted| admitted.0 == func.id) {
        return Ok(());
    }
    if let Some(inst) = func.body().find(|&inst| func[inst].is_generic() && lacks_a_type(func, &func[inst])) {
        let error = Error::unsupported("a register without a type in a generic instruction");
        return Err(error.on(inst).with_help("use a virtual register that has one, such as %0:vgpr_32(s32)"));
    }
    if let Some(inst) = computed_from_itself(func, followed) {
        let error = Error::unsupported("a value that is computed from itself");
        return Err(error.on(inst).with_help("a value reaches the next round of a loop only through a G_PHI"));
    }
    Ok(())
}

fn lacks_a_type(func: &Function, data: &InstData) -> bool {
    // These name the return address and the stack pointer.
    let takes_physical = matches!(data.opcode(), op::G_SI_CALL | op::G_AMDGPU_WAVE_ADDRESS);
    let needs_type = |operand: &&Operand| operand.is_virt() || operand.is_phys() && !takes_physical;
    data.explicit().iter().filter(needs_type).any(|operand| func.type_of(operand.reg()).is_none())
}

/// An instruction on a circle of generic instructions and copies that has no PHI. A search for a value's source would not end.
fn computed_from_itself(func: &Function, followed: Followed) -> Option<Inst> {
    let is_followed = |&inst: &Inst| (func[inst].is_generic() || func[inst].is_copy()) && !func[inst].is_phi();
    let mut is_done: FxHashMap<Inst, bool> = FxHashMap::default();
    let mut pending: Vec<(Inst, bool)> = func.body().filter(is_followed).map(|inst| (inst, false)).collect();
    while let Some((inst, are_inputs_done)) = pending.pop() {
        match is_done.get(&inst) {
            Some(true) => {}
            Some(false) if are_inputs_done => _ = is_done.insert(inst, true),
            Some(false) => return Some(inst),
            None => {
                is_done.insert(inst, false);
                pending.push((inst, true));
                let inputs = followed(func, &func[inst]).iter().filter(|it| it.is_virt() && !it.is_def());
                let makers = inputs.filter_map(|it| func.def_of(it.reg()));
                pending.extend(makers.filter(is_followed).map(|maker| (maker, false)));
            }
        }
    }
    None
}
