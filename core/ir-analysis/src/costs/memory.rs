//! The costs of addresses, loads and stores.

use ir::{GepStep, Op, Operation, TypeId, ValueId, intrinsic, sign_extend};

use super::{AddressMode, BASIC, Cost, CostKind, Costs, EXPENSIVE, FREE};
use crate::legality::{Action, Extension, ValueType};

impl Costs<'_> {
    /// Nothing, if an access can compute the address. `accessed` is by default the type that the indices reach.
    pub fn gep(&self, gep: Operation<'_>, accessed: Option<TypeId>) -> Cost {
        let (ir, base) = (self.ir, gep.operands[0]);
        let has_global = ir.as_global(self.without_casts(base)).is_some();
        if gep.operands.len() == 1 {
            return if has_global { BASIC } else { FREE };
        }
        let (mut offset, mut scale) = (0i128, 0);
        for step in ir.gep_steps(gep) {
            match step {
                GepStep::Field(bytes) => offset = offset.wrapping_add(bytes.into()),
                GepStep::Scaled { index, stride } => match ir.splat_int(index) {
                    Some(count) => {
                        let count = count.sext(count.bits().max(64)).trunc(64).to_i128().unwrap_or(0);
                        offset = offset.wrapping_add(count.wrapping_mul(stride.into()));
                    }
                    None if scale != 0 => return BASIC,
                    None => scale = stride as i64,
                },
            }
        }
        let reached = || {
            let mut members = gep.operands[2..].iter().map(|&index| ir.as_uint(ir.splat_or_self(index)).unwrap_or(0));
            members.try_fold(gep.source?, |ty, member| ir.member_type(ty, member))
        };
        let space = ir.address_space(base).unwrap_or(0);
        let offset = sign_extend(offset, ir.layout().pointer_bits(space).min(64)) as i64;
        let mode = AddressMode { has_global, has_base: !has_global, scale, offset };
        let accessed = accessed.or_else(reached).unwrap_or(TypeId::VOID);
        if self.target.is_legal_address(ir, mode, accessed, space) { FREE } else { BASIC }
    }

    fn without_casts(&self, mut pointer: ValueId) -> ValueId {
        for _ in 0..ir::MAX_POINTER_STEPS {
            pointer = match self.ir.operation(pointer) {
                Some(Operation { op: Op::BitCast | Op::AddrSpaceCast | Op::GetElementPtr, operands, .. })
                    if operands[1..].iter().all(|&index| self.ir.is_zero(index)) =>
                {
                    operands[0]
                }
                _ => break,
            };
        }
        pointer
    }

    pub(super) fn gep_instruction(&self, inst: ValueId) -> Cost {
        let ir = self.ir;
        let accessed = ir.only_user(inst).and_then(|user| match ir.intrinsic(user) {
            Some(intrinsic::MASKED_LOAD | intrinsic::MASKED_GATHER | intrinsic::MASKED_EXPANDLOAD) => Some(ir[user].ty),
            Some(intrinsic::MASKED_STORE | intrinsic::MASKED_SCATTER | intrinsic::MASKED_COMPRESSSTORE) => {
                Some(ir.value_type(ir[user].operands[0]))
            }
            _ => ir.accessed_type(user),
        });
        ir.operation(inst).map_or(BASIC, |gep| self.gep(gep, accessed))
    }

    pub(super) fn access_instruction(&self, inst: ValueId) -> Cost {
        let (ir, op) = (self.ir, self.ir[inst].op);
        if op == Op::Load && self.kind == CostKind::Latency {
            return 4;
        }
        let mut ty = ir.accessed_type(inst).unwrap_or(TypeId::VOID);
        if self.kind == CostKind::Size
            && !ir.is_vector(ty)
            && let Some(only) = ir.only_use(inst)
            && ir[only.user].op == Op::Trunc
        {
            ty = ir[only.user].ty;
        }
        self.access(op, ty, ir[inst].address().and_then(|address| ir.address_space(address)).unwrap_or(0))
    }

    /// Of a load or a store.
    pub fn access(&self, op: Op, ty: TypeId, space: u32) -> Cost {
        let ty = ValueType::of(self.ir, ty);
        if ty == ValueType::OTHER {
            return EXPENSIVE;
        }
        if let Some(cost) = self.target.access_cost(ty, space) {
            return cost;
        }
        let (count, piece) = self.pieces(ty);
        let resizing = match op {
            Op::Store => self.legality.truncating_store(piece, ty),
            _ => self.legality.extending_load(Extension::Any, piece, ty),
        };
        let goes_by_lane = 8 * ty.store_size() < piece.bits() && !matches!(resizing, Action::Legal | Action::Custom);
        if self.kind == CostKind::Throughput && goes_by_lane { count + self.all_lanes(ty) } else { count }
    }
}
