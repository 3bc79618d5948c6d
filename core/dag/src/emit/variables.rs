//! Writes `DBG_VALUE` and `DBG_LABEL`: right after the instruction that makes the value if the record came right after it in
//! the IR, and else before the first instruction for what follows the record.

use ir::Constant;
use mir::{Function, Inst, Operand, Reg, RegFlags, build, op};
use rustc_hash::FxHashSet;
use support::Arrange;

use super::Emitter;
use crate::prelude::*;
use crate::variables::{Binding, Place};

/// Instructions with the number of the IR instruction that they are the first for, and debug values with their own.
#[derive(Default)]
pub(super) struct Marks {
    insts: Vec<(u32, Inst)>,
    begun: FxHashSet<u32>,
}

fn named(reg: Reg) -> Operand {
    reg.with(RegFlags::DEBUG)
}

fn integer(func: &mut Function, number: Int) -> Operand {
    match number.bits() {
        1 => Operand::Imm((!number.is_zero()).into()),
        ..=64 => Operand::Imm(number.to_i64().unwrap_or(0)),
        bits => {
            let ty = func.ir_mut().int_type(bits);
            Operand::TypedImm(func.ir_mut().int_of(ty, number))
        }
    }
}

/// `register` gives that of a node's value.
fn debug_value(d: &Dag, func: &mut Function, at: mir::Pos, binding: &Binding, register: impl Fn(Value) -> Reg) -> Inst {
    let mut formula = binding.formula.clone();
    let mut places = Vec::new();
    for &place in &binding.places {
        places.push(match place {
            Place::Node(value) => named(register(value)),
            Place::Reg(reg) => named(reg),
            Place::Frame(slot) => Operand::Frame(slot),
            Place::Nowhere => named(Reg::NONE),
            Place::Constant(value) => match func.ir.as_constant(value).cloned() {
                Some(Constant::Int(mut number)) => {
                    if !binding.is_list {
                        (number, formula) = formula.applied_to(number);
                    }
                    integer(func, number)
                }
                Some(Constant::Float(_)) => Operand::FloatImm(value),
                Some(Constant::Null) => Operand::Imm(0),
                _ => named(Reg::NONE),
            },
        });
    }
    let about = [binding.variable, formula.known().unwrap_or(binding.variable)].map(Operand::Metadata);
    let kind = if binding.is_address { Operand::Imm(0) } else { named(Reg::NONE) };
    let new = match binding.is_list {
        true => build(op::DBG_VALUE_LIST).ops(about).ops(places),
        false => build(op::DBG_VALUE).ops(places).op(kind).ops(about),
    };
    let inst = func.emit(at, new.loc(Some(binding.loc)));
    if formula.known().is_none() {
        d.new_formulas.borrow_mut().push((inst, formula));
    }
    inst
}

impl Emitter<'_> {
    fn binding(&self, index: usize) -> Binding {
        self.d.variables.borrow().bindings[index].clone()
    }

    fn write(&self, mut binding: Binding, at: mir::Pos) -> Inst {
        if binding.is_lost(self.d) {
            binding = binding.without_value();
        }
        let func = &mut *self.d.func_mut();
        debug_value(self.d, func, at, &binding, |value| self.registers.get(&value).copied().unwrap_or(Reg::NONE))
    }

    fn end(&self) -> mir::Pos {
        self.d.func().end(self.d.block())
    }

    pub(super) fn write_first_variables(&self) {
        if self.d.block() == self.d.func().entry() {
            let variables = self.d.variables.borrow();
            variables.bindings.iter().filter(|it| it.goes_first).for_each(|it| _ = self.write(it.clone(), self.end()));
        }
    }

    /// `before` was the block's last instruction until `node` was written.
    pub(super) fn write_variables_of(&mut self, node: Node, before: Option<Inst>) {
        let (d, order) = (self.d, self.d.loc(node).order);
        let is_first = order != 0 && !self.marks.begun.contains(&order);
        let made = before.map_or_else(|| d.func().first_inst(d.block()), |before| d.func().next(before));
        if let Some(inst) = made.filter(|_| is_first) {
            self.marks.begun.insert(order);
            self.marks.insts.push((order, inst));
        }
        let open = d.variables.borrow().open_on(node);
        for index in open {
            let binding = self.binding(index);
            let is_ready = binding.is_lost(d) || binding.values().all(|value| self.registers.contains_key(&value));
            if is_ready && (!is_first || binding.order == order) {
                d.variables.borrow_mut().bindings[index].is_settled = true;
                let mark = (binding.order, self.write(binding, self.end()));
                self.marks.insts.push(mark);
            }
        }
    }

    pub(super) fn write_other_variables(mut self) {
        let (d, block) = (self.d, self.d.block());
        let variables = d.variables.take();
        let top = d.func().after_phis(block);
        self.marks.insts.arrange_by_key(|mark| mark.0);
        let place_for = |order: u32| match self.marks.insts.partition_point(|mark| mark.0 <= order) {
            next if next == self.marks.insts.len() => None,
            0 => Some(top),
            next => Some(d.func().before(self.marks.insts[next].1)),
        };
        let mut left: Vec<Binding> =
            variables.bindings.into_iter().filter(|it| !it.is_settled && !it.goes_first).collect();
        left.arrange_by_key(|binding| binding.order);
        let bottom = d.func().before_terminators(block);
        for binding in left {
            let at = place_for(binding.order).unwrap_or(bottom);
            self.write(binding, at);
        }
        for label in variables.labels {
            if let Some(at) = place_for(label.order) {
                d.func_mut().emit(at, build(op::DBG_LABEL).op(Operand::Metadata(label.label)).loc(Some(label.loc)));
            }
        }
        lift_out_of_terminators(&mut d.func_mut(), block);
    }
}

/// Above the terminators, the value that one of them makes is not there yet.
fn lift_out_of_terminators(func: &mut Function, block: mir::Block) {
    let Some(first) = func.insts(block).find(|&inst| func[inst].is_terminator()) else { return };
    for inst in func.insts_from(first).filter(|&inst| func[inst].is_debug_value()).collect::<Vec<_>>() {
        func.set_operand(inst.op(0), named(Reg::NONE));
        func.move_to(first, inst);
    }
}

/// Binds a variable where its argument arrives, and again after the copies that take it from there.
pub(super) fn write_on_entry(d: &Dag, func: &mut Function, binding: &Binding) {
    let entry = func.entry();
    let write = |func: &mut Function, at: mir::Pos, place: Place| {
        debug_value(d, func, at, &Binding { places: vec![place], ..binding.clone() }, |_| Reg::NONE);
    };
    let reg = match binding.places[0] {
        Place::Reg(reg) if reg.is_virt() => reg,
        place => {
            write(func, func.start(entry), place);
            func.live_ins.iter().find(|it| Place::Reg(it.phys) == place).map_or(Reg::NONE, |it| it.virt)
        }
    };
    let Some(def) = reg.is_virt().then(|| func.def_of(reg)).flatten() else { return };
    write(func, func.after(def), Place::Reg(reg));
    let bits =
        |reg: Reg| func.class_of(reg).or_else(|| func.facts.minimal_class(reg)).map(|it| func.facts.class_bits(it));
    if binding.places[0] != Place::Reg(reg)
        && let [copy] = func.users(reg).collect::<Vec<_>>()[..]
        && func[copy].is_copy()
        && func.block_of(copy) == entry
        && bits(func[copy].op(0).reg()) == bits(reg)
    {
        write(func, func.after(copy), Place::Reg(func[copy].op(0).reg()));
    }
}
