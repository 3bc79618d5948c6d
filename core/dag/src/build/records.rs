//! Turns the IR's debug records into bindings of variables.
//!
//! ```text
//! #dbg_value(i32 %x, !v, !DIExpression())     =>   !v is in the node for %x, or in its registers if it is another block's
//! #dbg_declare(ptr %slot, !v, !DIExpression())   =>   !v is in that stack object, all through the function
//! ```

use ir::{Constant, DebugRecord, MdId, Metadata, Op as IrOp, RecordKind, ValueId};
use ir_passes::edit::records::{EXPRESSION, VARIABLE, located_values};
use ir_passes::edit::salvage::from_first_operand;
use mir::{FrameIndex, FrameVariable, Reg, SavePlace};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Builder;
use crate::prelude::*;
use crate::variables::{Binding, Formula, Label, Place};

#[derive(Default)]
pub(super) struct Records {
    /// Bindings to values for which this block has no node yet.
    waiting: indexmap::IndexMap<ValueId, Vec<Binding>, FxBuildHasher>,
    /// The first piece of each argument that only records name. They last for the entry block.
    pub unused_arguments: FxHashMap<ValueId, Value>,
    /// The arguments that are on the stack, or point to their copy there.
    pub argument_slots: FxHashMap<ValueId, FrameIndex>,
    pub described_arguments: FxHashSet<ValueId>,
    /// The bindings that hold when the function is entered.
    pub on_entry: Vec<Binding>,
    pub is_in_entry: bool,
}

impl Builder<'_> {
    /// Notes the variables that have one place in the frame.
    pub(super) fn declare_variables(&self) -> Result<()> {
        let ir = self.ir;
        let records = ir.body(self.d.function).flat_map(|inst| &ir[inst].records);
        for record in records.filter(|record| record.kind != RecordKind::Label) {
            let binding = self.unplaced(record);
            if ir.module_flag_uint("debug-info-assignment-tracking").is_some_and(|it| it != 0) {
                return Err(Error::unsupported("assignment tracking in instruction selection"));
            }
            if binding.formula.expression().is_entry_value() {
                return Err(Error::unsupported("entry values in instruction selection"));
            }
            if let Some((slot, offset)) = self.home_of(record) {
                let func = &mut *self.d.func_mut();
                let expression = Some(binding.formula.after(0, &ir::Expression::offset(offset), false).intern(func));
                let (variable, loc) = (Some(binding.variable), Some(binding.loc));
                func.frame.variables.push(FrameVariable { place: SavePlace::Stack(slot), variable, expression, loc });
            }
        }
        Ok(())
    }

    /// The stack object and the offset in it that a record declares.
    fn home_of(&self, record: &DebugRecord) -> Option<(FrameIndex, i64)> {
        let (ir, mut offset) = (self.ir, 0i64);
        let mut address = ir.md_value(record.operands[0]).filter(|_| record.kind == RecordKind::Declare)?;
        while let Some(step) = ir.operation(address) {
            offset = offset.wrapping_add(match step.op {
                IrOp::GetElementPtr if ir.flags(address).contains(ir::Flags::INBOUNDS) => {
                    ir.constant_gep_offset(step)?
                }
                IrOp::BitCast | IrOp::AddrSpaceCast => 0,
                _ => break,
            });
            address = step.operands[0];
        }
        let slot = self.slots.borrow().get(&address).or(self.records.borrow().argument_slots.get(&address)).copied();
        Some((slot?, offset))
    }

    fn unplaced(&self, record: &DebugRecord) -> Binding {
        Binding {
            variable: record.operands[VARIABLE],
            loc: record.operands[record.operands.len() - 1],
            formula: Formula::of(self.ir, record.operands[EXPRESSION]),
            places: Vec::new(),
            order: self.loc.get().order,
            is_address: record.kind == RecordKind::Declare,
            is_list: matches!(self.ir.md(record.operands[0]), Metadata::ArgList(_)),
            anchors: Vec::new(),
            goes_first: false,
            is_settled: false,
        }
    }

    pub(super) fn read_record(&self, record: &DebugRecord) {
        if let (RecordKind::Label, &[label, loc]) = (record.kind, &record.operands[..]) {
            return self.d.variables.borrow_mut().labels.push(Label { label, loc, order: self.loc.get().order });
        }
        let (binding, values) = (self.unplaced(record), located_values(self.ir, record));
        self.stop_waiting(|it| it.variable == binding.variable && it.formula.overlaps(&binding.formula));
        let is_undefined =
            |&value: &ValueId| matches!(self.ir.as_constant(value), Some(Constant::Undef | Constant::Poison));
        let is_lost = values.is_empty() || values.iter().any(is_undefined);
        if binding.is_address {
            if !is_lost && self.home_of(record).is_none() {
                self.bind_address(binding, values[0]);
            }
        } else if is_lost {
            self.bind_at(
                Binding { formula: binding.formula.without_value(), is_list: false, ..binding },
                Place::Nowhere,
            );
        } else if self.try_binding(&binding, &values).is_none() {
            match binding.is_list {
                true => self.d.bind(Binding { places: vec![Place::Nowhere; values.len()], ..binding }),
                false => self.records.borrow_mut().waiting.entry(values[0]).or_default().push(binding),
            }
        }
    }

    pub(super) fn bind_at(&self, binding: Binding, place: Place) {
        self.d.bind(Binding { places: vec![place], ..binding });
    }

    fn node_for(&self, value: ValueId) -> Option<Value> {
        self.values.borrow().get(&value).or(self.records.borrow().unused_arguments.get(&value)).copied()
    }

    pub(super) fn is_parameter(&self, variable: MdId) -> bool {
        self.ir.di(variable).is_some_and(|it| it.uint("arg") != 0)
    }

    /// Whether the variable is a parameter of this very function, and not of one that was inlined.
    pub(super) fn binds_own_parameter(&self, binding: &Binding) -> bool {
        self.is_parameter(binding.variable) && self.ir.inlining_chain(binding.loc).nth(1).is_none()
    }

    fn bind_address(&self, binding: Binding, address: ValueId) {
        let (node, is_argument) = (self.node_for(address), self.ir.as_param(address).is_some());
        let goes_first = is_argument || self.is_parameter(binding.variable);
        let binding = Binding { goes_first, ..binding };
        match (node, node.and_then(|node| self.d.frame_index(node))) {
            _ if !is_argument && self.ir.users(address).next().is_none() => {}
            (_, Some(slot)) if goes_first => self.bind_at(binding, Place::Frame(slot)),
            _ if is_argument => _ = self.bind_on_entry(&binding, address, node),
            (Some(node), _) => self.bind_at(binding, Place::Node(node)),
            (None, _) => {}
        }
    }

    /// Gives nothing if one of the values is nowhere to be found yet.
    fn try_binding(&self, unplaced: &Binding, values: &[ValueId]) -> Option<()> {
        let mut binding = unplaced.clone();
        for &value in values {
            let place = match (self.fixed_place(value), self.node_for(value)) {
                (Some(place), _) => place,
                (_, Some(node)) if !binding.is_list && self.bind_on_entry(&binding, value, Some(node)) => {
                    return Some(());
                }
                (_, Some(node)) if let Some(slot) = self.d.frame_index(node) => {
                    binding.anchors.push(node.node);
                    Place::Frame(slot)
                }
                (_, Some(node)) => Place::Node(node),
                _ if self.ir.as_param(value).is_some() && self.binds_own_parameter(&binding) => return None,
                _ => match self.carriers(value)?[..] {
                    [(reg, _)] => Place::Reg(reg),
                    _ if binding.is_list => return None,
                    ref several => {
                        self.bind_in_pieces(&binding, several);
                        return Some(());
                    }
                },
            };
            binding.places.push(place);
        }
        self.d.bind(binding);
        Some(())
    }

    fn fixed_place(&self, value: ValueId) -> Option<Place> {
        match self.ir.as_constant(value) {
            Some(Constant::Int(_) | Constant::Float(_) | Constant::Null) => Some(Place::Constant(value)),
            Some(Constant::Undef | Constant::Poison) => Some(Place::Nowhere),
            Some(_) => {
                self.ir.operation(value).filter(|it| it.op == IrOp::IntToPtr).map(|it| Place::Constant(it.operands[0]))
            }
            None => self.slots.borrow().get(&value).copied().map(Place::Frame),
        }
    }

    /// The registers in which a value crosses blocks.
    pub(super) fn carriers(&self, value: ValueId) -> Option<Vec<(Reg, Ty)>> {
        let first = *self.registers.borrow().get(&value)?;
        Some(self.registers_from(first, value))
    }

    fn bind_in_pieces(&self, binding: &Binding, registers: &[(Reg, Ty)]) {
        let whole = binding.formula.piece_bits().or(self.ir.variable_bits(binding.variable)).unwrap_or(0);
        let mut offset = 0;
        for &(reg, ty) in registers {
            let bits = u64::from(ty.width()).min(whole - offset);
            if let Some(formula) = binding.formula.piece(offset, bits).filter(|_| bits > 0) {
                self.bind_at(Binding { formula, ..binding.clone() }, Place::Reg(reg));
                offset += bits;
            }
        }
    }

    /// Places the bindings that have waited for this node. Gives the node.
    pub(super) fn found_node(&self, value: ValueId, node: Value) -> Value {
        let waiting = self.records.borrow_mut().waiting.get_mut(&value).map(std::mem::take);
        for binding in waiting.into_iter().flatten().filter(|it| !self.bind_on_entry(it, value, Some(node))) {
            let order = binding.order.max(self.d.loc(node).order);
            self.bind_at(
                Binding { order, ..binding },
                self.d.frame_index(node).map_or(Place::Node(node), Place::Frame),
            );
        }
        node
    }

    /// Computes each of these waiting variables from an operand of its value, or gives it up.
    fn stop_waiting(&self, is_meant: impl Fn(&Binding) -> bool) {
        let mut meant = Vec::new();
        for (&value, waiting) in &mut self.records.borrow_mut().waiting {
            meant.extend(waiting.extract_if(.., |it| is_meant(it)).map(|binding| (value, binding)));
        }
        for (mut value, mut binding) in meant {
            while self.try_binding(&binding, &[value]).is_none() {
                let Some(words) = from_first_operand(self.ir, value) else {
                    self.bind_at(Binding { order: self.loc.get().order, ..binding }, Place::Nowhere);
                    break;
                };
                binding.formula = binding.formula.after(0, &words, true);
                value = self.ir[value].operands[0];
            }
        }
    }

    pub(super) fn close_records(&self) {
        self.stop_waiting(|_| true);
        let records = &mut *self.records.borrow_mut();
        records.waiting.clear();
        records.unused_arguments.clear();
    }
}
