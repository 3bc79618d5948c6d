//! Calls of intrinsics on constants: those that move lanes, and the others lane by lane.

use ir::intrinsic::*;
use ir_analysis::values::{Poison, Scope, extremum_order};

use super::super::floats::Environment;
use super::{float_calls, integer_calls, load_from};
use crate::prelude::*;

/// A call, as the rules for one lane see it.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub id: Intrinsic,
    pub scope: Scope<'a>,
    pub is_strict: bool,
    pub environment: Environment,
    /// That of a constrained comparison.
    pub predicate: Option<Predicate>,
}

pub(super) fn call(ir: &mut Module, scope: Scope<'_>, draft: &Draft) -> Option<ValueId> {
    let (id, attrs) = (ir.function(ir.as_global(draft.called()?)?)?.intrinsic?, &draft.as_call()?.attrs);
    if attrs.has("nobuiltin") {
        return None;
    }
    let predicate =
        draft.args().iter().find_map(|&arg| Predicate::from_name(ir.md_string(ir.as_metadata(arg)?)?, true));
    let site =
        Site { id, scope, is_strict: attrs.has("strictfp"), environment: Environment::of(ir, draft.args()), predicate };
    let args: Vec<ValueId> = draft.args().iter().copied().filter(|&arg| ir.is_constant(arg)).collect();
    args.first()?;
    moved_lanes(ir, id, draft.ty, &args)
        .or_else(|| reduced(ir, id, draft.ty, args[0]))
        .or_else(|| by_lane(ir, site, draft.ty, &args))
}

fn by_lane(ir: &mut Module, site: Site<'_>, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    if matches!(site.id, FREXP | SINCOS) {
        let types = [ir.member_type(ty, 0)?, ir.member_type(ty, 1)?];
        let ids = if site.id == SINCOS { [SIN, COS] } else { [FREXP; 2] };
        let parts = [
            each_lane(ir, Site { id: ids[0], ..site }, types[0], args)?,
            each_lane(ir, Site { id: ids[1], ..site }, types[1], args)?,
        ];
        return Some(ir.aggregate(ty, &parts));
    }
    each_lane(ir, site, ty, args)
}

fn each_lane(ir: &mut Module, site: Site<'_>, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    let Some(count) = ir.lanes(ty) else { return scalar(ir, site, ty, args) };
    let mut lanes = Vec::new();
    for index in 0..count.into() {
        let of_lane = |&arg: &ValueId| if ir.is_vector(ir.value_type(arg)) { ir.member(arg, index) } else { Some(arg) };
        let args: Vec<ValueId> = args.iter().map(of_lane).collect::<Option<_>>()?;
        lanes.push(scalar(ir, site, ir.scalar_type(ty), &args)?);
    }
    Some(ir.aggregate(ty, &lanes))
}

fn scalar(ir: &mut Module, site: Site<'_>, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    if (site.id == FREXP || ir.intrinsic_passes_poison(site.id)) && args.iter().any(|&arg| ir.is_poison(arg)) {
        return Some(ir.poison(ty));
    }
    match site.id {
        IS_CONSTANT => is_manifest(ir, args[0]).then(|| ir.boolean(true)),
        LAUNDER_INVARIANT_GROUP | STRIP_INVARIANT_GROUP => {
            (ir.is_undef(args[0]) || (ir.is_zero(args[0]) && ir.address_space(args[0]) == Some(0))).then_some(args[0])
        }
        _ => {
            attempt!(integer_calls::call(ir, site.id, ty, args).or_else(|| float_calls::call(ir, site, ty, args)));
            let target = site.scope.target.filter(|_| !site.is_strict || !ir.is_float(ty))?;
            (target.fold)(ir, site.id, ty, args)
        }
    }
}

/// Whether a constant names no global.
fn is_manifest(ir: &Module, constant: ValueId) -> bool {
    ir.as_constant(constant).is_some_and(|it| it.operands().iter().all(|&part| is_manifest(ir, part)))
}

fn reduced(ir: &mut Module, id: Intrinsic, ty: TypeId, vector: ValueId) -> Option<ValueId> {
    let (op, order) = match id {
        VECTOR_REDUCE_ADD => (Some(Op::Add), None),
        VECTOR_REDUCE_MUL => (Some(Op::Mul), None),
        VECTOR_REDUCE_AND => (Some(Op::And), None),
        VECTOR_REDUCE_OR => (Some(Op::Or), None),
        VECTOR_REDUCE_XOR => (Some(Op::Xor), None),
        VECTOR_REDUCE_SMIN => (None, extremum_order(SMIN)),
        VECTOR_REDUCE_SMAX => (None, extremum_order(SMAX)),
        VECTOR_REDUCE_UMIN => (None, extremum_order(UMIN)),
        VECTOR_REDUCE_UMAX => (None, extremum_order(UMAX)),
        _ => return None,
    };
    let lanes = ir.members(vector)?;
    if lanes.iter().any(|&lane| ir.is_poison(lane)) {
        return Some(ir.poison(ty));
    }
    let mut result = ir.as_int(lanes[0])?.clone();
    for &lane in &lanes[1..] {
        let lane = ir.as_int(lane)?;
        result = match order {
            Some(order) if order.holds_for_ints(&result, lane) => result,
            Some(_) => lane.clone(),
            None => op?.on_ints(&result, lane)?,
        };
    }
    Some(ir.int_of(ty, result))
}

fn moved_lanes(ir: &mut Module, id: Intrinsic, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    let count = ir.member_count(ty)?;
    let members: Option<Vec<ValueId>> = match id {
        VECTOR_EXTRACT => {
            ir.as_uint(args[1]).and_then(|first| (first..first + count).map(|it| ir.member(args[0], it)).collect())
        }
        VECTOR_INSERT if ir.is_zero(args[2]) => {
            (0..count).map(|it| ir.member(args[1], it).or_else(|| ir.member(args[0], it))).collect()
        }
        GET_ACTIVE_LANE_MASK => {
            let (first, end) = (ir.as_uint(args[0])?, ir.as_uint(args[1])?);
            Some((0..count).map(|it| ir.boolean(first.wrapping_add(it) < end)).collect())
        }
        MASKED_LOAD => {
            let loaded = load_from(ir, args[0], ty);
            let of_lane = |index| {
                let is_on = ir.member(args[1], index).and_then(|it| ir.as_uint(it))? == 1;
                ir.member(if is_on { loaded? } else { args[2] }, index)
            };
            (0..count).map(of_lane).collect()
        }
        _ if (VECTOR_INTERLEAVE2..=VECTOR_INTERLEAVE8).contains(&id) => {
            (0..count).map(|it| ir.member(args[it as usize % args.len()], it / args.len() as u64)).collect()
        }
        _ if (VECTOR_DEINTERLEAVE2..=VECTOR_DEINTERLEAVE8).contains(&id) => {
            let lanes = ir.members(args[0])?;
            let strand = |first| lanes.iter().copied().skip(first).step_by(count as usize).collect::<Vec<_>>();
            Some((0..count as usize).map(|first| ir.vector(&strand(first))).collect())
        }
        _ => None,
    };
    Some(ir.aggregate(ty, &members?))
}
