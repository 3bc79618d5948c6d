//! Gets the value of a load from an earlier instruction, which may have written or read more, or another type.

use ir::{AllocKind, AttrValue};
use ir_analysis::alias::Location;
use ir_analysis::values::Shapes;

use super::Numbering;
use crate::edit::combine::merge_attachments;
use crate::memory::dependence::Dependence;
use crate::prelude::*;
use crate::simplify::constants::{load_from_constant, refold};

pub(super) const MAX_STEPS: Flag<u32> =
    Flag::count("gvn-max-num-visited-insts", 100, "How far above a select of pointers gvn looks for loads of both.");

/// What a load still promises when only some of its bits are wanted, or as another type.
const LASTING_KINDS: [&str; 5] =
    ["dbg", "dereferenceable", "dereferenceable_or_null", "invariant.load", "invariant.group"];

/// Where the value of a load can be had.
#[derive(Clone, Copy)]
pub(super) enum Supply {
    /// Some bytes of a value, from an offset on.
    Value(ValueId, u64),
    /// The same, of a load whose metadata must then fit both.
    Load(ValueId, u64),
    /// This byte, repeated.
    Fill(ValueId),
    /// A select of two pointers, and what each points to.
    Choice(ValueId, [ValueId; 2]),
}

impl Supply {
    pub fn replace(&mut self, old: ValueId, new: ValueId) {
        let values = match self {
            Supply::Value(value, _) | Supply::Load(value, _) | Supply::Fill(value) => std::slice::from_mut(value),
            Supply::Choice(_, values) => values,
        };
        values.iter_mut().filter(|value| **value == old).for_each(|value| *value = new);
    }

    /// Makes the value of `load`, before `place`.
    pub fn deliver(self, ir: &mut Module, load: ValueId, place: ValueId) -> ValueId {
        let ty = ir[load].ty;
        let b = &mut Builder::before(ir, place);
        b.origin = Some(load);
        match self {
            Supply::Value(value, _) if b.value_type(value) == ty => value,
            Supply::Value(value, offset) => extract(b, value, offset, ty),
            Supply::Load(earlier, 0) if b[earlier].ty == ty => {
                merge_attachments(b, earlier, load, false);
                earlier
            }
            Supply::Load(earlier, offset) => {
                if b.value_attachment(earlier, "noundef").is_none() {
                    b.retain_attachments(earlier, |kind| LASTING_KINDS.contains(&kind));
                }
                extract(b, earlier, offset, ty)
            }
            Supply::Fill(byte) => {
                let bits = repeat(b, byte, b.size_in_bits(ty) as u32);
                from_bits(b, bits, ty)
            }
            Supply::Choice(select, [yes, no]) => {
                b.pos = Pos::Before(select);
                b.loc = b[load].loc();
                let condition = b[select].operands[0];
                b.force(Draft::new(Op::Select, ty, &[condition, yes, no]))
            }
        }
    }
}

/// The type with integers in place of pointers.
fn without_pointers(ir: &mut Module, ty: TypeId) -> TypeId {
    if !ir.is_ptr(ir.scalar_type(ty)) {
        return ty;
    }
    let int = ir.int_type(ir.scalar_bits(ty));
    ir.shaped_like(ty, int)
}

fn extract(b: &mut Builder, mut value: ValueId, offset: u64, ty: TypeId) -> ValueId {
    let source = b.value_type(value);
    let (numbers, all_bits) = (without_pointers(b, source), b.size_in_bits(source) as u32);
    let wanted_bits = b.store_size(ty) as u32 * 8;
    let (whole, part) = (b.int_type(all_bits), b.int_type(wanted_bits));
    value = b.cast(Op::PtrToInt, value, numbers);
    value = b.cast(Op::BitCast, value, whole);
    if offset != 0 {
        value = b.binary(Op::LShr, value, offset * 8);
    }
    value = b.trunc(value, part);
    from_bits(b, value, ty)
}

fn from_bits(b: &mut Builder, mut value: ValueId, ty: TypeId) -> ValueId {
    let bits = b.size_in_bits(ty) as u32;
    for (op, to) in [(Op::Trunc, b.int_type(bits)), (Op::BitCast, without_pointers(b, ty)), (Op::IntToPtr, ty)] {
        value = b.cast(op, value, to);
        if b.is_constant(value) {
            value = refold(b, value);
        }
    }
    value
}

/// Doubles the run of bytes while that fits, and then adds one at a time.
fn repeat(b: &mut Builder, byte: ValueId, bits: u32) -> ValueId {
    let ty = b.int_type(bits);
    let one = b.zext(byte, ty);
    let (mut run, mut filled) = (one, 8);
    while filled < bits {
        let (step, low) = if filled * 2 <= bits { (filled, run) } else { (8, one) };
        let high = b.binary(Op::Shl, run, step);
        run = b.or(low, high);
        filled += step;
    }
    run
}

fn is_non_integral(ir: &Module, ty: TypeId) -> bool {
    ir.type_address_space(ir.scalar_type(ty)).is_some_and(|space| ir.layout().is_non_integral(space))
}

/// Whether the first bytes of `value` can be read as a `ty`.
fn can_be_read_as(ir: &Module, value: ValueId, ty: TypeId) -> bool {
    let source = ir.value_type(value);
    let has_bits =
        |ty| ir.is_int(ir.scalar_type(ty)) || ir.is_float(ir.scalar_type(ty)) || ir.is_ptr(ir.scalar_type(ty));
    if source == ty || !has_bits(source) || !has_bits(ty) {
        return source == ty;
    }
    let (given, wanted) = (ir.size_in_bits(source), ir.size_in_bits(ty));
    given.is_multiple_of(8)
        && given >= wanted
        && match (is_non_integral(ir, source), is_non_integral(ir, ty)) {
            (false, false) => true,
            (true, true) => given == wanted && ir.scalar_type(source) == ir.scalar_type(ty),
            _ => ir.is_zero(value),
        }
}

/// How far into so many `bits` at `start` a `ty` at `pointer` lies, if all of it is in there.
fn offset_within(ir: &Module, pointer: ValueId, ty: TypeId, start: ValueId, bits: u64) -> Option<u64> {
    let [(base, ours), (same, theirs)] = [pointer, start].map(|it| ir.without_offsets(it, false));
    let offset = u64::try_from(ours.to_i64()?.checked_sub(theirs.to_i64()?)?).ok()?;
    let wanted = ir.size_in_bits(ty);
    (base == same && !ir.is_aggregate(ty) && (bits | wanted).is_multiple_of(8) && offset + wanted / 8 <= bits / 8)
        .then_some(offset)
}

/// What a `memset`, or a copy from a constant, leaves at `pointer`.
fn left_by_call(ir: &mut Module, call: ValueId, pointer: ValueId, ty: TypeId) -> Option<Supply> {
    use intrinsic::{MEMCPY, MEMCPY_INLINE, MEMMOVE, MEMSET, MEMSET_INLINE};
    let id @ (MEMSET | MEMSET_INLINE | MEMCPY | MEMCPY_INLINE | MEMMOVE) = ir.intrinsic(call)? else { return None };
    let &[target, source, length, ..] = ir[call].args() else { return None };
    let offset = offset_within(ir, pointer, ty, target, ir.as_uint(length)?.checked_mul(8)?)?;
    if matches!(id, MEMSET | MEMSET_INLINE) {
        return (!is_non_integral(ir, ty) || ir.is_zero(source)).then_some(Supply::Fill(source));
    }
    let (base, start) = ir.without_offsets(source, false);
    let global = &ir[ir.as_global(base).filter(|_| ir.is_constant(source))?];
    let is_final =
        |it: &&ir::Variable| it.is_constant && !it.externally_initialized && !global.linkage.is_interposable();
    let contents = global.as_variable().filter(is_final)?.initializer?;
    Some(Supply::Value(load_from_constant(ir, contents, ty, start.to_i64()?.checked_add_unsigned(offset)?)?, 0))
}

/// What memory holds that `inst` has just made.
fn first_contents(ir: &mut Module, inst: ValueId, ty: TypeId) -> Option<ValueId> {
    let kind = match ir.call_attrs(inst).find_map(|attrs| attrs.keyword("allockind")) {
        _ if ir[inst].op == Op::Alloca || ir.intrinsic(inst) == Some(intrinsic::LIFETIME_START) => {
            AllocKind::UNINITIALIZED
        }
        Some(AttrValue::AllocKind(kind)) => *kind,
        _ => return None,
    };
    if kind.contains(AllocKind::UNINITIALIZED) {
        Some(ir.undef(ty))
    } else {
        kind.contains(AllocKind::ZEROED).then(|| ir.zero(ty))
    }
}

impl Numbering<'_> {
    /// `pointer` is the address of `load` where the dependence is.
    pub(super) fn supply(&mut self, load: ValueId, dependence: Dependence, pointer: Option<ValueId>) -> Option<Supply> {
        let (ir, inst, ty) = (&*self.ir, dependence.inst()?, self.ir[load].ty);
        let is_exact = dependence == Dependence::Exact(inst);
        let value = match ir[inst].op {
            Op::Load => inst,
            Op::Store => ir[inst].operands[0],
            Op::Select => {
                let [yes, no] = [1, 2].map(|arm| self.loaded_before(inst, load, ir[inst].operands[arm]));
                return Some(Supply::Choice(inst, [yes?, no?]));
            }
            _ if is_exact => return Some(Supply::Value(first_contents(self.ir, inst, ty)?, 0)),
            _ if ir[load].is_atomic() => return None,
            _ => return left_by_call(self.ir, inst, pointer?, ty),
        };
        if ir[load].is_atomic() && !ir[inst].is_atomic() || !can_be_read_as(ir, value, ty) || inst == load && !is_exact
        {
            return None;
        }
        let by_addresses =
            || offset_within(ir, pointer?, ty, ir[inst].address()?, ir.size_in_bits(ir.value_type(value)));
        let offset = if is_exact { 0 } else { self.dependences.offset_into(inst).or_else(by_addresses)? };
        Some(if ir[inst].op == Op::Load { Supply::Load(inst, offset) } else { Supply::Value(value, offset) })
    }

    /// A load like `model` from `pointer`, whose value still holds at `place`.
    fn loaded_before(&self, place: ValueId, model: ValueId, pointer: ValueId) -> Option<ValueId> {
        let (ir, alias) = (&*self.ir, self.dependences.rules.on(self.ir, &self.shape.dominators));
        let location = Location::of(ir, model)?.at(pointer);
        let above = |&inst: &ValueId| ir.prev(inst).or_else(|| Some(ir.end(ir.single_pred(ir[inst].parent)?)));
        let near = std::iter::successors(Some(place), above).take(self.cx.get(MAX_STEPS) as usize);
        near.take_while(|&inst| !alias.mod_ref(inst, location).writes())
            .find(|&inst| ir.as_op(inst, Op::Load) == Some([pointer]) && ir[inst].ty == ir[model].ty)
    }
}
