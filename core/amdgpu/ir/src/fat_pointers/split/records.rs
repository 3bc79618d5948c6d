//! A variable that held a pair gets a debug record for each part.

use ir::{DebugRecord, RecordKind, dw_op};
use ir_passes::edit::records::{EXPRESSION, located_values, relocate};

use super::Splitter;
use crate::prelude::*;

impl Splitter {
    pub(super) fn split_records(&self, ir: &mut Module, function: GlobalId) -> Result<()> {
        for inst in ir.body(function).collect::<Vec<_>>() {
            let mut pending = std::mem::take(ir.records_mut(inst));
            pending.reverse();
            while let Some(record) = pending.pop() {
                let tracks_value = matches!(record.kind, RecordKind::Value | RecordKind::Assign);
                let split =
                    located_values(ir, &record).into_iter().filter(|value| self.rewritten.contains(value)).min();
                match split.and_then(|pair| Some((pair, self.known_parts(pair)?))) {
                    Some((pair, [resource, offset])) if tracks_value => {
                        let resource_bits = ir.size_in_bits(ir.value_type(resource));
                        let first = for_part(ir, &record, pair, resource, 0);
                        let second = for_part(ir, &record, pair, offset, resource_bits);
                        let fault = "llc crashes on a debug record that computes with a buffer fat pointer";
                        let second = second.ok_or_else(|| Error::crash(fault).at(ir[inst].span))?;
                        pending.push(first.unwrap_or_else(|| lost(ir, record, pair)));
                        pending.push(second);
                    }
                    _ => ir.records_mut(inst).push(record),
                }
            }
        }
        Ok(())
    }
}

fn lost(ir: &mut Module, mut record: DebugRecord, pair: ValueId) -> DebugRecord {
    let poison = ir.poison(ir.value_type(pair));
    relocate(ir, &mut record, pair, poison);
    record
}

fn for_part(ir: &mut Module, whole: &DebugRecord, pair: ValueId, part: ValueId, start: u64) -> Option<DebugRecord> {
    let elements = fragment(ir.expression(whole.operands[EXPRESSION])?, start, ir.size_in_bits(ir.value_type(part)))?;
    let mut record = whole.clone();
    record.operands[EXPRESSION] = ir.intern_expression(&elements);
    relocate(ir, &mut record, pair, part);
    Some(record)
}

/// The expression for some bits of a variable. There is none if arithmetic could carry between the parts.
fn fragment(whole: ir::Expression, mut start: u64, bits: u64) -> Option<Vec<u64>> {
    let (mut elements, mut carries, mut is_extracted) = (Vec::new(), false, false);
    for (code, args) in whole.operations() {
        let mut args = args.to_vec();
        match ir::dwarf_op_name(code)?.trim_start_matches("DW_OP_") {
            "shr" | "shra" | "shl" | "plus" | "plus_uconst" | "minus" => carries = true,
            "stack_value" if carries => return None,
            "LLVM_fragment" if is_extracted => return None,
            "LLVM_fragment" => {
                start = start.wrapping_add(args[0]);
                continue;
            }
            "LLVM_extract_bits_zext" | "LLVM_extract_bits_sext" => {
                args[0] = args[0].checked_sub(start).filter(|first| first.saturating_add(args[1]) <= bits)?;
                is_extracted = true;
            }
            name if name.contains("deref") => carries = false,
            _ => {}
        }
        elements.push(code);
        elements.extend(args);
    }
    if !is_extracted {
        elements.extend([dw_op::FRAGMENT, start, bits]);
    }
    Some(elements)
}
