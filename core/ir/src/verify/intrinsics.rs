//! What the target-independent intrinsics ask beyond their signatures.

use support::{Error, Result};

use super::require;
use crate::intrinsic::*;
use crate::{Argument, GlobalId, Intrinsic, Keyword, Module, Op, Places, Predicate, TypeId, ValueId};

/// Only an intrinsic that is called must be declared properly.
pub(super) fn check_declaration(ir: &Module, callee: GlobalId, id: Intrinsic) -> Result<()> {
    let Some(overloads) = ir.overloads_of(id, ir[callee].value_type) else {
        let message = if ir.result_fits(id, ir.func(callee).result_type) {
            "Intrinsic has incorrect argument type!"
        } else {
            "Intrinsic has incorrect return type!"
        };
        return Err(Error::input(message).with_help(ir.describe_signature(id)));
    };
    let wanted = ir.mangled_name(id, &overloads);
    if wanted != ir[callee].name() {
        return Err(Error::input(format!(
            "Intrinsic name not mangled correctly for type arguments! Should be: {wanted}"
        )));
    }
    Ok(())
}

pub(super) fn check_call(ir: &Module, call: ValueId, id: Intrinsic) -> Result<()> {
    let (args, result) = (ir[call].args(), ir[call].ty);
    let ty = |index: usize| ir.value_type(args[index]);
    let number = |index: usize| ir.as_uint(args[index]).unwrap_or(u64::MAX);
    let lanes = |ty: TypeId| u64::from(ir.lanes(ty).unwrap_or(1));
    let keeps_lanes = || require(ir.lanes(ty(0)) == ir.lanes(result), "argument and result must have the same lanes");
    match id {
        ASSUME => check_assumptions(ir, call),
        UCMP | SCMP => keeps_lanes().and(require(ir.scalar_bits(result) >= 2, "the result needs at least 2 bits")),
        LRINT | LLRINT | LROUND | LLROUND => keeps_lanes(),
        IS_FPCLASS => require(number(1) < 1 << 10, "unsupported bits for llvm.is.fpclass test mask"),
        FPTRUNC_ROUND => {
            let mode = metadata_text(ir, args[1]);
            require(is_rounding_mode(mode) && mode != "round.dynamic", "unsupported rounding mode argument")
        }
        BSWAP => require(ir.scalar_bits(result).is_multiple_of(16), "bswap must be an even number of bytes"),
        PREFETCH => require(
            number(1) < 2 && number(2) < 4 && number(3) < 2,
            "llvm.prefetch takes 0 or 1, a locality from 0 to 3, and 0 or 1",
        ),
        MEMCPY_ELEMENT_UNORDERED_ATOMIC | MEMMOVE_ELEMENT_UNORDERED_ATOMIC | MEMSET_ELEMENT_UNORDERED_ATOMIC => {
            let size = number(3);
            let is_aligned = |index| ir.arg_attrs(call, index).any(|attrs| attrs.int("align") >= Some(size));
            let holds = size.is_power_of_two() && is_aligned(0) && (!ir.is_ptr(ty(1)) || is_aligned(1));
            require(holds, "the element size must be a power of two, to which each pointer is aligned")
        }
        EXPERIMENTAL_MEMSET_PATTERN => require(ir.is_sized(ty(1)), "a pattern needs a type that has a size"),
        LIFETIME_START | LIFETIME_END => require(
            ir.op(args[0]) == Some(Op::Alloca) || ir.is_poison(args[0]),
            "llvm.lifetime.start/end can only be used on alloca or poison",
        ),
        INVARIANT_START => require(ir.as_signed(args[0]) >= Some(-1), "the size must be -1 or more"),
        STACKPROTECTOR => {
            require(ir.op(ir.without_pointer_casts(args[1])) == Some(Op::Alloca), "the slot must be an alloca")
        }
        VA_START => {
            require(ir.func(ir[ir[call].parent].function).is_variadic, "va_start called in a non-varargs function")
        }
        GET_DYNAMIC_AREA_OFFSET => {
            let bits = ir.layout.pointer_bits(ir.layout.alloca_address_space);
            require(ir.int_bits(result) == Some(bits), "the result must be as wide as a stack address")
        }
        GET_ACTIVE_LANE_MASK => require(ir.scalar_type(result) == TypeId::I1, "the result must be a vector of i1"),
        PTRMASK => require(
            ir.is_ptr(ir.scalar_type(result))
                && ir.lanes(ty(1)) == ir.lanes(result)
                && ir.scalar_bits(ty(1)) == ir.index_bits(result),
            "llvm.ptrmask takes pointers, and a mask for each that is as wide as its index",
        ),
        THREAD_POINTER => require(
            ir.type_address_space(result) == Some(ir.layout.globals_address_space),
            "the result must point into the address space of globals",
        ),
        THREADLOCAL_ADDRESS => require(
            ir.as_global(args[0]).is_some_and(|global| ir[global].thread_local.is_some()),
            "the argument must be a thread-local global",
        ),
        SMUL_FIX | SMUL_FIX_SAT | SDIV_FIX | SDIV_FIX_SAT => {
            require(number(2) < ir.scalar_bits(result).into(), "the scale must be less than the width")
        }
        UMUL_FIX | UMUL_FIX_SAT | UDIV_FIX | UDIV_FIX_SAT => {
            require(number(2) <= ir.scalar_bits(result).into(), "the scale must not be more than the width")
        }
        VECTOR_REDUCE_AND | VECTOR_REDUCE_OR | VECTOR_REDUCE_XOR | VECTOR_REDUCE_ADD | VECTOR_REDUCE_MUL
        | VECTOR_REDUCE_SMAX | VECTOR_REDUCE_SMIN | VECTOR_REDUCE_UMAX | VECTOR_REDUCE_UMIN => {
            require(ir.is_int(result), "Intrinsic has incorrect argument type!")
        }
        VECTOR_REDUCE_FMAX | VECTOR_REDUCE_FMIN | VECTOR_REDUCE_FADD | VECTOR_REDUCE_FMUL => {
            require(ir.is_float(result), "Intrinsic has incorrect argument type!")
        }
        VECTOR_INSERT | VECTOR_EXTRACT => {
            let (part, first) = if id == VECTOR_INSERT { (ty(1), number(2)) } else { (result, number(1)) };
            let is_within = first.saturating_add(lanes(part)) <= lanes(ty(0));
            let holds = ir.scalar_type(part) == ir.scalar_type(ty(0)) && first.is_multiple_of(lanes(part)) && is_within;
            require(holds, "the part must have the vector's elements, and lie within it at a multiple of its length")
        }
        VECTOR_SPLICE_LEFT => require(number(2) < lanes(result), "the index must be less than the length"),
        VECTOR_SPLICE_RIGHT => require(number(2) <= lanes(result), "the index must not be more than the length"),
        VECTOR_PARTIAL_REDUCE_ADD | VECTOR_PARTIAL_REDUCE_FADD => {
            require(lanes(ty(1)).is_multiple_of(lanes(result)), "the input's length must be a multiple of the result's")
        }
        STEPVECTOR => {
            require(ir.int_bits(ir.scalar_type(result)) >= Some(8), "the lanes must be integers of 8 bits or more")
        }
        EXPERIMENTAL_NOALIAS_SCOPE_DECL => {
            let list = ir.as_metadata(args[0]).filter(|&list| ir.md_operands(list).len() == 1);
            super::metadata::check_scope_list(
                ir,
                list.ok_or_else(|| Error::input("the list must have a single scope"))?,
            )
        }
        _ if ir.intrinsic_name(id).starts_with("llvm.experimental.constrained.") => check_constrained(ir, call, id),
        _ => Ok(()),
    }
}

/// Empty unless the value is `metadata !"text"`.
fn metadata_text(ir: &Module, value: ValueId) -> &str {
    ir.as_metadata(value).and_then(|md| ir.md_string(md)).unwrap_or("")
}

fn is_rounding_mode(text: &str) -> bool {
    let mode = text.strip_prefix("round.");
    matches!(mode, Some("dynamic" | "tonearest" | "tonearestaway" | "downward" | "upward" | "towardzero"))
}

fn check_constrained(ir: &Module, call: ValueId, id: Intrinsic) -> Result<()> {
    let (args, result) = (ir[call].args(), ir[call].ty);
    let source = ir.value_type(args[0]);
    let texts: Vec<_> =
        args.iter().filter(|&&arg| ir.as_metadata(arg).is_some()).map(|&arg| metadata_text(ir, arg)).collect();
    let behaviour = texts.last().and_then(|text| text.strip_prefix("fpexcept."));
    require(matches!(behaviour, Some("ignore" | "maytrap" | "strict")), "invalid exception behavior argument")?;
    if let [first, _] = texts[..] {
        if matches!(id, EXPERIMENTAL_CONSTRAINED_FCMP | EXPERIMENTAL_CONSTRAINED_FCMPS) {
            let is_predicate = Predicate::from_name(first, true).is_some() && !matches!(first, "true" | "false");
            require(is_predicate, "invalid predicate for constrained FP comparison intrinsic")?;
        } else {
            require(is_rounding_mode(first), "invalid rounding mode argument")?;
        }
    }
    match id {
        EXPERIMENTAL_CONSTRAINED_LRINT
        | EXPERIMENTAL_CONSTRAINED_LLRINT
        | EXPERIMENTAL_CONSTRAINED_LROUND
        | EXPERIMENTAL_CONSTRAINED_LLROUND => {
            require(!ir.is_vector(source) && !ir.is_vector(result), "Intrinsic does not support vectors")
        }
        EXPERIMENTAL_CONSTRAINED_FPTOSI | EXPERIMENTAL_CONSTRAINED_FPTOUI => ir.check_cast(Op::FpToSi, source, result),
        EXPERIMENTAL_CONSTRAINED_SITOFP | EXPERIMENTAL_CONSTRAINED_UITOFP => ir.check_cast(Op::SiToFp, source, result),
        EXPERIMENTAL_CONSTRAINED_FPTRUNC => ir.check_cast(Op::FpTrunc, source, result),
        EXPERIMENTAL_CONSTRAINED_FPEXT => ir.check_cast(Op::FpExt, source, result),
        _ => Ok(()),
    }
}

/// Each bundle of `llvm.assume` is an attribute, with the value that has it and its argument.
fn check_assumptions(ir: &Module, call: ValueId) -> Result<()> {
    for (tag, values) in ir[call].bundles() {
        require(ir.is_one(ir[call].args()[0]), "assume with operand bundles must have i1 true condition")?;
        let is_ptr = |value: &ValueId| ir.is_ptr(ir.value_type(*value));
        let is_int = |value: &ValueId| ir.is_int(ir.value_type(*value));
        let fits = match (tag, values) {
            ("separate_storage", _) => values.len() == 2 && values.iter().all(is_ptr),
            ("align", [pointer, numbers @ ..]) => {
                is_ptr(pointer) && matches!(numbers.len(), 1 | 2) && numbers.iter().all(is_int)
            }
            ("dereferenceable", [pointer, size]) => is_ptr(pointer) && is_int(size),
            ("ignore", _) => values.len() <= 2,
            _ => match Keyword::named(tag) {
                None => return Err(Error::input("tags must be valid attribute names")),
                Some(keyword) if !matches!(keyword.argument, Argument::None | Argument::Type) => {
                    matches!(values, &[_, number] if ir.as_int(number).is_some())
                }
                Some(keyword) => values.len() == usize::from(keyword.places.contains(Places::PARAM)),
            },
        };
        require(fits, "the operands of a bundle do not suit its tag")?;
    }
    Ok(())
}
