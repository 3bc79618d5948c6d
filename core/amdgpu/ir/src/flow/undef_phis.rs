//! A uniform phi lives in an SGPR, which all lanes share. If it merges a value with `undef` below a divergent branch, the
//! lanes that bring `undef` would overwrite the value for the others, so the value takes its place.
//!
//! ```text
//! %p = phi i32 [ %x, %fork ], [ poison, %arm ]    =>    %x
//! ```

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-rewrite-undef-for-phi",
    title: "AMDGPU Rewrite Undef for PHI",
    sentence: "Replaces a uniform phi of one value and undef, below a divergent branch, by that value.",
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let (uniformity, dominators) = (Uniformity::new(ir, function, cx), Dominators::new(&ir.cfg(function)));
    let mut replaced: Vec<ValueId> =
        ir.body(function).filter(|&inst| ir[inst].op == Op::Phi && uniformity.is_uniform(inst)).collect();
    replaced.retain(|&phi| {
        let Some(value) = value_from_fork(ir, phi, &uniformity, &dominators) else { return false };
        cx.did(phi, || format!("replaced by {}, which its undefined inputs could overwrite", ir.show_value(value)));
        ir.replace_uses(phi, value);
        true
    });
    replaced.into_iter().for_each(|phi| ir.erase(phi));
    Ok(())
}

fn value_from_fork(ir: &Module, phi: ValueId, uniformity: &Uniformity, dominators: &Dominators) -> Option<ValueId> {
    let block = ir[phi].parent;
    let (mut undefined, defined): (Vec<_>, Vec<_>) =
        ir[phi].incoming().filter(|&(value, _)| value != phi).partition(|&(value, _)| ir.is_undef(value));
    undefined.retain(|&(_, from)| !dominators.dominates(block, from));
    let &(value, first) = defined.first()?;
    let fork = defined.iter().fold(first, |top, &(_, from)| if dominators.dominates(from, top) { from } else { top });
    let is_above_all =
        dominators.dominates(fork, block) && undefined.iter().all(|&(_, from)| dominators.dominates(fork, from));
    let has_one_value = defined.iter().all(|&(other, _)| other == value);
    (has_one_value && !undefined.is_empty() && is_above_all && uniformity.has_divergent_branch(fork)).then_some(value)
}
