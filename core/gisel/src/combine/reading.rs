//! The words in which a rule states its shape.
//!
//! `…_of` asks for the instruction that writes a register itself, and `…_behind` looks past copies and assertions.

use mir::MemOperand;

use super::Stage;
use super::prelude::*;
use crate::legalize::{Action, Query};

pub fn both_ways<T: Copy>([a, b]: [T; 2]) -> [[T; 2]; 2] {
    [[a, b], [b, a]]
}

/// Shapes.
impl<'a, 'f> Root<'a, 'f> {
    pub fn result(self) -> Reg {
        self.reg(0)
    }

    /// The type of the result.
    pub fn own_type(self) -> Llt {
        self.ty(self.result())
    }

    /// The last `N` operands, which must be registers.
    pub fn args<const N: usize>(self) -> [Reg; N] {
        let first = self.num_operands() - N;
        std::array::from_fn(|index| self.reg(first + index))
    }

    /// The same words for another instruction.
    pub fn on(self, inst: Inst) -> Self {
        Root { site: self.at(inst), ..self }
    }

    pub fn maker(self, reg: Reg) -> Option<Self> {
        need!(reg.is_virt());
        self.def(reg).map(|def| self.on(def.inst))
    }

    pub fn maker_behind(self, reg: Reg) -> Option<Self> {
        self.source(reg).map(|def| self.on(def.inst))
    }

    pub fn op_of(self, reg: Reg, opcode: Opcode) -> Option<Self> {
        self.maker(reg).filter(|def| def.opcode() == opcode)
    }

    pub fn op_behind(self, reg: Reg, opcode: Opcode) -> Option<Self> {
        self.maker_behind(reg).filter(|def| def.opcode() == opcode)
    }

    /// Only if there are just `N` registers among the inputs.
    pub fn args_of<const N: usize>(self, reg: Reg, opcode: Opcode) -> Option<[Reg; N]> {
        self.op_of(reg, opcode)?.inputs().try_into().ok()
    }

    pub fn args_behind<const N: usize>(self, reg: Reg, opcode: Opcode) -> Option<[Reg; N]> {
        self.op_behind(reg, opcode)?.inputs().try_into().ok()
    }

    pub fn arg_of(self, reg: Reg, opcode: Opcode) -> Option<Reg> {
        self.args_of(reg, opcode).map(|[only]| only)
    }

    /// The `x` and `n` of `reg = opcode x, n`.
    pub fn by_number(self, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
        let [x, n] = self.args_of(reg, opcode)?;
        Some((x, self.number(n)?))
    }

    /// The same for an operation that commutes.
    pub fn with_number(self, reg: Reg, opcode: Opcode) -> Option<(Reg, i64)> {
        both_ways(self.args_of(reg, opcode)?).into_iter().find_map(|[x, n]| Some((x, self.number(n)?)))
    }

    /// The register that `reg` is a copy of, or else `reg`.
    pub fn original(self, reg: Reg) -> Reg {
        self.read(|func| func.beyond_copies(reg))
    }

    /// Some of llc's rules find their shape past copies, and then read the copy as if it were what they found.
    pub(crate) fn unless_misread(self, regs: &[Reg], rewrite: impl FnOnce() -> Option<Done>) -> Option<Done> {
        match regs.iter().all(|&reg| self.original(reg) == reg) {
            true => rewrite(),
            false => Some(Refused("combining a constant past a copy or an assertion, which llc misreads")),
        }
    }

    pub fn is_undef(self, reg: Reg) -> bool {
        self.op_behind(reg, G_IMPLICIT_DEF).is_some()
    }

    pub fn is_used_once(self, reg: Reg) -> bool {
        self.read(|func| func.has_one_use(reg))
    }

    /// Here a debug value is a use.
    pub(crate) fn is_mentioned_once(self, reg: Reg) -> bool {
        self.read(|func| func.all_uses(reg).take(2).count() == 1)
    }

    pub fn is_used(self, reg: Reg) -> bool {
        self.read(|func| func.has_uses(reg))
    }

    pub fn users(self, reg: Reg) -> Vec<Self> {
        self.read(|func| func.users(reg).map(|user| self.on(user)).collect())
    }

    pub(crate) fn shares_block(self, other: Self) -> bool {
        self.read(|func| func.block_of(self.inst) == func.block_of(other.inst))
    }

    /// Whether `other` is this instruction, or one after it in its block.
    pub fn leads_to(self, other: Self) -> bool {
        self.read(|func| func.insts_from(self.inst).any(|inst| inst == other.inst))
    }

    /// That of a `G_ICMP` or `G_FCMP`.
    pub fn predicate(self) -> Option<Predicate> {
        let Operand::Predicate(predicate) = self.operand(1) else { return None };
        Predicate::from_code(predicate.0.into())
    }

    pub fn is_load(self) -> bool {
        matches!(self.opcode(), G_LOAD | G_SEXTLOAD | G_ZEXTLOAD)
    }

    pub(crate) fn is_load_or_store(self) -> bool {
        self.is_load() || self.opcode() == G_STORE
    }
}

/// Constants.
impl Root<'_, '_> {
    /// A `G_CONSTANT` of up to 64 bits that writes `reg` itself.
    pub fn number(self, reg: Reg) -> Option<i64> {
        self.plain_int(reg).filter(|number| number.bits() <= 64)?.to_i64()
    }

    /// A `G_CONSTANT` beyond copies.
    pub(crate) fn int_behind(self, reg: Reg) -> Option<Int> {
        self.plain_int(self.op_behind(reg, G_CONSTANT)?.result())
    }

    pub fn traced(self, reg: Reg) -> Option<(Int, Reg)> {
        self.read(|func| func.traced(reg, false))
    }

    fn splat(self, reg: Reg) -> Option<(Int, Reg)> {
        self.read(|func| func.repeated(reg, false))
    }

    /// The `G_CONSTANT` from which all lanes come, at its own width.
    pub(crate) fn int_splat(self, reg: Reg) -> Option<Int> {
        self.plain_int(self.splat(reg)?.1)
    }

    pub fn int_or_splat(self, reg: Reg) -> Option<Int> {
        self.plain_int(reg).or_else(|| self.int_splat(reg))
    }

    pub(crate) fn number_or_splat(self, reg: Reg) -> Option<i64> {
        self.int_or_splat(reg).filter(|number| number.bits() <= 64)?.to_i64()
    }

    /// Whether a constant that writes `reg` itself, or all lanes of a vector, are `number` when read with a sign.
    pub fn is_number(self, reg: Reg, number: i64) -> bool {
        let found = self.plain_int(reg).or_else(|| Some(self.splat(reg)?.0));
        found.is_some_and(|found| found.to_i64() == Some(number))
    }

    /// The integer in a scalar or in all lanes, beyond copies and changes of width.
    pub fn uniform(self, reg: Reg) -> Option<Int> {
        let splat = || self.int_splat(reg).filter(|number| number.bits() <= 64)?.to_i64();
        self.constant(reg).or_else(|| splat().map(|number| Int::new(self.ty(reg).element_bits, number)))
    }

    /// Like [`Root::uniform`], for up to 64 bits. In one bit, 1 is -1.
    pub(crate) fn equals(self, reg: Reg, number: i64) -> bool {
        let bits = self.ty(reg).element_bits;
        let found = self.constant(reg).or_else(|| self.int_splat(reg));
        bits <= 64 && found.is_some_and(|found| found.to_i64() == Int::new(bits, number).to_i64())
    }

    /// What `read` gives for a scalar, or for each lane of a `G_BUILD_VECTOR`.
    pub fn each_lane<T>(self, reg: Reg, read: impl Fn(Self, Reg) -> Option<T>) -> Option<Vec<T>> {
        let lanes = self.op_behind(reg, G_BUILD_VECTOR).map_or_else(|| vec![reg], |vector| vector.inputs());
        lanes.into_iter().map(|lane| read(self, lane)).collect()
    }

    pub fn traced_float(self, reg: Reg) -> Option<(Float, Reg)> {
        self.read(|func| func.traced_float(reg))
    }

    /// The float in a scalar, or in all lanes that are defined.
    pub fn float_or_splat(self, reg: Reg) -> Option<Float> {
        Some(self.read(|func| func.repeated_float(reg, true))?.0)
    }

    /// The same where every lane is defined.
    pub fn uniform_float(self, reg: Reg) -> Option<Float> {
        Some(self.read(|func| func.repeated_float(reg, false))?.0)
    }

    /// The sign of a zero counts.
    pub fn is_float(self, reg: Reg, number: f64) -> bool {
        self.float_or_splat(reg).is_some_and(|found| found.is(number))
    }
}

/// What may be made.
impl Root<'_, '_> {
    pub fn is_legal(self, opcode: Opcode, types: &[Llt]) -> bool {
        self.action(opcode, types) == Action::Legal
    }

    /// Before the legalizer, anything is allowed.
    pub fn allows(self, opcode: Opcode, types: &[Llt]) -> bool {
        self.stage == Stage::BeforeLegalizer || self.is_legal(opcode, types)
    }

    pub(crate) fn allows_constant(self, ty: Llt) -> bool {
        self.allows(G_CONSTANT, &[ty.element()])
            && (!ty.is_vector() || self.allows(G_BUILD_VECTOR, &[ty, ty.element()]))
    }

    pub(crate) fn allows_load(self, opcode: Opcode, ty: Llt, address: Reg, mem: MemOperand) -> bool {
        let query = Query { opcode, types: [ty, self.ty(address)][..].into(), mem: Some(mem) };
        self.stage == Stage::BeforeLegalizer || self.target.action(&query) == Action::Legal
    }
}
