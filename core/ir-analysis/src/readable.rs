//! Whether memory can be read without a fault, where the program may not have read it.

use ir::{Module, Op, ValueId};

use crate::values::{Query, Shapes};

const MAX_DEPTH: u32 = 16;

impl Query<'_> {
    /// Whether an instruction can run at the place, or anywhere if there is none, although it did not before.
    pub fn can_run_early(self, inst: ValueId) -> bool {
        let data = &self.ir[inst];
        let is_readable = || self.is_readable(data.operands[0], self.ir.store_size(data.ty), data.align().unwrap_or(1));
        self.can_speculate(inst, is_readable)
    }

    /// Whether `size` bytes from `pointer` are there, with this alignment.
    pub fn is_readable(self, pointer: ValueId, size: u64, align: u64) -> bool {
        let (ir, mut seen, mut pending) = (self.ir, Vec::new(), vec![(pointer, size, 0)]);
        while let Some((at, size, depth)) = pending.pop() {
            if depth == MAX_DEPTH || seen.contains(&at) {
                return false;
            }
            seen.push(at);
            let is_aligned = || ir.promised_align(at) >= align;
            let holds = match ir.operation(at).map(|operation| (operation, operation.op, operation.operands)) {
                Some((gep, Op::GetElementPtr, &[base, ..])) => {
                    let Some(offset @ 0..) = ir.constant_gep_offset(gep) else { return false };
                    pending.push((base, size.saturating_add(offset as u64), depth + 1));
                    (offset as u64).is_multiple_of(align)
                }
                Some((_, Op::BitCast | Op::AddrSpaceCast, &[source])) => {
                    pending.push((source, size, depth + 1));
                    true
                }
                Some((_, Op::Select, &[_, yes, no])) => {
                    pending.extend([(no, size, depth + 1), (yes, size, depth + 1)]);
                    true
                }
                _ if self.promises_bytes(at, size) => is_aligned(),
                _ if let Some(argument) = ir.aliased_argument(at, true) => {
                    pending.push((argument, size, depth + 1));
                    true
                }
                _ => self.is_assumed_readable(at, size, align),
            };
            if !holds {
                return false;
            }
        }
        true
    }

    /// What a load or a call promises counts only where it is sure to run.
    fn promises_bytes(self, pointer: ValueId, size: u64) -> bool {
        let (bytes, may_be_null) = self.ir.dereferenceable_bytes(pointer);
        let is_conditional = self.ir.instruction(pointer).is_some_and(|inst| inst.op != Op::Alloca);
        size <= bytes
            && (!may_be_null || self.is_non_zero(pointer))
            && (!is_conditional || self.is_sure_to_run(pointer, false))
    }

    fn is_assumed_readable(self, pointer: ValueId, size: u64, align: u64) -> bool {
        let ir = self.ir;
        let assumes = |tag: &str, least: u64| {
            let bundles = self.assumed_bundles(pointer, tag);
            bundles.iter().any(|operands| matches!(operands[..], [number] if ir.as_uint(number) >= Some(least)))
        };
        let frees_nothing = |function| {
            ir.func(function).has_attr("nosync")
                && ir.body(function).all(|inst| !ir[inst].op.is_call() || ir.call_has(inst, "nofree"))
        };
        assumes("dereferenceable", size)
            && (ir.promised_align(pointer) >= align || assumes("align", align))
            && (!can_be_freed(ir, pointer) || ir.owner(pointer).is_some_and(frees_nothing))
    }
}

/// Whether what a pointer points to may go away while the function runs.
pub fn can_be_freed(ir: &Module, pointer: ValueId) -> bool {
    let Some(function) = ir.owner(pointer).map(|function| ir.func(function)) else { return false };
    let never_frees = function.has_attr("nofree") || function.attrs.memory().only_reads();
    match ir.as_param(pointer) {
        Some(param) => param.attrs.in_memory_type().is_none() && !(never_frees && function.has_attr("nosync")),
        None => ir.value_attachment(pointer, "nofree").is_none(),
    }
}
