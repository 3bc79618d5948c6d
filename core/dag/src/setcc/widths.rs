//! Comparing in a narrower or a wider type, to do without an extension or a truncation.

use mir::align_at_offset;

use super::Comparison;
use crate::prelude::*;

/// An extended value equals a constant if the narrow one does. An extended comparison is that comparison.
pub(super) fn narrow_equality(s: &Comparison) -> Option<Value> {
    let (d, number) = (s.d, s.equal_to()?);
    if s.stage != Stage::Built || d.use_count(s.a) != 1 {
        return None;
    }
    let (source, bits, extension) = match (d.op(s.a), d.as_load(s.a)) {
        (_, Some(load)) => (s.a, load.memory_ty.width(), load.extension?),
        (Op::And, _) => (d.arg(s.a, 0), (d.int(d.arg(s.a, 1))? + 1).exact_log2()?, Extension::Zero),
        (op, _) => {
            let extension = op.extension()?;
            (d.arg(s.a, 0), d.ty(d.arg(s.a, 0)).width(), extension)
        }
    };
    let needed = match extension {
        Extension::Sign => number.signed_bits(),
        Extension::Zero => number.active_bits(),
        Extension::Any => return None,
    };
    if !(needed.max(1)..s.width()).contains(&bits) {
        return None;
    }
    if d.is_type_desirable(Op::Setcc, Ty::int(bits)) {
        return s.compare_to(s.at.truncate(Ty::int(bits), source), &number.trunc(bits), s.cond);
    }
    let (x, y, cond) = d.as_setcc(source)?;
    if d.ty(source) != Ty::I1 || s.ty != Ty::I1 {
        None
    } else if number.is_zero() == (s.cond == Cond::Eq) {
        s.compare(x, y, cond.inverse(d.ty(x).holds_ints()))
    } else {
        Some(source)
    }
}

/// (load & c) == 0 loads only the bytes that c covers.
pub(super) fn narrow_tested_load(s: &Comparison) -> Option<Value> {
    let (d, at, [loaded, mask]) = (s.d, s.at, s.sole(Op::And)?);
    let (load, mask) = (d.as_load(loaded)?, d.int(mask)?);
    if s.stage != Stage::Built
        || s.cond.is_signed()
        || !d.is_zero(s.b)
        || d.use_count(loaded) != 1
        || !load.mem.is_simple()
    {
        return None;
    }
    let whole = load.memory_ty.width();
    let widths = std::iter::successors(Some(8u32), |bits| bits.checked_mul(2)).take_while(|&bits| bits < whole);
    let mut parts = widths.flat_map(|bits| (0..=(whole - bits) / 8).map(move |byte| (Ty::int(bits), byte)));
    let (ty, byte) = parts.find(|&(ty, byte)| {
        mask.is_subset_of(&Int::low_ones(mask.bits(), ty.width()).shl(8 * byte))
            && s.combiner.is_some_and(|c| c.gains_from_narrower_load(&load, ty))
            && d.is_fast_access(ty, load.mem.address_space, align_at_offset(load.mem.align(), byte.into()))
    })?;
    let address = if byte == 0 { load.address } else { at.offset_within(load.address, byte.into()) };
    let mem = d.describe(address, Pointee::of(&load.mem).plus(byte.into()), ty, load.mem.base_align, MemFlags::empty());
    let narrow = at.load(ty, load.chain, address, mem);
    s.compare_to_zero(at.and(narrow, at.constant(ty, &mask.extract(8 * byte, ty.width()))), s.cond)
}

/// zero_extend x < c => x < c. A constant out of reach decides the result.
pub(super) fn before_zero_extension(s: &Comparison) -> Option<Value> {
    let (d, [narrow], number) = (s.d, s.d.as_op(s.a, Op::ZeroExtend)?, s.d.int(s.b)?);
    let ty = d.ty(narrow);
    if number.active_bits() > ty.width() {
        return s.always(s.cond.holds_for(&Int::zero(s.width()), &number));
    }
    if s.cond.is_signed() || s.is_late() && !(d.legal.is_native(Op::Setcc, ty) && d.is_type_desirable(Op::Setcc, ty)) {
        return None;
    }
    let result = s.at.compare(narrow, s.at.constant(ty, &number.trunc(ty.width())), s.cond);
    Some(s.at.resize(Extension::Zero, s.ty, result))
}

/// sign_extend_inreg x == c => x & low == c & low
pub(super) fn mask_for_sign_extension(s: &Comparison) -> Option<Value> {
    let ([source, narrow], number) = (s.d.as_op(s.a, Op::SignExtendInreg)?, s.equal_to()?);
    let bits = s.d.named_type(narrow)?.width();
    if number.signed_bits() > bits {
        return s.always(s.cond == Cond::Ne);
    }
    let low = Int::low_ones(s.width(), bits);
    let masked = s.revisited(s.at.and(source, s.at.constant(s.operand_ty(), &low)));
    s.compare_to(masked, &(number & low), s.cond)
}

/// The operand of a truncation whose flags say that it keeps this order, and the extension that undoes it.
fn before_lossless_truncation(s: &Comparison, value: Value, flags: Flags) -> Option<(Value, Extension)> {
    let [wide] = s.d.as_op(value, Op::Truncate)?;
    if !s.d.is_type_desirable(Op::Setcc, s.d.ty(wide)) {
        None
    } else if flags.contains(Flags::NO_SIGNED_WRAP) && !s.cond.is_unsigned() {
        Some((wide, Extension::Sign))
    } else {
        (flags.contains(Flags::NO_UNSIGNED_WRAP) && !s.cond.is_signed()).then_some((wide, Extension::Zero))
    }
}

/// truncate nuw x < c => x < c
pub(super) fn constant_before_truncation(s: &Comparison) -> Option<Value> {
    let number = s.d.int(s.b)?;
    let (wide, extension) = before_lossless_truncation(s, s.a, s.d.flags(s.a))?;
    let bits = s.d.ty(wide).width();
    s.compare_to(wide, &if extension == Extension::Sign { number.sext(bits) } else { number.zext(bits) }, s.cond)
}

/// truncate nuw x < truncate nuw y => x < y
pub(super) fn both_before_truncation(s: &Comparison) -> Option<Value> {
    let flags = s.d.flags(s.a) & s.d.flags(s.b);
    let [x, y] = [s.a, s.b].map(|it| before_lossless_truncation(s, it, flags).map(|(wide, _)| wide));
    if s.d.ty(x?) == s.d.ty(y?) { s.compare(x?, y?, s.cond) } else { None }
}
