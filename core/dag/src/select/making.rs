//! Makes the result of a rule that fits, and puts it in the place of the root.

use std::cell::Cell;
use std::rc::Rc;

use mir::{DescFlags, Opcode, RegClass, SubReg, op};

use super::Hooks;
use super::rules::{self, Parts, Place, Slot};
use crate::graph::Types;
use crate::prelude::*;

type Expression = rules::Expression<Dag>;
type Instruction = rules::Instruction<Dag>;

const TOUCHES_MEMORY: DescFlags = DescFlags::MAY_LOAD.union(DescFlags::MAY_STORE);

struct Maker<'m> {
    at: At<'m>,
    hooks: Rc<dyn Hooks>,
    root: Node,
    found: &'m [Parts],
    /// If the root has a chain, instructions with effects follow one another on it.
    chain: Cell<Option<Value>>,
    /// The root's access, until an instruction has taken it.
    mem: Cell<Option<MemOperand>>,
    is_strict: bool,
    may_trap: bool,
}

pub(super) fn replace(d: &Dag, root: Node, result: &Expression, found: &[Parts]) {
    let maker = Maker {
        at: d.at(root),
        hooks: d.hooks(),
        root,
        found,
        chain: Cell::new(d.chain_in(root)),
        mem: Cell::new(d.access(root).map(|access| access.mem)),
        is_strict: d.op(root).is_strict(),
        may_trap: d.op(root).is_strict() && !d.flags(root).contains(Flags::NO_FP_EXCEPTION),
    };
    if let Expression::Instruction(instruction) = result {
        let mut mark = d.event_mark();
        maker.instruction(instruction, true);
        for event in d.events_since(&mut mark) {
            if let crate::Event::Deleted { node, twin: None } = event {
                d.rescue_variables(node);
            }
        }
        return;
    }
    let value = maker.value(result);
    if let Some(chain) = maker.chain.get().filter(|_| d.value_count(root) > 0) {
        d.replace_value(root.result(d.value_count(root)), chain);
    }
    d.replace_value(root.into(), value);
    d.delete_trees(vec![root]);
}

/// Whether the root and the names that lead the operands take as many dwords as the instruction's registers have.
pub(super) fn fills_registers(d: &Dag, root: Node, result: &Expression, found: &[Parts]) -> bool {
    let Expression::Instruction(instruction) = result else { return true };
    let (func, desc) = (d.func(), d.func().facts.desc(instruction.opcode));
    let classes = (0..desc.num_operands()).filter_map(|index| desc.operand(index)?.class(func.hw_mode));
    let inputs = instruction.operands.iter().map_while(|operand| match operand {
        (Place::Next, Expression::Variable(name)) => found[*name].get(Slot::Main),
        _ => None,
    });
    [root.into()].into_iter().chain(inputs).zip(classes).all(|(value, class)| {
        d.op(value) == Op::TargetConstant || d.ty(value).bits().div_ceil(32) * 32 == func.facts.class_bits(class).into()
    })
}

impl Maker<'_> {
    fn parts(&self, expression: &Expression) -> Parts {
        match expression {
            Expression::Variable(name) => self.found[*name].clone(),
            _ => self.value(expression).into(),
        }
    }

    fn value(&self, expression: &Expression) -> Value {
        let (at, d) = (self.at, self.at.d);
        let part = |name: usize, field: &str| {
            self.found[name].field(field).unwrap_or_else(|| {
                d.fail(self.root, Error::bug(format!("a rule for {} lacks `{field}`", d.op_name(self.root))));
                at.imm(0)
            })
        };
        match expression {
            Expression::Variable(name) => part(*name, "value"),
            Expression::Field(name, field) => part(*name, field),
            Expression::Immediate(name) => at.immediate(part(*name, "value")),
            Expression::Number(ty, number) => at.target_int(*ty, *number),
            Expression::Register(ty, reg) => at.register(*ty, *reg),
            Expression::Made(maker, inputs) => maker(at, &inputs.iter().map(|it| self.value(it)).collect::<Values>()),
            Expression::Computed(compute, inputs) => {
                let numbers: Vec<i64> = inputs.iter().map(|it| d.i64(self.value(it)).unwrap_or(0)).collect();
                let number = compute(&d.func(), &numbers);
                at.imm(number)
            }
            Expression::Instruction(instruction) => self.instruction(instruction, false),
        }
    }

    fn instruction(&self, instruction: &Instruction, is_root: bool) -> Value {
        let (at, d, opcode) = (self.at, self.at.d, instruction.opcode);
        let (desc, mut copies) = (d.func().facts.desc(opcode), Vec::new());
        let mut given = Vec::with_capacity(instruction.operands.len());
        for (place, expression) in &instruction.operands {
            match place {
                Place::Next => given.push((None, self.parts(expression))),
                Place::Named(name) => given.push((Some(&name[..]), self.parts(expression))),
                Place::Register(reg) => copies.push((*reg, self.value(expression))),
            }
        }
        let mut args = at.arrange(opcode, &given);
        if let Some(first) = instruction.rest {
            args.extend(d.operands(self.root).into_iter().skip(first));
        }
        let mut types = self.result_types(instruction, &args, is_root);
        let mut glue = d.glue_in(self.root).filter(|_| is_root && !d.op(self.root).is_intrinsic());
        let mut chain = self.chain.get();
        for (reg, value) in copies {
            let copy = at.glued_copy_to(chain.unwrap_or(Value::ENTRY), reg, value, glue);
            chain = Some(copy);
            glue = Some(copy.result(1));
        }
        let has_effects = desc.flags().intersects(TOUCHES_MEMORY | DescFlags::SIDE_EFFECTS)
            || self.is_strict && desc.has(DescFlags::MAY_RAISE_FP_EXCEPTION);
        let chain_place = (self.chain.get().is_some() && (is_root || has_effects)).then_some(types.len());
        if chain_place.is_some() {
            args.extend(chain);
            types.push(Ty::OTHER);
        }
        args.extend(glue);
        types.extend(d.types(self.root).into_iter().filter(|&ty| is_root && ty == Ty::GLUE));
        let node = if is_root {
            d.select_typed(self.root, opcode, &types, &args)
        } else {
            at.machine(opcode, types, args).node
        };
        if let Some(place) = chain_place {
            self.chain.set(Some(node.result(place)));
        }
        if desc.has(DescFlags::MAY_RAISE_FP_EXCEPTION) && !self.may_trap {
            d.set_flags(node, d.flags(node) | Flags::NO_FP_EXCEPTION);
        }
        if (is_root || desc.flags().intersects(TOUCHES_MEMORY))
            && let Some(mem) = self.mem.take()
        {
            let needed = if mem.is_load() { DescFlags::MAY_LOAD } else { DescFlags::MAY_STORE };
            d.set_mems(node, if desc.has(needed) { vec![mem] } else { Vec::new() });
        }
        node.into()
    }

    fn result_types(&self, instruction: &Instruction, args: &[Value], is_root: bool) -> Types {
        let (d, opcode) = (self.at.d, instruction.opcode);
        let mut stated: Types = instruction.ty.into_iter().collect();
        if is_root && stated.is_empty() {
            stated.extend_from_slice(&d.types(self.root)[..d.value_count(self.root)]);
        }
        let defs = d.func().facts.desc(opcode).num_defs();
        let natural = |index: usize| if index == 0 { natural_type(d, opcode, args) } else { Ty::I1 };
        let own = (0..defs).map(|index| stated.get(index).copied().unwrap_or_else(|| natural(index)));
        own.chain(self.hooks.implicit_result(opcode)).collect()
    }
}

/// Integers that fill the first result.
fn natural_type(d: &Dag, opcode: Opcode, args: &[Value]) -> Ty {
    let (func, number) = (d.func(), |slot: usize| d.u64(args[slot]).unwrap_or(0) as u16);
    let bits = match opcode {
        op::COPY | op::COPY_TO_REGCLASS | op::INSERT_SUBREG => return d.ty(args[0]),
        op::EXTRACT_SUBREG => func.facts.sub_reg_bits(SubReg(number(1))),
        op::REG_SEQUENCE => func.facts.class_bits(RegClass(number(0))),
        _ => {
            let class = func.facts.desc(opcode).operand(0).and_then(|it| it.class(func.hw_mode));
            class.map_or(32, |class| func.facts.class_bits(class))
        }
    };
    if bits <= 64 { Ty::int(bits) } else { Ty::I32.with_lanes(bits / 32) }
}

impl At<'_> {
    /// A constant as an immediate. That of a float holds its bits.
    pub fn immediate(self, constant: Value) -> Value {
        match self.d.int(constant).or_else(|| self.d.float(constant).map(Float::to_bits)) {
            Some(number) => self.target_constant(Ty::int(number.bits()), &number),
            None => constant,
        }
    }

    /// The inputs of an instruction. Those that are not given are 0.
    pub fn arrange(self, opcode: Opcode, given: &[(Option<&str>, Parts)]) -> Values {
        let (d, desc) = (self.d, self.d.func().facts.desc(opcode));
        let lacks = |[stem, ending]: [&str; 2], value: Value| {
            if !d.is_zero(value) {
                d.fail_at(self.loc.origin, Error::bug(format!("{} has no `{stem}{ending}`", desc.name())));
            }
        };
        let inputs = d.hooks::<dyn Hooks>().naming().arrange(desc, given, lacks);
        inputs.into_iter().map(|input| input.unwrap_or_else(|| self.imm(0))).collect()
    }
}
