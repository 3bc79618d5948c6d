//! Rewrites the atomic operations that the target has no instruction for.
//!
//! ```text
//! atomicrmw nand %p, %v     =>     loop:  %new = ~(%old & %v);  cmpxchg %p, %old, %new;  again unless it succeeded
//! cmpxchg i8                =>     the same on the word that holds the byte
//! ```

mod partial;
pub mod plain;

use ir_analysis::alias::Tags;

use crate::edit::split::reopen_at;
use crate::prelude::*;
use crate::{llc_remarks, simplify};

pub static PASS: Pass = Pass {
    name: "atomic-expand",
    title: "Expand Atomic instructions",
    sentence: "Turns the atomic operations that the hardware lacks into loops of cmpxchg, or into plain accesses.",
    flags: &[llc_remarks::APPLIED.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plan {
    Keep,
    /// A loop of `cmpxchg`, for this reason.
    Loop(&'static str),
    /// No other thread can see the memory.
    Plain,
    /// [`Hooks::rewrite`] does it.
    Custom,
}

pub trait Hooks {
    /// The bytes that an atomic access can have at most.
    fn widest(&self) -> u64;

    /// The target's own kinds of attachment that describe the memory of an access.
    fn memory_facts(&self) -> &'static [&'static str];

    /// For an atomic load, store, `atomicrmw` or `cmpxchg`.
    fn plan(&self, ir: &Module, cx: &Context, inst: ValueId) -> Result<Plan>;

    fn rewrite(&self, ir: &mut Module, cx: &Context, inst: ValueId);
}

/// The narrowest `cmpxchg`, in bytes.
const WORD: u64 = 4;

/// What follows a split is in a later block, and so is looked at once more. Targets count on that.
fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut index = 0;
    while let Some(&block) = ir.blocks(function).get(index) {
        let mut next = ir.terminator_of(block);
        while let Some(inst) = next {
            next = ir.prev(inst);
            if ir[inst].is_atomic() && ir[inst].op != Op::Fence {
                check_size(ir, cx, inst)?;
                let inst = simpler_form(ir, cx, inst);
                expand(ir, cx, inst)?;
            }
        }
        index += 1;
    }
    Ok(())
}

fn access_of(ir: &Module, inst: ValueId) -> Access {
    *ir[inst].access().expect("it is an atomic access")
}

fn size_of(ir: &Module, inst: ValueId) -> u64 {
    ir.accessed_type(inst).map_or(0, |ty| ir.store_size(ty))
}

fn check_size(ir: &Module, cx: &Context, inst: ValueId) -> Result<()> {
    let (size, widest) = (size_of(ir, inst), cx.hooks::<dyn Hooks>().widest());
    if size <= widest && size <= access_of(ir, inst).align {
        return Ok(());
    }
    let what = match ir[inst].op {
        Op::Load => "atomic load",
        Op::Store => "atomic store",
        _ => "cmpxchg",
    };
    let help = format!("an atomic access must be aligned to its size, and have at most {widest} bytes");
    Err(Error::input(format!("unsupported {what}")).with_help(help).at(ir[inst].span))
}

/// A `cmpxchg` of pointers as one of integers, and an update that changes nothing as a load.
fn simpler_form(ir: &mut Module, cx: &Context, inst: ValueId) -> ValueId {
    let (access, operands) = (access_of(ir, inst), ir[inst].operands.clone());
    if ir[inst].op == Op::CmpXchg && ir.is_ptr(ir.value_type(operands[1])) {
        cx.did(inst, || "compares the pointers as integers");
        let (pointer, flags) = (ir.value_type(operands[1]), ir[inst].flags);
        let int = ir.int_type(8 * size_of(ir, inst) as u32);
        let mut b = replacing(ir, inst);
        let [expected, new] = [1, 2].map(|index| b.ptrtoint(operands[index], int));
        let pair = b.flagged(flags).cmpxchg(operands[0], expected, new, access);
        let [old, has_swapped] = [0, 1].map(|index| b.extract_value(pair, &[index]));
        let old = b.inttoptr(old, pointer);
        let result = plain::pair(&mut b, old, has_swapped);
        finish(b, inst, result);
        return pair;
    }
    let changes_nothing =
        |op| ir.as_int(operands[1]).is_some_and(|it| Some(it) == plain::identity(op, it.bits()).as_ref());
    if access.operation.is_some_and(changes_nothing) && !access.ordering.is_some_and(Ordering::releases) {
        cx.did(inst, || "became a load, since it changes nothing");
        let draft = Draft::new(Op::Load, ir[inst].ty, &operands[..1]);
        let load = Builder::before(ir, inst).force(draft.with(Detail::Access(Access { operation: None, ..access })));
        ir.copy_attachments(inst, load, |_| true);
        ir.take_name(load, inst);
        ir.replace(inst, load);
        return load;
    }
    inst
}

fn expand(ir: &mut Module, cx: &Context, inst: ValueId) -> Result<()> {
    let (hooks, is_partial) = (cx.hooks::<dyn Hooks>(), size_of(ir, inst) < WORD);
    match (hooks.plan(ir, cx, inst)?, access_of(ir, inst).operation) {
        (Plan::Custom, _) => hooks.rewrite(ir, cx, inst),
        (Plan::Plain, _) => {
            cx.did(inst, || "need not be atomic, since no other thread can see this memory");
            plain::replace(ir, inst);
        }
        (Plan::Loop(_), Some(op @ (RmwOp::And | RmwOp::Or | RmwOp::Xor))) if is_partial => {
            cx.did(inst, || "works on the whole word, with an operand that leaves the other bytes as they are");
            let wide = partial::widen(ir, cx, inst, op);
            return expand(ir, cx, wide);
        }
        (Plan::Loop(reason), Some(op)) => {
            cx.did(inst, || format!("became a loop of cmpxchg: {reason}"));
            if is_partial {
                partial::update(ir, cx, inst, op);
            } else {
                announce_loop(ir, cx, inst, op)?;
                update(ir, cx, inst, op);
            }
        }
        _ if is_partial && ir[inst].op == Op::CmpXchg => {
            cx.did(inst, || "became a loop on the whole word, since there is no narrower cmpxchg");
            partial::exchange(ir, inst);
        }
        _ => {}
    }
    Ok(())
}

fn announce_loop(ir: &Module, cx: &Context, inst: ValueId, op: RmwOp) -> Result<()> {
    llc_remarks::applied(ir, cx, PASS.name, inst, || {
        let scope = ir.sync_scope_name(access_of(ir, inst).scope);
        let scope = if scope.is_empty() { "system" } else { scope };
        format!("A compare and swap loop was generated for an atomic {} operation at {scope} memory scope", op.name())
    })
}

fn update(ir: &mut Module, cx: &Context, inst: ValueId, op: RmwOp) {
    let (address, operand) = (ir[inst].operands[0], ir[inst].operands[1]);
    let (ty, align) = (ir[inst].ty, access_of(ir, inst).align);
    let mut b = replacing(ir, inst);
    let old = retry_loop(&mut b, cx, inst, ty, address, align, |b, old| simplified_update(b, op, old, operand));
    finish(b, inst, old);
}

/// The builder looks into no call, but llc simplifies those that give an extreme.
fn simplified_update(b: &mut Builder, op: RmwOp, old: ValueId, operand: ValueId) -> ValueId {
    let new = plain::updated(b, op, old, operand);
    let extremes = [intrinsic::MAXNUM, intrinsic::MINNUM, intrinsic::MAXIMUM, intrinsic::MINIMUM];
    if b.made.last() == Some(&new)
        && b.intrinsic(new).is_some_and(|id| extremes.contains(&id))
        && let Some(simpler) = simplify::simplify(b, Default::default(), new)
    {
        b.erase(new);
        return simpler;
    }
    new
}

/// Stores `change` of what is at `address` until no other thread has come between. Gives the value that was replaced.
fn retry_loop(
    b: &mut Builder,
    cx: &Context,
    inst: ValueId,
    ty: TypeId,
    address: ValueId,
    align: u64,
    change: impl FnOnce(&mut Builder, ValueId) -> ValueId,
) -> ValueId {
    let (head, access) = (b.current_block(), access_of(b, inst));
    let done = reopen_at(b, inst, "atomicrmw.end");
    let body = b.ir.new_block(b.ir[head].function, "atomicrmw.start", Some(done));
    let first = b.load(ty, address, align);
    b.jump(body);

    b.go_to_end(body);
    let old = b.named("loaded").phi(ty, 2);
    b.add_incoming(old, first, head);
    let new = change(b, old);
    let int = if b.is_ptr(ty) { ty } else { b.ir.int_type(b.ir.size_in_bits(ty) as u32) };
    let [new, expected] = [new, old].map(|value| b.bitcast(value, int));
    let failure_ordering = access.ordering.map(|ordering| match ordering {
        Ordering::Release => Ordering::Monotonic,
        Ordering::AcqRel => Ordering::Acquire,
        _ => ordering,
    });
    let pair = b.cmpxchg(address, expected, new, Access { align, failure_ordering, ..access });
    copy_memory_facts(b, cx, inst, pair);
    let has_swapped = b.named("success").extract_value(pair, &[1]);
    let found = b.named("newloaded").extract_value(pair, &[0]);
    let found = b.bitcast(found, ty);
    b.add_incoming(old, found, body);
    b.fork(has_swapped, done, body);
    b.go_to(Pos::Ahead(inst));
    found
}

/// Copies the attachments that are about the memory, not about the operation.
fn copy_memory_facts(ir: &mut Module, cx: &Context, from: ValueId, to: ValueId) {
    let of_target = cx.hooks::<dyn Hooks>().memory_facts();
    ir.copy_attachments(from, to, |kind| {
        Tags::KINDS.contains(&kind) || kind == "llvm.access.group" || of_target.contains(&kind)
    });
}

/// A builder for what takes the place of `inst`. [`finish`] ends its work.
fn replacing(ir: &mut Module, inst: ValueId) -> Builder<'_> {
    let mut b = Builder::before(ir, inst);
    b.folder = simplify::folder;
    b.is_strict = plain::is_in_strict_function(&b, inst);
    b.attachments.extend(b.ir.value_attachment(inst, "pcsections").map(|node| ("pcsections", node)));
    b
}

fn finish(b: Builder, inst: ValueId, result: ValueId) {
    for &made in &b.made {
        if !b.ir.is_erased(made) && b.ir.touches_memory(made) {
            b.ir.copy_attachments(inst, made, |kind| kind == "mmra");
        }
    }
    b.ir.replace(inst, result);
}
