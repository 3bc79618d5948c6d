//! Rewrites that help instruction selection.

pub mod early;
pub mod late;

use ir_analysis::Uniformity;

use crate::prelude::*;

/// From the last instruction to the first. What a visit puts just before its instruction is passed over.
fn visit_backwards(
    ir: &mut Module,
    function: GlobalId,
    mut visit: impl FnMut(&mut Module, ValueId) -> Result<()>,
) -> Result<()> {
    for block in ir.blocks(function).to_vec().into_iter().rev() {
        let mut next = ir[block].last;
        while let Some(inst) = next {
            next = ir.prev(inst);
            visit(ir, inst)?;
        }
    }
    Ok(())
}

/// A plain load that the scalar unit could do if it were wide enough.
fn is_scalar_constant_load(ir: &Module, load: ValueId, uniformity: &Uniformity) -> bool {
    matches!(ir.address_space(ir[load].operands[0]), Some(address_space::CONSTANT | address_space::CONSTANT_32_BIT))
        && ir[load].is_simple()
        && !ir.is_aggregate(ir[load].ty)
        && uniformity.is_uniform(load)
}
