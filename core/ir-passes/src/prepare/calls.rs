//! Calls: hints that have done their work, pointer arguments, and results that are known.

use ir::{AttrValue, Linkage};
use ir_analysis::costs::UNKNOWN_SPACE;
use ir_analysis::values::{Scope, Shapes};

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::prelude::*;
use crate::simplify::replace_and_simplify_users;

/// Each argument of inline assembly, and whether it is the address of an operand in memory.
pub(super) fn asm_arguments(ir: &Module, call: ValueId) -> Option<Vec<(ValueId, bool)>> {
    let asm = ir.as_inline_asm(ir[call].called()?)?;
    let takes_argument = |text: &&str| text.contains('*') || !text.starts_with(['=', '~', '!']);
    let is_in_memory = |text: &str| text.contains('*') && !text.contains('{') && text.contains(['m', 'o', 'V']);
    Some(
        ir[call]
            .args()
            .iter()
            .copied()
            .zip(asm.constraints.split(',').filter(takes_argument).map(is_in_memory))
            .collect(),
    )
}

/// The variable whose address a function always returns.
fn constant_result(ir: &Module, function: GlobalId) -> Option<ValueId> {
    let linkage = ir[function].linkage;
    let may_differ = matches!(linkage, Linkage::WeakOdr | Linkage::LinkOnceOdr | Linkage::AvailableExternally);
    if may_differ || linkage.is_interposable() || !ir.is_ptr(ir.func(function).result_type) {
        return None;
    }
    let mut results = ir.blocks(function).iter().filter_map(|&block| ir.as_op(ir.end(block), Op::Ret));
    let [first] = results.next()?;
    ir[ir.as_global(first)?].as_variable()?;
    results.all(|[other]| other == first).then_some(first)
}

impl Site<'_> {
    pub(super) fn erase_assumptions(&mut self) -> bool {
        let ir = &mut *self.ir;
        let assumptions: Vec<_> =
            ir.body(self.function).filter(|&inst| ir.intrinsic(inst) == Some(intrinsic::ASSUME)).collect();
        for &assumption in &assumptions {
            self.cx.did(assumption, || "erased: no later pass uses assumptions");
            let condition = ir[assumption].operands[0];
            ir.erase(assumption);
            erase_if_dead(ir, condition);
        }
        !assumptions.is_empty()
    }

    pub(super) fn is_cold_call(&self, inst: ValueId) -> bool {
        self.ir.call_has(inst, "cold") && !self.is_optimised_for_size
    }

    pub(super) fn visit_call(&mut self, call: ValueId) -> Result<bool> {
        if self.sink_asm_addresses(call) {
            return Ok(true);
        }
        self.raise_alignments(call);
        // What only a rare call needs should not stay in a register on the common path.
        if self.is_cold_call(call) {
            for index in 0..self.ir[call].args().len() {
                let argument = self.ir[call].operands[index];
                let ty = self.ir.value_type(argument);
                if self.ir.is_ptr(ty) && self.sink_address(call, argument, ty) {
                    return Ok(true);
                }
            }
        }
        match self.ir.intrinsic(call) {
            Some(id) => self.visit_intrinsic(call, id),
            None => Ok(self.reuse_result(call)),
        }
    }

    fn sink_asm_addresses(&mut self, call: ValueId) -> bool {
        let mut has_changed = false;
        for (index, (_, is_in_memory)) in asm_arguments(self.ir, call).unwrap_or_default().into_iter().enumerate() {
            let address = self.ir[call].operands[index];
            has_changed |=
                is_in_memory && self.sink_address_in(UNKNOWN_SPACE, call, address, self.ir.value_type(address));
        }
        has_changed
    }

    fn raise_alignments(&mut self, call: ValueId) {
        let pointers = match self.ir.intrinsic(call) {
            Some(intrinsic::MEMCPY | intrinsic::MEMCPY_INLINE | intrinsic::MEMMOVE) => 2,
            Some(intrinsic::MEMSET | intrinsic::MEMSET_INLINE) => 1,
            _ => return,
        };
        for index in 0..pointers {
            let pointer = self.ir.without_pointer_casts(self.ir[call].operands[index]);
            let known = Scope::new(self.cx).on(self.ir).known_align(pointer);
            if let Some(data) = self.ir.call_mut(call)
                && data.arg_attrs[index].int("align") < Some(known)
            {
                data.arg_attrs[index].insert("align", AttrValue::Int(known));
            }
        }
    }

    fn visit_intrinsic(&mut self, call: ValueId, id: Intrinsic) -> Result<bool> {
        let operands = self.ir[call].operands.clone();
        let ir = &mut *self.ir;
        let (index, accessed) = match id {
            intrinsic::ALLOW_RUNTIME_CHECK
            | intrinsic::ALLOW_UBSAN_CHECK
            | intrinsic::EXPERIMENTAL_WIDENABLE_CONDITION => {
                self.cx.did(call, || "taken to be true");
                if ir.is_used(call) {
                    let yes = ir.boolean(true);
                    replace_and_simplify_users(ir, Scope::new(self.cx), call, yes);
                } else {
                    ir.erase(call);
                }
                return Ok(true);
            }
            intrinsic::LAUNDER_INVARIANT_GROUP | intrinsic::STRIP_INVARIANT_GROUP => {
                self.cx.did(call, || "erased: no later pass uses invariant groups");
                ir.replace(call, operands[0]);
                return Ok(true);
            }
            intrinsic::MASKED_GATHER | intrinsic::MASKED_SCATTER => {
                let pointers = operands[usize::from(id == intrinsic::MASKED_SCATTER)];
                if ir.op(pointers) == Some(Op::GetElementPtr) || ir.broadcast_of(pointers).is_some() {
                    return Err(Error::unsupported("a gather or scatter that reaches codegenprepare").at(ir[call].span));
                }
                return Ok(false);
            }
            intrinsic::MASKED_LOAD if ir.lanes(ir[call].ty) == Some(1) => (0, ir.scalar_type(ir[call].ty)),
            intrinsic::MASKED_STORE if ir.lanes(ir.value_type(operands[0])) == Some(1) => {
                (1, ir.lane_type(operands[0]))
            }
            _ => match self.target.address_argument(id) {
                Some(index) => (index, ir[call].ty),
                None => return Ok(false),
            },
        };
        Ok(self.sink_address(call, operands[index], accessed))
    }

    /// After a call that returns a variable's address, the block takes the address from the call.
    fn reuse_result(&mut self, call: ValueId) -> bool {
        let ir = &mut *self.ir;
        let Some(variable) = ir.callee(call).and_then(|callee| constant_result(ir, callee)) else { return false };
        let follows = |at: &Use| ir.block_of(at.user) == Some(ir[call].parent) && ir.comes_before(call, at.user);
        let later: Vec<Use> = ir.uses(variable).filter(follows).collect();
        for &at in &later {
            self.cx.did(at.user, || "takes the variable's address from the call that returns it");
            ir.set_use(at, call);
        }
        !later.is_empty()
    }
}
