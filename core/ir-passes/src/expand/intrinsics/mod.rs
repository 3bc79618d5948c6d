//! Replaces the intrinsics that no selector takes.
//!
//! ```text
//! memset(%p, 0, %n)              =>    a loop
//! is.constant(%x), objectsize    =>    their answers, and the branches that these decide
//! ```

mod object_size;
mod predicated;

use ir_analysis::values::Scope;

use crate::edit::branches::prune;
use crate::edit::memory_loops::{Hooks, expand_copy, expand_fill};
use crate::prelude::*;
use crate::simplify::replace_and_simplify_users;

const LONGEST_INLINE: Flag<i32> = Flag::integer(
    "mem-intrinsic-expand-size",
    -1,
    "A memcpy, memmove or memset of more bytes than this becomes a loop. If it is not given, the target decides.",
);

pub static PASS: Pass = Pass {
    name: "pre-isel-intrinsic-lowering",
    title: "Pre-ISel Intrinsic Lowering",
    sentence: "Turns long copies and fills into loops, and answers is.constant and objectsize.",
    flags: &[LONGEST_INLINE.spec],
    run: Run::Module(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    for declared in ir.function_ids() {
        let Some(id) = ir.func(declared).intrinsic else { continue };
        let mut answered = FxHashSet::default();
        for call in ir.users(ir[declared].value).collect::<Vec<_>>() {
            let Some(function) = ir.owner(call).filter(|_| ir.callee(call) == Some(declared)) else { continue };
            match id {
                intrinsic::MEMCPY | intrinsic::MEMMOVE | intrinsic::MEMSET => {
                    cx.enter(ir, function)?;
                    if needs_loop(ir, cx, call) {
                        make_loop(ir, cx, call);
                    }
                }
                intrinsic::MEMCPY_INLINE | intrinsic::MEMSET_INLINE if ir.as_int(ir[call].operands[2]).is_some() => {}
                intrinsic::MEMCPY_INLINE | intrinsic::MEMSET_INLINE | intrinsic::EXPERIMENTAL_MEMSET_PATTERN => {
                    cx.enter(ir, function)?;
                    make_loop(ir, cx, call);
                }
                intrinsic::LOAD_RELATIVE => load_relative(ir, cx, call),
                intrinsic::IS_CONSTANT | intrinsic::OBJECTSIZE if answered.insert(function) => {
                    answer_questions(ir, cx, function)?;
                }
                _ if predicated::is_predicated(ir, id) => predicated::expand(ir, cx, call, id)?,
                _ if needs_runtime(ir, id) => {
                    return Err(Error::unsupported(ir.intrinsic_name(id)).at(ir[call].span));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// llc calls a library for these.
fn needs_runtime(ir: &Module, id: Intrinsic) -> bool {
    let name = ir.intrinsic_name(id).strip_prefix("llvm.objc.");
    id == intrinsic::PROTECTED_FIELD_PTR || name.is_some_and(|name| !name.contains("arc."))
}

fn needs_loop(ir: &Module, cx: &Context, call: ValueId) -> bool {
    let limit = cx.options.given(LONGEST_INLINE).map_or(cx.hooks::<Hooks>().longest_inline, |given| given as u64);
    limit == 0 || ir.as_uint(ir[call].operands[2]).is_none_or(|bytes| bytes > limit)
}

fn make_loop(ir: &mut Module, cx: &Context, call: ValueId) {
    cx.did(call, || "became a loop, since the selector takes only short lengths that are constant");
    match ir.intrinsic(call) {
        Some(intrinsic::MEMCPY | intrinsic::MEMCPY_INLINE | intrinsic::MEMMOVE) => expand_copy(ir, cx, call),
        _ => expand_fill(ir, call),
    }
}

fn load_relative(ir: &mut Module, cx: &Context, call: ValueId) {
    cx.did(call, || "became a load of the offset and an addition");
    let [base, place] = [0, 1].map(|index| ir[call].operands[index]);
    let mut b = Builder::before(ir, call);
    let entry = b.ptr_add(base, place);
    let offset = b.load(TypeId::I32, entry, 4);
    let target = b.ptr_add(base, offset);
    ir.replace(call, target);
}

/// Answers each `is.constant` and `objectsize` that can be reached, and removes the code that the answers rule out.
fn answer_questions(ir: &mut Module, cx: &Context, function: GlobalId) -> Result<()> {
    let blocks = Walk::new(&ir.cfg(function)).reverse_post_order();
    let is_question = |&it: &ValueId| matches!(ir.intrinsic(it), Some(intrinsic::IS_CONSTANT | intrinsic::OBJECTSIZE));
    let questions: Vec<ValueId> = blocks.iter().flat_map(|&block| ir.insts(block)).filter(is_question).collect();
    let mut has_lost_blocks = false;
    for call in questions {
        if ir.is_erased(call) {
            continue;
        }
        let answer = match ir.as_intrinsic(call, intrinsic::IS_CONSTANT) {
            Some([value]) => ir.boolean(is_literal(ir, value)),
            None => object_size::answer(ir, call)?,
        };
        cx.did(call, || "replaced by its answer, since no later pass could learn more");
        for user in replace_and_simplify_users(ir, Scope::default(), call, answer) {
            has_lost_blocks |= take_known_branch(ir, user);
        }
    }
    if has_lost_blocks {
        prune(ir, function);
    }
    Ok(())
}

/// A constant whose bits are known before linking.
fn is_literal(ir: &Module, value: ValueId) -> bool {
    match ir.as_constant(value) {
        None | Some(Constant::Undef | Constant::Poison) => false,
        Some(constant) => constant.operands().iter().all(|&part| is_literal(ir, part)),
    }
}

/// Says whether a block has lost its last predecessor.
fn take_known_branch(ir: &mut Module, branch: ValueId) -> bool {
    let (taken, left) = match ir[branch].as_fork() {
        Some((_, [yes, no])) if yes == no || ir.is_erased(branch) => return false,
        Some((condition, [yes, no])) if ir.is_one(condition) => (yes, no),
        Some((condition, [yes, no])) if ir.is_zero(condition) => (no, yes),
        _ => return false,
    };
    ir.remove_predecessor(left, ir[branch].parent, false);
    Builder::before(ir, branch).jump(taken);
    ir.erase(branch);
    ir.preds(left).next().is_none()
}
