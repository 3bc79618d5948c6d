//! What emitting MIR asks.

use amdgpu::inst::sources;
use amdgpu::prelude::*;

impl dag::emit::Hooks for crate::hooks::Gcn {
    fn is_divergent_class(&self, class: RegClass) -> bool {
        !class.is_sgpr()
    }

    fn rounding_register(&self) -> Reg {
        reg::MODE
    }

    fn adjust(&self, func: &mut Function, inst: Inst) {
        if func[inst].is_vop3() {
            sources::fit_vop3(func, inst);
            if let [Some(first), Some(second)] = [Name::ScaleSrc0, Name::ScaleSrc1].map(|name| func.named(inst, name))
                && func[inst].is_mai()
                && [first, second].iter().all(|&scale| func.uses_constant_bus(scale, func[scale]))
            {
                sources::move_into_vgpr(func, second);
            }
        } else if func[inst].is_image() {
            sources::give_even_register(func, inst, Name::Vaddr);
        }
    }
}
