//! Writes arithmetic at a [`Site`].

use mir::ir::{Float, FloatKind};
use mir::{At, Inst, Intrinsic, MemOperand, NewInst, Predicate};

use super::prelude::*;

/// A register, or a number that is made a constant when it is used.
pub trait Arg {
    fn in_register(self, m: Site, ty: Llt) -> Reg;
}

impl Arg for Reg {
    fn in_register(self, _: Site, _: Llt) -> Reg {
        self
    }
}

impl Arg for Int {
    fn in_register(self, m: Site, ty: Llt) -> Reg {
        m.wide_int(ty, self)
    }
}

impl Arg for f64 {
    fn in_register(self, m: Site, ty: Llt) -> Reg {
        m.float(ty, self)
    }
}

macro_rules! integer_args {
    ($($ty:ty)*) => {$(
        impl Arg for $ty {
            fn in_register(self, m: Site, ty: Llt) -> Reg {
                m.int(ty, self)
            }
        }
    )*};
}
integer_args!(i32 u32);

macro_rules! operations {
    (unary: $($one:ident $one_op:ident)*; binary: $($two:ident $two_op:ident)*; casts: $($cast:ident $cast_op:ident)*) => {
        impl Site<'_, '_> {
            $(pub fn $one(self, x: Reg) -> Reg {
                self.op($one_op, &[x])
            })*
            $(pub fn $two(self, x: Reg, y: impl Arg) -> Reg {
                self.op($two_op, &[x, y.in_register(self, self.ty(x))])
            })*
            $(pub fn $cast(self, dest: impl Into<Dest>, x: Reg) -> Reg {
                self.cast($cast_op, dest, x)
            })*
        }
    };
}

operations! {
    unary: fneg G_FNEG fabs G_FABS ftrunc G_INTRINSIC_TRUNC;
    binary: add G_ADD sub G_SUB mul G_MUL umulh G_UMULH urem G_UREM and G_AND or G_OR xor G_XOR shl G_SHL lshr G_LSHR
        ashr G_ASHR smin G_SMIN smax G_SMAX umin G_UMIN fadd G_FADD fsub G_FSUB fmul G_FMUL ldexp G_FLDEXP
        copysign G_FCOPYSIGN;
    casts: copy COPY trunc G_TRUNC zext G_ZEXT sext G_SEXT anyext G_ANYEXT bitcast G_BITCAST ptrtoint G_PTRTOINT
        inttoptr G_INTTOPTR fpext G_FPEXT fptrunc G_FPTRUNC fptosi G_FPTOSI fptoui G_FPTOUI sitofp G_SITOFP
        uitofp G_UITOFP
}

impl Site<'_, '_> {
    pub fn to(self, dest: impl Into<Dest>) -> Self {
        Self { dest: Some(dest.into()), ..self }
    }

    pub fn with(self, flags: InstFlags) -> Self {
        Site { flags, ..self }
    }

    /// What it writes has the flags of the instruction.
    pub fn flagged(self) -> Self {
        self.with(self.own_flags())
    }

    /// Goes before `inst`, and takes its place in the source too.
    pub fn go_to(self, inst: Inst) {
        self.edit(|b| b.loc = b[inst].loc);
        self.move_to(inst);
    }

    pub fn move_to(self, at: impl Into<At>) {
        self.edit(|b| b.go_to(at));
    }

    pub fn step(self) {
        self.edit(|b| b.step());
    }

    /// While `write` runs, nothing is folded or used again.
    pub fn verbatim<T>(self, write: impl FnOnce() -> T) -> T {
        let was = self.edit(|b| std::mem::replace(&mut b.is_verbatim, true));
        let result = write();
        self.edit(|b| b.is_verbatim = was);
        result
    }

    pub fn fresh(self, dest: impl Into<Dest>) -> Reg {
        self.edit(|b| b.register(dest))
    }

    pub fn type_for(self, dest: impl Into<Dest>) -> Llt {
        self.edit(|b| b.type_for(dest.into()))
    }

    pub fn emit(self, new: NewInst) -> Inst {
        self.edit(|b| b.add(new.flags(self.flags)))
    }

    pub fn set_reg(self, index: usize, reg: Reg) {
        self.edit(|b| b.set_reg(self.inst.op(index), reg));
    }

    pub fn set_opcode(self, opcode: Opcode) {
        self.edit(|b| b.set_opcode(self.inst, opcode));
    }

    pub fn op(self, opcode: Opcode, inputs: &[Reg]) -> Reg {
        let operands: Vec<Operand> = inputs.iter().map(|&input| input.into()).collect();
        self.op_on(opcode, || self.ty(inputs[0]), &operands)
    }

    fn op_on(self, opcode: Opcode, ty: impl FnOnce() -> Llt, inputs: &[Operand]) -> Reg {
        let dest = self.dest.unwrap_or_else(|| ty().into());
        self.edit(|b| b.op_with(opcode, dest, inputs, self.flags))
    }

    pub fn several(self, opcode: Opcode, dests: &[Dest], inputs: &[Operand]) -> Vec<Reg> {
        self.edit(|b| b.op_to_several(opcode, dests, inputs, self.flags))
    }

    /// An operation that gives a value and a condition, such as a carry.
    pub fn carrying(self, opcode: Opcode, inputs: &[Reg]) -> [Reg; 2] {
        let ty = self.type_for(self.dest.unwrap_or(self.ty(inputs[0]).into()));
        let operands: Vec<Operand> = inputs.iter().map(|&input| input.into()).collect();
        let results = self.several(opcode, &[ty.into(), ty.with_bits(1).into()], &operands);
        [results[0], results[1]]
    }

    pub fn cast(self, opcode: Opcode, dest: impl Into<Dest>, x: Reg) -> Reg {
        self.to(dest).op(opcode, &[x])
    }

    /// Extends with `opcode`, truncates or copies, as the sizes ask.
    pub fn resize(self, opcode: Opcode, dest: impl Into<Dest>, x: Reg) -> Reg {
        let dest = dest.into();
        match self.type_for(dest).bits().cmp(&self.bits(x)) {
            std::cmp::Ordering::Less => self.trunc(dest, x),
            std::cmp::Ordering::Equal => self.copy(dest, x),
            std::cmp::Ordering::Greater => self.cast(opcode, dest, x),
        }
    }

    /// The same bits as another type.
    pub fn reinterpret(self, dest: impl Into<Dest>, x: Reg) -> Reg {
        let dest = dest.into();
        match (self.ty(x), self.type_for(dest)) {
            (from, to) if from == to => self.copy(dest, x),
            (from, _) if from.address_space.is_some() => self.ptrtoint(dest, x),
            (_, to) if to.address_space.is_some() => self.inttoptr(dest, x),
            _ => self.bitcast(dest, x),
        }
    }

    pub fn int(self, dest: impl Into<Dest>, number: impl Into<i128>) -> Reg {
        self.edit(|b| b.int(dest, number))
    }

    pub fn wide_int(self, dest: impl Into<Dest>, number: Int) -> Reg {
        self.edit(|b| b.wide_int(dest.into(), number))
    }

    /// As in llc, the number is a half in any type that is no float or double.
    pub fn float(self, ty: Llt, number: f64) -> Reg {
        let kind = if matches!(ty.element_bits, 32 | 64) { ty.float_kind() } else { FloatKind::Half };
        self.exact_float(ty, Float::from_f64(kind, number))
    }

    pub fn exact_float(self, ty: Llt, number: Float) -> Reg {
        self.edit(|b| b.float(ty.into(), number))
    }

    pub fn undef(self, dest: impl Into<Dest>) -> Reg {
        self.to(dest).op(G_IMPLICIT_DEF, &[])
    }

    pub fn not(self, x: Reg) -> Reg {
        self.xor(x, -1)
    }

    pub fn neg(self, x: Reg) -> Reg {
        self.sub(self.int(self.ty(x), 0), x)
    }

    pub fn fma(self, x: Reg, y: Reg, z: Reg) -> Reg {
        self.op(G_FMA, &[x, y, z])
    }

    /// With a condition, an immediate or a count as the last operand.
    pub fn op_imm(self, opcode: Opcode, x: Reg, number: u32) -> Reg {
        self.op_on(opcode, || self.ty(x), &[x.into(), Operand::Imm(number.into())])
    }

    pub fn low_bits(self, x: Reg, count: u32) -> Reg {
        self.and(x, Int::low_ones(self.ty(x).element_bits, count))
    }

    /// `predicate` is as MIR spells it.
    pub fn icmp(self, predicate: &str, x: Reg, y: impl Arg) -> Reg {
        self.compare(G_ICMP, predicate, x, y.in_register(self, self.ty(x)))
    }

    pub fn fcmp(self, predicate: &str, x: Reg, y: impl Arg) -> Reg {
        self.compare(G_FCMP, predicate, x, y.in_register(self, self.ty(x)))
    }

    fn compare(self, opcode: Opcode, predicate: &str, x: Reg, y: Reg) -> Reg {
        let predicate = Predicate::named(predicate, opcode == G_ICMP).expect("it is a predicate");
        self.op_on(opcode, || self.ty(x).with_bits(1), &[Operand::Predicate(predicate), x.into(), y.into()])
    }

    pub fn select(self, condition: Reg, yes: Reg, no: Reg) -> Reg {
        self.op_on(G_SELECT, || self.ty(yes), &[condition.into(), yes.into(), no.into()])
    }

    /// An intrinsic that has no effects.
    pub fn call(self, intrinsic: Intrinsic, inputs: &[Reg]) -> Reg {
        let result = self.fresh(self.dest.unwrap_or_else(|| self.ty(inputs[0]).into()));
        let operands = inputs.iter().map(|&input| input.into());
        self.emit(build(G_INTRINSIC).def(result).op(Operand::Intrinsic(intrinsic)).ops(operands));
        result
    }

    /// An address within the same object.
    pub fn offset(self, address: Reg, distance: Reg) -> Reg {
        self.with(InstFlags::NO_UNSIGNED_WRAP | InstFlags::IN_BOUNDS).op(G_PTR_ADD, &[address, distance])
    }

    pub fn load(self, opcode: Opcode, dest: impl Into<Dest>, address: Reg, mem: MemOperand) -> Reg {
        let result = self.fresh(dest);
        self.emit(build(opcode).def(result).reg(address).mem(mem));
        result
    }

    pub fn store(self, value: Reg, address: Reg, mem: MemOperand) {
        self.emit(build(G_STORE).reg(value).reg(address).mem(mem));
    }

    /// Has the instruction read a cast of an operand.
    pub fn cast_input(self, index: usize, opcode: Opcode, ty: Llt) {
        self.set_reg(index, self.cast(opcode, ty, self.reg(index)));
    }

    /// Has the instruction write a value of type `ty`, which is cast back after it.
    pub fn cast_result(self, index: usize, opcode: Opcode, ty: Llt) {
        self.step();
        self.cast_result_here(index, opcode, ty);
    }

    pub(super) fn cast_result_here(self, index: usize, opcode: Opcode, ty: Llt) {
        let made = self.fresh(ty);
        self.cast(opcode, self.reg(index), made);
        self.set_reg(index, made);
    }

    /// Calls `visit` for each value of a phi, with the builder at the end of the block that it comes from.
    pub(super) fn for_incoming(self, mut visit: impl FnMut(usize)) {
        for index in (1..self.num_operands()).step_by(2) {
            if let Some(block) = self.operand(index + 1).as_block() {
                self.move_to(self.read(|func| func.before_terminators(block)));
                visit(index);
            }
        }
        self.move_to(self.read(|func| func.after_phis(func.block_of(self.inst))));
    }
}
