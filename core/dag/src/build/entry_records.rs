//! Variables that are the function's arguments. They are bound to the registers and stack objects that these arrive in.

use ir::ValueId;
use mir::{FrameIndex, Reg};

use super::Builder;
use crate::prelude::*;
use crate::variables::{Binding, Place};

impl Builder<'_> {
    /// `first` is the argument's first piece, and `whole` its node if the function uses it.
    pub(super) fn note_arrival(&self, argument: ValueId, first: Value, whole: Option<Value>) {
        let (d, records) = (self.d, &mut *self.records.borrow_mut());
        let pair = whole.and_then(|it| d.as_op(it, Op::BuildPair)).filter(|_| d.optimises);
        let slot = pair.and_then(|[low, _]| self.slot_read_by(low)).or(d.frame_index(whole.unwrap_or(first)));
        records.argument_slots.extend(slot.map(|slot| (argument, slot)));
        if whole.is_none() {
            records.unused_arguments.insert(argument, first);
        }
    }

    fn slot_read_by(&self, value: Value) -> Option<FrameIndex> {
        self.d.frame_index(self.d.as_load(value)?.address)
    }

    /// Whether the binding is dealt with: `value` is an argument, and the variable is in it from the start.
    pub(super) fn bind_on_entry(&self, binding: &Binding, value: ValueId, node: Option<Value>) -> bool {
        if self.ir.as_param(value).is_none() {
            return false;
        }
        if !binding.is_address {
            let (is_first, records) = (self.loc.get().order == 1, &mut *self.records.borrow_mut());
            let is_own = self.binds_own_parameter(binding);
            if !records.is_in_entry || !is_first && !is_own {
                return false;
            }
            // A later record of a parameter is an assignment to it.
            if is_own && !records.described_arguments.insert(value) && !is_first {
                return !self.values.borrow().contains_key(&value);
            }
        }
        let sources = node.map_or(Vec::new(), |node| self.source_registers(node));
        let own_slot = self.records.borrow().argument_slots.get(&value).copied();
        let place = match (own_slot, &sources[..]) {
            (Some(slot), _) => Place::Frame(slot),
            (_, &[(reg, _)]) => {
                Place::Reg(self.d.func().live_ins.iter().find(|it| it.virt == reg).map_or(reg, |it| it.phys))
            }
            _ if let Some(slot) = node.and_then(|it| self.slot_read_by(self.d.without_bitcasts(it))) => {
                Place::Frame(slot)
            }
            _ => match self.carriers(value).unwrap_or(sources)[..] {
                [] => return false,
                [(reg, _)] => Place::Reg(reg),
                ref several => {
                    self.enter_in_pieces(binding, several);
                    return true;
                }
            },
        };
        self.enter(binding.clone(), place);
        true
    }

    fn enter(&self, binding: Binding, place: Place) {
        let is_address = binding.is_address || matches!(place, Place::Frame(_));
        self.records.borrow_mut().on_entry.push(Binding { places: vec![place], is_address, ..binding });
    }

    fn enter_in_pieces(&self, binding: &Binding, registers: &[(Reg, Ty)]) {
        let mut offset = 0;
        for &(reg, ty) in registers {
            let left = binding.formula.piece_bits().unwrap_or(u64::MAX).saturating_sub(offset);
            match binding.formula.piece(offset, left.min(ty.width().into())) {
                _ if left == 0 => break,
                Some(formula) => self.enter(Binding { formula, ..binding.clone() }, Place::Reg(reg)),
                None => {
                    let order = self.loc.get().order;
                    self.bind_at(
                        Binding { order, is_address: false, goes_first: false, ..binding.clone() },
                        Place::Nowhere,
                    );
                }
            }
            offset += u64::from(ty.width());
        }
    }

    /// The registers that a node is put together from.
    fn source_registers(&self, value: Value) -> Vec<(Reg, Ty)> {
        let d = self.d;
        match d.op(value) {
            Op::CopyFromReg => d.as_copy_from(value.node).map(|reg| (reg, d.ty(value.node))).into_iter().collect(),
            Op::Bitcast | Op::AssertZext | Op::AssertSext | Op::Truncate => self.source_registers(d.arg(value, 0)),
            Op::BuildPair | Op::BuildVector | Op::ConcatVectors => {
                d.args(value).into_iter().flat_map(|part| self.source_registers(part)).collect()
            }
            _ => Vec::new(),
        }
    }
}
