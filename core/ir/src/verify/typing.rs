//! The types, flags and orderings that each instruction takes. The parser checks these too, as LLVM's does.

use rustc_hash::FxHashSet;
use support::{Error, Result, suggest};

use super::{inline_asm, require};
use crate::{Access, Call, Detail, Draft, Flags, Module, Op, Ordering, RmwOp, Type, TypeId, ValueId};

impl Module {
    pub(crate) fn check_types(&self, draft: &Draft) -> Result<()> {
        let types: Vec<TypeId> = draft.operands.iter().map(|&operand| self.value_type(operand)).collect();
        match (&draft.detail, &types[..]) {
            (Detail::Call(call), _) => self.check_call_types(draft, call, &types)?,
            (Detail::Access(access), _) => self.check_access(draft, access, &types)?,
            (_, &[from]) if draft.op.is_cast() => self.check_cast(draft.op, from, draft.ty)?,
            _ if self.operands_fit(draft, &types) => {}
            _ => return Err(self.misfit(draft, &types)),
        }
        if draft.op == Op::Switch {
            let mut seen = FxHashSet::default();
            require(draft.operands[1..].iter().all(|&case| seen.insert(case)), "duplicate case value in switch")?;
        }
        let inherent = match draft.op {
            Op::Load | Op::Store | Op::AtomicRmw => Flags::VOLATILE,
            Op::CmpXchg => Flags::VOLATILE | Flags::WEAK,
            Op::Alloca => Flags::INALLOCA | Flags::SWIFTERROR,
            _ => Flags::empty(),
        };
        let stray = draft.flags - inherent - self.possible_flags(draft.op, draft.ty);
        if !stray.is_empty() {
            return Err(Error::input(format!("this {} cannot have the flag{stray}", draft.op.name())));
        }
        Ok(())
    }

    fn operands_fit(&self, draft: &Draft, types: &[TypeId]) -> bool {
        let result = draft.ty;
        let has_ints = |ty| self.is_int(self.scalar_type(ty));
        let has_floats = |ty| self.is_float(self.scalar_type(ty));
        let has_pointers = |ty| self.is_ptr(self.scalar_type(ty));
        let is_mask_for = |mask, ty| self.scalar_type(mask) == TypeId::I1 && self.lanes(mask) == self.lanes(ty);
        let member = |whole| self.indexed_member(whole, draft.indices());
        match (draft.op, types) {
            (Op::Ret, [] | [_]) | (Op::Unreachable, []) | (Op::Resume | Op::VaArg, [_]) | (Op::LandingPad, _) => true,
            (Op::Br, []) => draft.blocks.len() == 1,
            (Op::Br, &[condition]) => condition == TypeId::I1 && draft.blocks.len() == 2,
            (Op::Switch, &[condition, ..]) => {
                let is_case = |&case: &ValueId| self.as_int(case).is_some() && self.value_type(case) == condition;
                self.is_int(condition) && draft.operands[1..].iter().all(is_case) && draft.blocks.len() == types.len()
            }
            (Op::IndirectBr, &[address]) => self.is_ptr(address),
            (Op::Freeze, &[ty]) => ty == result,
            (Op::FNeg, &[ty]) => ty == result && has_floats(ty),
            (op, &[a, b]) if op.is_binary() => {
                a == b && a == result && if op.is_float_arithmetic() { has_floats(a) } else { has_ints(a) }
            }
            (op, &[a, b]) if op.is_comparison() => {
                let is_float = op == Op::FCmp;
                let compares = if is_float { has_floats(a) } else { has_ints(a) || has_pointers(a) };
                let knows_how = draft.predicate().is_some_and(|predicate| predicate.is_float() == is_float);
                a == b && compares && knows_how && is_mask_for(result, a)
            }
            (Op::Select, &[condition, a, b]) => {
                let chooses = condition == TypeId::I1 || is_mask_for(condition, a);
                chooses && a == b && a == result && *self.ty(a) != Type::Token
            }
            (Op::Phi, _) => types.iter().all(|&ty| ty == result) && draft.blocks.len() == types.len(),
            (Op::Alloca, &[count]) => self.is_int(count) && self.is_ptr(result),
            (Op::GetElementPtr, &[base, ref indices @ ..]) => {
                let lanes = types.iter().find_map(|&ty| self.lanes(ty));
                has_pointers(base)
                    && indices.iter().all(|&index| has_ints(index))
                    && types.iter().all(|&ty| !self.is_vector(ty) || self.lanes(ty) == lanes)
                    && (self.scalar_type(result), self.lanes(result)) == (self.scalar_type(base), lanes)
                    && self.indexes_into(draft)
            }
            (Op::ExtractElement, &[vector, index]) => {
                self.is_vector(vector) && self.is_int(index) && result == self.scalar_type(vector)
            }
            (Op::InsertElement, &[vector, lane, index]) => {
                self.is_vector(vector) && self.is_int(index) && lane == self.scalar_type(vector) && result == vector
            }
            (Op::ShuffleVector, &[a, b]) => {
                let choices = 2 * u64::from(self.lanes(a).unwrap_or(0));
                a == b
                    && self.is_vector(a)
                    && draft.mask().iter().flatten().all(|&lane| u64::from(lane) < choices)
                    && self.lanes(result) == Some(draft.mask().len() as u32)
                    && self.scalar_type(result) == self.scalar_type(a)
            }
            (Op::ExtractValue, &[whole]) => member(whole) == Some(result),
            (Op::InsertValue, &[whole, part]) => member(whole) == Some(part) && result == whole,
            _ => false,
        }
    }

    /// The member of nested structs and arrays that these indices lead to.
    pub(crate) fn indexed_member(&self, whole: TypeId, indices: &[u32]) -> Option<TypeId> {
        indices.iter().try_fold(whole, |ty, &index| {
            let is_there = self.is_aggregate(ty) && self.member_count(ty) > Some(index.into());
            if is_there { self.member_type(ty, index.into()) } else { None }
        })
    }

    /// Whether each index after the first picks a member. That of a struct is picked by a constant `i32`.
    fn indexes_into(&self, gep: &Draft) -> bool {
        let step = |ty: TypeId, &index: &ValueId| match self.ty(ty) {
            Type::Struct { .. } => {
                self.member_type(ty, self.splat_int(index).filter(|field| field.bits() == 32)?.to_u64()?)
            }
            _ => self.member_type(ty, 0),
        };
        gep.source_type().and_then(|source| gep.operands.iter().skip(2).try_fold(source, step)).is_some()
    }

    fn misfit(&self, draft: &Draft, types: &[TypeId]) -> Error {
        let wanted = match draft.op {
            op if op.is_float_arithmetic() || op == Op::FCmp => "floats of one type, or vectors of them",
            op if op.is_binary() => "integers of one type, or vectors of them",
            Op::ICmp => "integers or pointers of one type, or vectors of them",
            Op::Br => "an i1",
            Op::Switch => "an integer, and constants of its type",
            Op::Select => "an i1 or a vector of them, and two values of one type",
            Op::GetElementPtr => "a pointer and integers, with a constant i32 for each field of a struct",
            Op::ExtractElement => "a vector and an integer",
            Op::InsertElement => "a vector, a value of its element type, and an integer",
            Op::ShuffleVector => "two vectors of one type, and a constant vector of i32 that counts through both",
            Op::ExtractValue | Op::InsertValue => "a struct or array, and the indices of one of its members",
            Op::Alloca => "an integer as its count",
            Op::IndirectBr => "a pointer",
            _ => "values of its own type",
        };
        let (name, given) = (draft.op.name(), self.list_types(types));
        Error::input(format!("invalid operands for {name}: {given}")).with_help(format!("{name} takes {wanted}"))
    }

    pub(super) fn list_types(&self, types: &[TypeId]) -> String {
        let shown: Vec<_> = types.iter().map(|&ty| self.show_type(ty).to_string()).collect();
        suggest::clip(&shown.join(", ")).to_owned()
    }

    pub(crate) fn check_cast(&self, op: Op, from: TypeId, to: TypeId) -> Result<()> {
        use Type::{Float, Int, Ptr};
        let keeps_lanes = self.lanes(from) == self.lanes(to);
        let count = |ty| u64::from(self.lanes(ty).unwrap_or(1));
        let is_valid = match (op, self.ty(self.scalar_type(from)), self.ty(self.scalar_type(to))) {
            (Op::BitCast, Ptr(a), Ptr(b)) => a == b && count(from) == count(to),
            (Op::BitCast, Int(_) | Float(_), Int(_) | Float(_)) => self.size_in_bits(from) == self.size_in_bits(to),
            _ if !keeps_lanes => false,
            (Op::Trunc, Int(a), Int(b)) => a > b,
            (Op::ZExt | Op::SExt, Int(a), Int(b)) => a < b,
            (Op::FpTrunc, Float(a), Float(b)) => a.bits() > b.bits(),
            (Op::FpExt, Float(a), Float(b)) => a.bits() < b.bits(),
            (Op::FpToUi | Op::FpToSi, Float(_), Int(_)) | (Op::UiToFp | Op::SiToFp, Int(_), Float(_)) => true,
            (Op::PtrToInt, Ptr(_), Int(_)) | (Op::IntToPtr, Int(_), Ptr(_)) => true,
            (Op::PtrToAddr, &Ptr(space), &Int(bits)) => bits == self.layout.index_bits(space),
            (Op::AddrSpaceCast, Ptr(a), Ptr(b)) => a != b,
            _ => false,
        };
        if is_valid {
            return Ok(());
        }
        let (from, to) = (self.list_types(&[from]), self.list_types(&[to]));
        Err(Error::input(format!("invalid cast opcode for cast from '{from}' to '{to}'")))
    }

    fn check_access(&self, draft: &Draft, access: &Access, types: &[TypeId]) -> Result<()> {
        use Ordering::{AcqRel, Acquire, Monotonic, Release, SeqCst, Unordered};
        let name = draft.op.name();
        if draft.address().is_some_and(|address| !self.is_ptr(self.value_type(address))) {
            return Err(Error::input(format!("the address of {name} must be a pointer")));
        }
        let barred: &[Ordering] = match draft.op {
            Op::Load => &[Release, AcqRel],
            Op::Store => &[Acquire, AcqRel],
            Op::Fence => &[Unordered, Monotonic],
            _ => &[Unordered],
        };
        match access.ordering {
            Some(ordering) if barred.contains(&ordering) => {
                return Err(Error::input(format!("{name} cannot be {}", ordering.name())));
            }
            None => require(matches!(draft.op, Op::Load | Op::Store), "this instruction needs an ordering")?,
            Some(_) => {}
        }
        match (draft.op, access.operation, types) {
            (Op::CmpXchg, _, &[_, expected, new]) => {
                require(expected == new, "compare value and new value type do not match")?;
                let can_fail = matches!(access.failure_ordering, Some(Monotonic | Acquire | SeqCst));
                require(can_fail, "the second ordering of cmpxchg must be monotonic, acquire or seq_cst")
            }
            (Op::AtomicRmw, Some(operation), &[_, ty]) => {
                let (fits, wanted) = match operation {
                    RmwOp::Xchg => {
                        (self.is_int(ty) || self.is_float(ty) || self.is_ptr(ty), "an integer, float or pointer")
                    }
                    _ if operation.is_float() => (self.is_float(self.scalar_type(ty)), "a floating point type"),
                    _ => (self.is_int(ty), "an integer"),
                };
                if !fits || ty != draft.ty {
                    return Err(Error::input(format!("atomicrmw {} operand must be {wanted}", operation.name())));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn check_call_types(&self, draft: &Draft, call: &Call, types: &[TypeId]) -> Result<()> {
        let (Type::Function { result, params, variadic }, Some(callee)) = (self.ty(call.signature), draft.called())
        else {
            return Err(Error::input("a call needs a signature and a callee"));
        };
        let given = &types[..call.arg_attrs.len()];
        if *result != draft.ty || if *variadic { !given.starts_with(params) } else { given != &**params } {
            let help = format!("it takes ({}), and is given ({})", self.list_types(params), self.list_types(given));
            return Err(Error::input("the arguments do not match the function's type").with_help(help));
        }
        require(self.is_ptr(self.value_type(callee)), "Called function must be a pointer!")?;
        self.as_inline_asm(callee).map_or(Ok(()), |asm| inline_asm::check_signature(self, asm, call.signature))
    }
}
