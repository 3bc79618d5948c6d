//! What is known of the bits of registers that cross blocks. A later block states it with an assertion.

use ir::{BlockId, ValueId};
use mir::Reg;
use rustc_hash::FxHashSet;

use super::Builder;
use crate::prelude::*;

#[derive(Clone)]
pub(super) struct Knowledge {
    bits: KnownBits,
    sign_bits: u32,
}

impl Builder<'_> {
    /// Looks at what a finished graph copies to virtual registers.
    pub(super) fn learn_exports(&mut self) {
        let d = self.d;
        let (mut pending, mut seen) = (vec![d.root()], FxHashSet::default());
        while let Some(chain) = pending.pop() {
            pending.extend(d.args(chain).into_iter().filter(|&arg| d.ty(arg) == Ty::OTHER && seen.insert(arg.node)));
            if let Some([_, register, value]) = d.as_op(chain, Op::CopyToReg)
                && let Some(reg) = d.reg(register).filter(|it| it.is_virt() && d.ty(value).holds_ints())
            {
                self.known.insert(reg, Knowledge { bits: d.known_bits(value), sign_bits: d.sign_bits(value) });
            }
        }
    }

    /// For a block whose predecessors are all finished.
    pub(super) fn learn_phis(&mut self, block: BlockId) {
        let ir = self.ir;
        for phi in self.phis_of(block).into_iter().filter(|&phi| ir.is_int(ir[phi].ty)) {
            let registers = self.registers_from(self.registers.borrow()[&phi], phi);
            for (index, (reg, ty)) in (0..).zip(registers) {
                let each = ir[phi].operands.iter().map(|&source| self.knowledge_of(source, index, ty.width()));
                let common = each.reduce(|a, b| {
                    let (a, b) = a.zip(b)?;
                    Some(Knowledge { bits: a.bits.either(&b.bits), sign_bits: a.sign_bits.min(b.sign_bits) })
                });
                self.known.extend(common.flatten().map(|it| (reg, it)));
            }
        }
    }

    /// For one of the registers of an integer.
    fn knowledge_of(&self, value: ValueId, index: u32, width: u32) -> Option<Knowledge> {
        if let Some(number) = self.ir.as_int(value) {
            let part = number.zext(number.bits().max(width * (index + 1))).extract(width * index, width);
            return Some(Knowledge { sign_bits: part.sign_bits(), bits: part.into() });
        }
        let reg = self.registers.borrow().get(&value)?.offset(index as i32);
        self.known.get(&reg).filter(|it| it.bits.bits() == width).cloned()
    }

    pub(super) fn with_knowledge(&self, copy: Value, reg: Reg) -> Value {
        let (at, ty) = (self.at(), self.d.ty(copy));
        let width = ty.scalar_bits();
        let Some(known) = self.known.get(&reg).filter(|it| ty.holds_ints() && it.bits.bits() == width) else {
            return copy;
        };
        match (known.bits.leading_zeros(), known.sign_bits) {
            (zeros, _) if zeros == width => at.zero(ty),
            (zeros @ 1.., _) => at.assert_extended(Extension::Zero, copy, Ty::int(width - zeros)),
            (_, signs @ 2..) => at.assert_extended(Extension::Sign, copy, Ty::int(width - signs + 1)),
            _ => copy,
        }
    }
}
