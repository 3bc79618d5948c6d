//! The types, flags and registers that stand for those of the IR.

use ir::{Constant, Type};
use mir::Symbol;

use super::Failure;
use super::prelude::*;

impl Translator<'_> {
    /// For a type that is no aggregate.
    pub fn llt(&self, ty: TypeId) -> Outcome<Llt> {
        let ir = &self.b.ir;
        let lane = match *ir.ty(ir.scalar_type(ty)) {
            Type::Ptr(space) => Llt::pointer(space, ir.layout().pointer_bits(space)),
            _ if ir.is_sized(ty) => Llt::scalar(ir.size_in_bits(ir.scalar_type(ty)) as u32),
            _ => Llt::scalar(0),
        };
        match ir.lanes(ty).unwrap_or(1) {
            lanes if lanes <= u16::MAX.into() && u32::try_from(lane.size_in_bits() * u64::from(lanes)).is_ok() => {
                Ok(lane.with_lanes(lanes))
            }
            _ => Err(Error::unsupported("a vector of over 65,535 lanes or 512 MiB in GlobalISel").into()),
        }
    }

    pub(super) fn llt_of(&self, value: ValueId) -> Outcome<Llt> {
        self.llt(self.b.ir.value_type(value))
    }

    pub(super) fn has_size(&self, value: ValueId) -> bool {
        let ty = self.b.ir.value_type(value);
        !self.b.ir.is_sized(ty) || self.b.ir.store_size(ty) > 0
    }

    pub(super) fn operands<const N: usize>(&self, value: ValueId) -> [ValueId; N] {
        std::array::from_fn(|index| self.b.ir.operands(value)[index])
    }

    /// A constant expression loses its flags.
    pub(super) fn flags_of(&self, value: ValueId) -> InstFlags {
        let Some(data) = self.b.ir.instruction(value) else { return InstFlags::empty() };
        let mut flags = dag::build::node_flags(data.flags);
        flags.set(InstFlags::NO_UNSIGNED_SIGNED_WRAP, data.flags.contains(ir::Flags::NUSW));
        flags.set(InstFlags::IN_BOUNDS, data.flags.contains(ir::Flags::INBOUNDS));
        flags.set(InstFlags::UNPREDICTABLE, self.b.ir.value_attachment(value, "unpredictable").is_some());
        flags
    }

    /// A generic type cannot tell `bfloat` from `half`, so llc translates few operations on it.
    pub(super) fn refuse_bfloats(&self, value: ValueId) -> Outcome {
        let ir = &self.b.ir;
        let mut all = ir.operands(value).iter().chain([&value]);
        if all.any(|&it| ir.scalar_type(ir.value_type(it)) == TypeId::BFLOAT) {
            Err(Stop::Untranslatable)
        } else {
            Ok(())
        }
    }

    /// One for each member. They are made at the first mention of the value, and so is the code for a constant.
    pub fn regs(&mut self, value: ValueId) -> Outcome<Vec<Reg>> {
        if let Some(known) = self.registers.get(&value) {
            return Ok(known.clone());
        }
        let ty = self.b.ir.value_type(value);
        let (members, is_constant) = (self.source().members(ty)?, self.b.ir.is_constant(value));
        let mut regs = Vec::new();
        if is_constant && self.b.ir.is_aggregate(ty) {
            // Named types nest to any depth.
            let mut pending = vec![value];
            while let Some(next) = pending.pop() {
                if self.b.ir.is_aggregate(self.b.ir.value_type(next)) {
                    pending.extend(self.b.ir_mut().members(next).unwrap_or_default().into_iter().rev());
                } else {
                    regs.push(self.reg(next)?);
                }
            }
        } else {
            for (member, _) in members {
                let ty = self.llt(member)?;
                regs.push(self.b.register(ty));
            }
        }
        self.registers.insert(value, regs.clone());
        if is_constant && !self.b.ir.is_aggregate(ty) {
            match self.in_prelude(|t| t.constant(value, regs[0])) {
                Err(Stop::Untranslatable) => self.failures.push(Failure::Constant(value)),
                outcome => outcome?,
            }
        }
        Ok(regs)
    }

    /// For a value that is no aggregate.
    pub fn reg(&mut self, value: ValueId) -> Outcome<Reg> {
        self.regs(value)?.first().copied().ok_or_else(|| Error::crash("an operand has no size").into())
    }

    pub(super) fn each_reg(&mut self, values: &[ValueId]) -> Outcome<Vec<Operand>> {
        values.iter().map(|&value| Ok(self.reg(value)?.into())).collect()
    }

    /// The register of a constant of the IR, which all blocks share.
    pub(super) fn shared_int(&mut self, number: &Int) -> Outcome<Reg> {
        let constant = self.b.ir_mut().scalar_int(number.clone());
        self.reg(constant)
    }

    /// `value` takes the register of `original`, unless it has been mentioned already.
    pub(super) fn alias(&mut self, value: ValueId, original: ValueId) -> Outcome {
        let source = self.reg(original)?;
        match self.registers.get(&value) {
            Some(own) => _ = self.b.copy(own[0], source),
            None => _ = self.registers.insert(value, vec![source]),
        }
        Ok(())
    }

    /// The convergence token of a call.
    pub fn token(&mut self, call: ValueId) -> Outcome<Option<Reg>> {
        let token = self.b.ir[call].bundles().find(|it| it.0 == "convergencectrl").and_then(|it| it.1.first().copied());
        token.map(|token| self.reg(token)).transpose()
    }

    fn in_prelude(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (block, loc) = (self.here, self.b.loc);
        if loc.is_some() && block != self.prelude {
            self.prelude_loc = None;
        }
        self.move_to(self.prelude);
        self.b.loc = self.prelude_loc;
        let outcome = work(self);
        self.move_to(block);
        self.b.loc = loc;
        outcome
    }

    fn constant(&mut self, value: ValueId, reg: Reg) -> Outcome {
        if let Some(global) = self.b.ir.as_global(value) {
            self.global_address(reg, global);
            return Ok(());
        }
        let (opcode, inputs) = match self.b.ir.as_constant(value) {
            Some(Constant::Int(_)) => (G_CONSTANT, vec![Operand::TypedImm(value)]),
            Some(Constant::Float(_)) => (G_FCONSTANT, vec![Operand::FloatImm(value)]),
            Some(Constant::Undef | Constant::Poison) => (G_IMPLICIT_DEF, Vec::new()),
            Some(Constant::Null) => (G_CONSTANT, vec![self.b.int_operand(Int::zero(self.b.ty(reg).bits()))]),
            Some(Constant::Expr { .. }) => return self.operation(value),
            Some(&Constant::BlockAddress { block, .. }) => {
                let (function, index) = (self.b.ir[block].function, self.b.block_addresses.len() as u32);
                self.b.block_addresses.push((function, block));
                (G_BLOCK_ADDR, vec![Operand::new_symbol(Symbol::BlockAddress(index), 0, 0)])
            }
            _ if self.b.ir.is_vector(self.b.ir.value_type(value)) => {
                let lanes = self.b.ir_mut().members(value).ok_or(Stop::Untranslatable)?;
                (if lanes.len() == 1 { COPY } else { G_BUILD_VECTOR }, self.each_reg(&lanes)?)
            }
            _ => return Err(Stop::Untranslatable),
        };
        self.b.op_with(opcode, reg, &inputs, InstFlags::empty());
        Ok(())
    }

    pub fn global_address(&mut self, dest: impl Into<Dest>, global: ir::GlobalId) -> Reg {
        self.b.op_with(G_GLOBAL_VALUE, dest, &[Operand::new_symbol(Symbol::Global(global), 0, 0)], InstFlags::empty())
    }

    /// Extends with `opcode`, truncates, or copies.
    pub(super) fn resize(&mut self, opcode: Opcode, ty: Llt, source: Reg) -> Reg {
        let opcode = match ty.bits().cmp(&self.b.ty(source).bits()) {
            std::cmp::Ordering::Less => G_TRUNC,
            std::cmp::Ordering::Equal => COPY,
            std::cmp::Ordering::Greater => opcode,
        };
        self.b.op(opcode, ty, [source])
    }

    /// With zeros, and only if it has another size.
    pub(super) fn fit(&mut self, bits: u32, source: Reg) -> Reg {
        if self.b.ty(source).bits() == bits { source } else { self.resize(G_ZEXT, Llt::scalar(bits), source) }
    }
}
