//! Keeps debug records and probes where the selector can use them.

use ir::RecordKind;

use super::Site;
use crate::edit::records::{kill, located_values, relocate};
use crate::prelude::*;

impl Site<'_> {
    /// The original address may not live as far as this block.
    pub(super) fn point_records_at_local_addresses(&mut self, inst: ValueId) {
        for index in 0..self.ir[inst].records.len() {
            let mut record = self.ir[inst].records[index].clone();
            for value in located_values(self.ir, &record) {
                if let Some(local) = self.local_address(value)
                    && matches!(record.kind, RecordKind::Value | RecordKind::Assign)
                {
                    relocate(self.ir, &mut record, value, local);
                }
            }
            self.ir.records_mut(inst)[index] = record;
        }
    }

    /// Moves a record that stands before its value is defined to just after that.
    pub(super) fn place_records(&mut self) {
        let holders: Vec<ValueId> =
            self.ir.body(self.function).filter(|&inst| !self.ir[inst].records.is_empty()).collect();
        for holder in holders {
            let mut moved = Vec::new();
            for mut record in std::mem::take(self.ir.records_mut(holder)) {
                let mut values = located_values(self.ir, &record);
                values.retain(|&value| self.ir.block_of(value).is_some());
                let is_missing = |&value: &ValueId| {
                    !self.ir[value].op.is_terminator()
                        && !self.shape().dominators.value_dominates(self.ir, value, holder)
                };
                if record.kind == RecordKind::Value && values.iter().any(is_missing) {
                    if let [value] = values[..] {
                        moved.push((value, record));
                        continue;
                    }
                    kill(self.ir, &mut record);
                }
                self.ir.records_mut(holder).push(record);
            }
            for (value, record) in moved {
                let ir = &mut *self.ir;
                let pos =
                    if ir[value].op == Op::Phi { ir.pos_after_phis(ir[value].parent) } else { ir.pos_after(value) };
                ir.records_mut(pos.inst().unwrap_or(holder)).insert(0, record);
            }
        }
    }

    /// Gathers the probes of each block at its start.
    pub(super) fn place_probes(&mut self) {
        let ir = &mut *self.ir;
        let is_probe = |ir: &Module, inst| ir.intrinsic(inst) == Some(intrinsic::PSEUDOPROBE);
        for block in ir.blocks(self.function).to_vec() {
            let Some(start) = ir.pos_after_phis(block).inst() else { continue };
            let Some(first) = ir.insts_from(start).find(|&inst| !is_probe(ir, inst)) else { continue };
            for probe in ir.insts_from(first).filter(|&inst| is_probe(ir, inst)).collect::<Vec<_>>() {
                ir.place(probe, if first == start { Pos::Ahead(first) } else { Pos::Before(first) });
            }
        }
    }
}
