//! What intrinsics need in the IR. It is added beforehand, since the IR cannot change during selection.

use amdgpu::address_space::{BUFFER_RESOURCE, GLOBAL};
use amdgpu_facts::intrinsic::*;
use ir::ValueId;

const LOADS_TO_LDS: [(ir::Intrinsic, u32); 6] = [
    (LOAD_TO_LDS, GLOBAL),
    (GLOBAL_LOAD_LDS, GLOBAL),
    (RAW_BUFFER_LOAD_LDS, BUFFER_RESOURCE),
    (RAW_PTR_BUFFER_LOAD_LDS, BUFFER_RESOURCE),
    (STRUCT_BUFFER_LOAD_LDS, BUFFER_RESOURCE),
    (STRUCT_PTR_BUFFER_LOAD_LDS, BUFFER_RESOURCE),
];

#[derive(Default)]
pub struct Declared {
    /// By address space. A memory operand names one for an unknown place.
    poison_pointers: Vec<(u32, ValueId)>,
}

impl Declared {
    pub fn add_to(func: &mut mir::Function) -> Declared {
        let (mut declared, ir) = (Declared::default(), &func.ir);
        // New symbols come in the order of legalisation, which goes backwards through each block.
        let insts = ir.blocks(func.id).iter().flat_map(|&block| ir.insts(block).collect::<Vec<_>>().into_iter().rev());
        let calls: Vec<_> = insts.filter_map(|inst| Some((inst, ir.intrinsic(inst)?))).collect();
        for (call, intrinsic) in calls {
            if intrinsic == RELOC_CONSTANT {
                if let Some(name) = last_string(func, call).filter(|name| func.ir.global_named(name).is_none()) {
                    let ty = func.ir_mut().int_type(32);
                    func.ir_mut().add_variable(&name, ty, GLOBAL, None);
                }
            } else if let Some(&(_, space)) = LOADS_TO_LDS.iter().find(|it| it.0 == intrinsic) {
                let ty = func.ir_mut().ptr_type(space);
                declared.poison_pointers.push((space, func.ir_mut().poison(ty)));
            }
        }
        declared
    }

    pub(super) fn poison_pointer(&self, space: u32) -> Option<ValueId> {
        self.poison_pointers.iter().find(|it| it.0 == space).map(|it| it.1)
    }
}

/// A cooperative atomic names its scope by a string, which the module may not know as a scope yet.
pub(crate) fn declare_scopes(func: &mut mir::Function) {
    let ir = &func.ir;
    let is_cooperative = |it| ir.intrinsic_name(it).starts_with("llvm.amdgcn.cooperative.atomic.");
    let calls = ir.body(func.id).filter(|&inst| ir.intrinsic(inst).is_some_and(is_cooperative));
    for scope in calls.filter_map(|call| last_string(func, call)).collect::<Vec<_>>() {
        func.ir_mut().sync_scope(&scope);
    }
}

/// The string in the metadata that is a call's last argument.
fn last_string(func: &mir::Function, call: ValueId) -> Option<String> {
    let ir = &func.ir;
    ir.md_string(ir.md_operand(ir.as_metadata(*ir[call].args().last()?)?, 0)?).map(str::to_owned)
}
