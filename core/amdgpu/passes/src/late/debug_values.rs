//! What `livedebugvalues` asks of the target.

use crate::prelude::*;

impl codegen::live_debug_values::Hooks for crate::hooks::Answers {
    fn stack_pointer(&self) -> Reg {
        reg::SGPR32
    }

    fn frame_register(&self, func: &Function) -> Reg {
        func.frame_register()
    }
}
