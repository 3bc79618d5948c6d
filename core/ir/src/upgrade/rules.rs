//! The target-independent intrinsics that have been renamed, have changed their arguments, or are gone.

use support::{Error, Result};

use self::Arg::{False, Null, Old, Stripped};
use super::Upgrade;
use crate::intrinsic::*;
use crate::{Builder, DebugRecord, Intrinsic, RecordKind, ValueId, dw_op};

/// Where an argument of the new call comes from.
#[derive(Clone, Copy)]
pub(super) enum Arg {
    Old(usize),
    /// The `alloca` behind an old argument. If there is none, the call is dropped.
    Stripped(usize),
    False,
    Null,
}

impl Arg {
    pub(super) fn old_index(self) -> Option<usize> {
        if let Old(index) | Stripped(index) = self { Some(index) } else { None }
    }
}

/// What the new call takes over from the old, besides its name and location.
#[derive(Clone, Copy)]
pub(super) enum Kept {
    Nothing,
    Attrs,
    MetadataAndTail,
}

/// An intrinsic that once took other arguments.
pub(super) struct Reshape {
    /// How its name goes on after `llvm.`.
    stem: &'static str,
    old_count: usize,
    pub to: Intrinsic,
    pub args: &'static [Arg],
    pub kept: Kept,
    /// The old argument that was an alignment, and the new ones that get it as an attribute.
    pub alignment: Option<(usize, &'static [usize])>,
}

const fn reshape(stem: &'static str, old_count: usize, to: Intrinsic, args: &'static [Arg]) -> Reshape {
    Reshape { stem, old_count, to, args, kept: Kept::Nothing, alignment: None }
}

const fn block_operation(stem: &'static str, to: Intrinsic, pointers: &'static [usize]) -> Reshape {
    let plain = reshape(stem, 5, to, &[Old(0), Old(1), Old(2), Old(4)]);
    Reshape { kept: Kept::Attrs, alignment: Some((3, pointers)), ..plain }
}

const fn masked_read(stem: &'static str, to: Intrinsic) -> Reshape {
    Reshape {
        kept: Kept::MetadataAndTail,
        alignment: Some((1, &[0])),
        ..reshape(stem, 4, to, &[Old(0), Old(2), Old(3)])
    }
}

const fn masked_write(stem: &'static str, to: Intrinsic) -> Reshape {
    Reshape {
        kept: Kept::MetadataAndTail,
        alignment: Some((2, &[1])),
        ..reshape(stem, 4, to, &[Old(0), Old(1), Old(3)])
    }
}

static RESHAPES: &[Reshape] = &[
    reshape("ctlz.", 1, CTLZ, &[Old(0), False]),
    reshape("cttz.", 1, CTTZ, &[Old(0), False]),
    reshape("lifetime.start", 2, LIFETIME_START, &[Stripped(1)]),
    reshape("lifetime.end", 2, LIFETIME_END, &[Stripped(1)]),
    reshape("objectsize.", 2, OBJECTSIZE, &[Old(0), Old(1), False, False]),
    reshape("objectsize.", 3, OBJECTSIZE, &[Old(0), Old(1), Old(2), False]),
    reshape("ptr.annotation.", 4, PTR_ANNOTATION, &[Old(0), Old(1), Old(2), Old(3), Null]),
    reshape("var.annotation", 4, VAR_ANNOTATION, &[Old(0), Old(1), Old(2), Old(3), Null]),
    block_operation("memcpy.", MEMCPY, &[0, 1]),
    block_operation("memmove.", MEMMOVE, &[0, 1]),
    block_operation("memset.", MEMSET, &[0]),
    masked_read("masked.load", MASKED_LOAD),
    masked_read("masked.gather", MASKED_GATHER),
    masked_write("masked.store", MASKED_STORE),
    masked_write("masked.scatter", MASKED_SCATTER),
];

/// How an old name goes on after `llvm.experimental.vector.`.
static RENAMED_FOR_VECTORS: &[(&str, Intrinsic)] = &[
    ("extract.", VECTOR_EXTRACT),
    ("insert.", VECTOR_INSERT),
    ("reverse.", VECTOR_REVERSE),
    ("interleave2.", VECTOR_INTERLEAVE2),
    ("deinterleave2.", VECTOR_DEINTERLEAVE2),
    ("partial.reduce.add", VECTOR_PARTIAL_REDUCE_ADD),
    ("reduce.add.", VECTOR_REDUCE_ADD),
    ("reduce.mul.", VECTOR_REDUCE_MUL),
    ("reduce.and.", VECTOR_REDUCE_AND),
    ("reduce.or.", VECTOR_REDUCE_OR),
    ("reduce.xor.", VECTOR_REDUCE_XOR),
    ("reduce.smax.", VECTOR_REDUCE_SMAX),
    ("reduce.smin.", VECTOR_REDUCE_SMIN),
    ("reduce.umax.", VECTOR_REDUCE_UMAX),
    ("reduce.umin.", VECTOR_REDUCE_UMIN),
    ("reduce.fmax.", VECTOR_REDUCE_FMAX),
    ("reduce.fmin.", VECTOR_REDUCE_FMIN),
    ("reduce.v2.fadd.", VECTOR_REDUCE_FADD),
    ("reduce.v2.fmul.", VECTOR_REDUCE_FMUL),
];

/// The same after `llvm.`.
static RENAMED: &[(&str, Intrinsic)] = &[
    ("experimental.stepvector.", STEPVECTOR),
    ("flt.rounds", GET_ROUNDING),
    ("invariant.group.barrier", LAUNDER_INVARIANT_GROUP),
];

pub(super) fn reshape_of(name: &str, count: usize) -> Option<&'static Reshape> {
    let name = name.strip_prefix("llvm.")?;
    RESHAPES.iter().find(|rule| rule.old_count == count && name.starts_with(rule.stem))
}

pub(super) fn upgrade_of(name: &str) -> Option<Upgrade> {
    let name = name.strip_prefix("llvm.")?;
    let renamed = |table: &[(&str, Intrinsic)], name: &str| {
        table.iter().find(|(stem, _)| name.starts_with(stem)).map(|&(_, to)| Upgrade::Renamed(to))
    };
    let splice = name.trim_start_matches("experimental.").strip_prefix("vector.splice");
    match name {
        "dbg.addr" | "dbg.value" | "dbg.assign" | "dbg.declare" | "dbg.label" => Some(Upgrade::Expanded(debug_record)),
        "stackprotectorcheck" => Some(Upgrade::Expanded(|_, _, _| Ok(None))),
        _ if splice.is_some_and(|rest| !rest.starts_with(".left") && !rest.starts_with(".right")) => {
            Some(Upgrade::Expanded(directed_splice))
        }
        _ => match name.strip_prefix("experimental.vector.") {
            Some(rest) if rest.starts_with("extract.last.active") => None,
            Some(rest) => renamed(RENAMED_FOR_VECTORS, rest),
            None => renamed(RENAMED, name),
        },
    }
}

/// The sign of the offset once gave the direction.
fn directed_splice(b: &mut Builder, call: ValueId, _: &str) -> Result<Option<ValueId>> {
    let invalid = || Error::input("invalid intrinsic signature");
    let (ty, &[first, second, offset]) = (b[call].ty, b[call].args()) else { return Err(invalid()) };
    let offset = b.as_signed(offset).ok_or_else(invalid)?;
    let to = if offset < 0 { VECTOR_SPLICE_RIGHT } else { VECTOR_SPLICE_LEFT };
    let args = [first, second, b.i32(offset.wrapping_abs())];
    let overloads = b.intrinsic_overloads(to, ty, &args.map(|arg| b.value_type(arg))).ok_or_else(invalid)?;
    Ok(Some(b.call_intrinsic(to, &overloads, &args)))
}

/// A record that lacks operands is found later, with all else that is wrong in debug information.
fn debug_record(b: &mut Builder, call: ValueId, name: &str) -> Result<Option<ValueId>> {
    let kind = name.strip_prefix("llvm.dbg.").and_then(RecordKind::from_name).unwrap_or(RecordKind::Value);
    let args = b[call].args();
    // `llvm.dbg.value` once had an offset, and only 0 can still be said.
    if kind == RecordKind::Value && args.len() == 4 && !b.is_zero(args[1]) {
        return Ok(None);
    }
    let mut operands: Vec<_> = args.iter().filter_map(|&arg| b.as_metadata(arg)).chain(b[call].loc()).collect();
    if let ("llvm.dbg.addr", Some(expression)) = (name, operands.get(2).and_then(|&md| b.expression(md))) {
        let leading =
            expression.operations().take_while(|(code, _)| !matches!(*code, dw_op::STACK_VALUE | dw_op::FRAGMENT));
        let mut elements = expression.0.to_vec();
        elements.insert(leading.map(|(_, arguments)| 1 + arguments.len()).sum(), dw_op::DEREF);
        operands[2] = b.intern_expression(&elements);
    }
    b.records_mut(call).push(DebugRecord { kind, operands });
    Ok(None)
}
