//! Reading and changing debug records, and dropping those that say nothing new.

use ir::{DebugRecord, Metadata, RecordKind};

use crate::prelude::*;

// The operands of a record. Only `#dbg_assign` has the last three, which come before its location.
pub const VALUE: usize = 0;
pub const VARIABLE: usize = 1;
pub const EXPRESSION: usize = 2;
pub const ASSIGNMENT: usize = 3;
pub const ADDRESS: usize = 4;
pub(crate) const ADDRESS_EXPRESSION: usize = 5;

/// The values from which a record computes its variable.
pub fn located_values(ir: &Module, record: &DebugRecord) -> Vec<ValueId> {
    match ir.md(record.operands[VALUE]) {
        Metadata::Value(value) => vec![*value],
        Metadata::ArgList(values) => values.to_vec(),
        _ => Vec::new(),
    }
}

/// One value stays in a list if it was in one.
pub(crate) fn set_located_values(ir: &mut Module, record: &mut DebugRecord, values: &[ValueId]) {
    let content = match (ir.md(record.operands[VALUE]), values) {
        (_, []) => return,
        (Metadata::Value(_), &[only]) => Metadata::Value(only),
        _ => Metadata::ArgList(values.into()),
    };
    record.operands[VALUE] = ir.intern_md(content);
}

/// The memory that a `#dbg_assign` names.
pub fn assigned_address(ir: &Module, record: &DebugRecord) -> Option<ValueId> {
    if record.kind == RecordKind::Assign { ir.md_value(record.operands[ADDRESS]) } else { None }
}

pub fn relocate(ir: &mut Module, record: &mut DebugRecord, old: ValueId, new: ValueId) {
    if assigned_address(ir, record) == Some(old) {
        record.operands[ADDRESS] = ir.intern_md(Metadata::Value(new));
    }
    let values: Vec<_> = located_values(ir, record).into_iter().map(|it| if it == old { new } else { it }).collect();
    set_located_values(ir, record, &values);
}

/// Says that the variable's value is lost.
pub fn kill(ir: &mut Module, record: &mut DebugRecord) {
    for value in located_values(ir, record) {
        let poison = ir.poison(ir.value_type(value));
        relocate(ir, record, value, poison);
    }
}

/// A variable, and the call at which its function was inlined.
fn variable_of(ir: &Module, record: &DebugRecord) -> (MdId, Option<MdId>) {
    let location = record.operands.last().and_then(|&last| ir.location(last));
    (record.operands[VARIABLE], location.and_then(|location| location.inlined_at))
}

/// Drops the records that the next one overrides at once, and those that repeat what is known.
pub(crate) fn drop_redundant_records(ir: &mut Module, block: BlockId) {
    let holders: Vec<ValueId> = ir.insts(block).filter(|&inst| !ir[inst].records.is_empty()).collect();
    if holders.is_empty() {
        return;
    }
    let stores: FxHashSet<MdId> =
        ir.body(ir[block].function).filter_map(|inst| ir.value_attachment(inst, "DIAssignID")).collect();
    let is_linked =
        |record: &DebugRecord| record.kind == RecordKind::Assign && stores.contains(&record.operands[ASSIGNMENT]);
    let starts_tracking =
        ir.is_entry(block) && ir.module_flag_uint("debug-info-assignment-tracking").is_some_and(|it| it != 0);
    let (mut known, mut defined) = (FxHashMap::default(), FxHashSet::default());
    for holder in holders {
        let mut records = std::mem::take(ir.records_mut(holder));
        let mut later = FxHashSet::default();
        records.reverse();
        records.retain(|record| {
            let piece = || ir.expression(record.operands[EXPRESSION]).and_then(|expression| expression.fragment());
            record.kind == RecordKind::Label || later.insert((variable_of(ir, record), piece())) || is_linked(record)
        });
        records.reverse();
        records.retain(|record| {
            if matches!(record.kind, RecordKind::Label | RecordKind::Declare) {
                return true;
            }
            let (variable, values) = (variable_of(ir, record), located_values(ir, record));
            if is_linked(record) || !values.iter().any(|&value| ir.is_undef(value)) {
                defined.insert(variable);
            } else if starts_tracking && record.kind == RecordKind::Assign && !defined.contains(&variable) {
                return false;
            }
            if is_linked(record) {
                known.remove(&variable);
                return true;
            }
            let meaning = (values, record.operands[EXPRESSION]);
            known.insert(variable, meaning.clone()) != Some(meaning)
        });
        *ir.records_mut(holder) = records;
    }
}

/// Gives one `!DIAssignID` to stores that become one, and to the records that name any of theirs.
pub(crate) fn merge_assignments(ir: &mut Module, stores: &[ValueId]) -> Option<MdId> {
    let ids: Vec<MdId> = stores.iter().filter_map(|&store| ir.value_attachment(store, "DIAssignID")).collect();
    let (&kept, others) = ids.split_first()?;
    for inst in ir.body(ir.owner(stores[0])?).collect::<Vec<_>>() {
        if ir.value_attachment(inst, "DIAssignID").is_some_and(|id| others.contains(&id)) {
            ir.set_attachment(inst, "DIAssignID", Some(kept));
        }
        let operands = ir.records_mut(inst).iter_mut().flat_map(|record| &mut record.operands);
        operands.filter(|operand| others.contains(operand)).for_each(|operand| *operand = kept);
    }
    Some(kept)
}
