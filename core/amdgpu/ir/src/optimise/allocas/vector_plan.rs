//! Decides whether each access to an array can be one to lanes of a vector, and to which.

use ir::GepStep;

use super::{Array, Reason};
use crate::prelude::*;

pub(super) struct Plan {
    pub ty: TypeId,
    /// What reads or writes the array.
    pub accesses: Vec<ValueId>,
    /// What goes without a replacement, each before its users.
    pub leftovers: Vec<ValueId>,
    /// The lane that each `getelementptr` points to.
    pub lanes: FxHashMap<ValueId, Lane>,
}

/// `variable * factor + constant`.
#[derive(Clone, Copy, Default)]
pub(super) struct Lane {
    pub scaled: Option<(ValueId, i32)>,
    pub constant: i32,
}

impl Plan {
    pub fn new(ir: &mut Module, array: &Array, max_regs: u32) -> Result<Plan, Reason> {
        let ty = vector_type(ir, array.ty, max_regs)?;
        let mut plan = Plan { ty, accesses: Vec::new(), leftovers: Vec::new(), lanes: FxHashMap::default() };
        let mut copies = OrderedMap::<ValueId, u32>::default();
        for &at in &array.uses {
            if matches!(ir.intrinsic(at.user), Some(intrinsic::MEMCPY | intrinsic::MEMCPY_INLINE | intrinsic::MEMMOVE))
            {
                plan.check_copy(ir, at)?;
                *copies.entry(at.user).or_default() += 1;
            } else {
                plan.add(ir, array, at.user)?;
            }
        }
        if copies.values().any(|&ends| ends < 2) {
            return Err("it is copied to or from other memory");
        }
        plan.accesses.extend(copies.keys());
        Ok(plan)
    }

    fn add(&mut self, ir: &Module, array: &Array, user: ValueId) -> Result<(), Reason> {
        let (inst, size) = (&ir[user], ir.store_size(array.ty));
        match (inst.op, ir.intrinsic(user)) {
            (Op::Load | Op::Store, _) if !inst.is_simple() => return Err("an access is volatile or atomic"),
            (Op::Load | Op::Store, _) => {
                let ty = ir.accessed_type(user).unwrap_or(inst.ty);
                let is_whole = inst.address().map(|address| ir.without_pointer_casts(address)) == Some(array.alloca)
                    && ir.store_size(ty) == size;
                if ir.is_aggregate(ty) || !(is_whole || self.is_made_of_lanes(ir, ty)) {
                    return Err("an access has a type that is not made of its lanes");
                }
                self.accesses.push(user);
            }
            (Op::GetElementPtr, _) => {
                let lane = lane_of(ir, user, ir.alloc_size(ir.scalar_type(self.ty)) as i32);
                self.lanes.insert(user, lane.ok_or("an address is not a multiple of one index")?);
                self.leftovers.push(user);
            }
            (_, Some(intrinsic::MEMSET | intrinsic::MEMSET_INLINE))
                if inst.operands[0] == array.alloca
                    && ir.as_uint(inst.operands[2]) == Some(size)
                    && ir.is_zero(inst.operands[3]) =>
            {
                self.accesses.push(user);
            }
            (_, Some(intrinsic::OBJECTSIZE)) => self.accesses.push(user),
            _ if is_hint(ir, user) && !ir.is_used(user) => self.leftovers.push(user),
            (Op::ICmp, _) if ir.users(user).all(|next| is_hint(ir, next)) => self.leftovers.push(user),
            _ => return Err("its address is used for more than loads and stores"),
        }
        Ok(())
    }

    fn check_copy(&self, ir: &Module, at: Use) -> Result<(), Reason> {
        let args = ir[at.user].args();
        let has_whole_lanes =
            ir.as_uint(args[2]).is_some_and(|bytes| bytes.is_multiple_of(ir.store_size(ir.scalar_type(self.ty))));
        let is_fixed = self.lanes.get(&args[at.index]).is_none_or(|lane| lane.scaled.is_none());
        if has_whole_lanes && is_fixed && ir.is_zero(args[3]) {
            Ok(())
        } else {
            Err("a copy is not one of known lanes")
        }
    }

    fn is_made_of_lanes(&self, ir: &Module, ty: TypeId) -> bool {
        let (lane, bits) = (ir.scalar_type(self.ty), ir.size_in_bits(ty));
        let is_address = |pointer: TypeId, int: TypeId| {
            ir.is_int(int) && ir.type_address_space(pointer).is_some_and(|space| !ir.layout().is_non_integral(space))
        };
        match [lane, ty].map(|ty| ir.is_ptr(ty)) {
            _ if ir.is_vector(ty) => bits.is_multiple_of(ir.size_in_bits(lane)),
            _ if bits != ir.size_in_bits(lane) => false,
            [false, false] => true,
            _ => lane == ty || is_address(lane, ty) || is_address(ty, lane),
        }
    }
}

/// An intrinsic that tells the optimiser something, and does nothing.
fn is_hint(ir: &Module, inst: ValueId) -> bool {
    use intrinsic::{ASSUME, INVARIANT_END, INVARIANT_START, PTR_ANNOTATION, VAR_ANNOTATION};
    ir.is_lifetime_marker(inst)
        || matches!(
            ir.intrinsic(inst),
            Some(ASSUME | INVARIANT_START | INVARIANT_END | PTR_ANNOTATION | VAR_ANNOTATION)
        )
}

/// Arrays of arrays and of vectors are flattened, and padding becomes lanes too.
fn vector_type(ir: &mut Module, allocated: TypeId, max_regs: u32) -> Result<TypeId, Reason> {
    let mut element = allocated;
    while let Type::Array { element: inner, .. } = *ir.ty(element) {
        element = inner;
    }
    let lane = ir.scalar_type(element);
    let bits = ir.size_in_bits(lane);
    if lane == allocated || ir.is_aggregate(lane) || bits == 0 || bits != 8 * ir.alloc_size(lane) {
        return Err("it is no array of numbers or pointers");
    }
    match ir.store_size(allocated) * 8 / bits {
        ..2 => Err("it has just one element"),
        count if count * bits > 32 * u64::from(max_regs) => Err("it needs too many VGPRs"),
        count => Ok(ir.vector_type(lane, count as u32)),
    }
}

/// Private addresses have 32 bits, and wrap round.
fn lane_of(ir: &Module, mut pointer: ValueId, lane_size: i32) -> Option<Lane> {
    let (mut bytes, mut scaled) = (0i32, None);
    while let Some(gep) = ir.operation(pointer).filter(|gep| gep.op == Op::GetElementPtr) {
        for step in ir.gep_steps(gep) {
            match step {
                GepStep::Field(offset) => bytes = bytes.wrapping_add(offset as i32),
                GepStep::Scaled { stride: 0, .. } => {}
                GepStep::Scaled { index, stride } if let Some(count) = ir.as_signed(index) => {
                    bytes = bytes.wrapping_add((count as i32).wrapping_mul(stride as i32));
                }
                GepStep::Scaled { index, stride } => {
                    let (variable, factor) = scaled.get_or_insert((index, 0i32));
                    *factor = factor.wrapping_add(stride as i32);
                    if *variable != index || !ir.is_int(ir.value_type(index)) {
                        return None;
                    }
                }
            }
        }
        pointer = gep.operands[0];
    }
    let is_whole = bytes % lane_size == 0 && scaled.is_none_or(|(_, factor)| factor != 0 && factor % lane_size == 0);
    is_whole.then(|| Lane {
        scaled: scaled.map(|(variable, factor)| (variable, factor / lane_size)),
        constant: bytes / lane_size,
    })
}
