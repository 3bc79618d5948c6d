use crate::prelude::*;
pub fn tidy_jump_block(ir: &mut Module, block: BlockId, _cx: &Context) -> Result<()> {
    crate::edit::merge::merge_into_predecessor(ir, block);
    Ok(())
}
