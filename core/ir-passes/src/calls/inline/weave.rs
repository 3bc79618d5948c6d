//! Makes the copy a part of the caller's flow.

use ir::TailKind;
use ir_analysis::values::Scope;

use super::{Site, is_must_tail};
use crate::prelude::*;
use crate::simplify::simplify;

pub(super) fn convergence_token(ir: &Module, call: ValueId) -> Option<ValueId> {
    ir[call].bundles().find(|&(tag, _)| tag == "convergencectrl")?.1.first().copied()
}

pub(super) fn convergence_entry(ir: &Module, block: BlockId) -> Option<ValueId> {
    ir.insts(block).find(|&inst| ir.intrinsic(inst) == Some(intrinsic::EXPERIMENTAL_CONVERGENCE_ENTRY))
}

pub(super) fn pass_convergence_token(ir: &mut Module, site: Site) {
    if let Some((entry, token)) = convergence_entry(ir, site.blocks(ir)[0]).zip(convergence_token(ir, site.call)) {
        ir.replace(entry, token);
    }
}

/// A copied call is a tail call only as far as the inlined one was, and cannot unwind if that could not.
pub(super) fn adapt_calls(ir: &mut Module, site: Site) {
    let outer = ir[site.call].as_call().and_then(|call| call.tail);
    let never_unwinds = ir.call_has(site.call, "nounwind");
    for inst in site.insts(ir) {
        let (may_unwind, op) = (!ir.call_has(inst, "nounwind"), ir[inst].op);
        let Some(call) = ir.call_mut(inst).filter(|_| op == Op::Call) else { continue };
        call.tail = match (call.tail, outer) {
            (own @ (None | Some(TailKind::NoTail)), _) | (own, Some(TailKind::MustTail)) => own,
            (_, Some(TailKind::Tail)) => outer,
            _ => None,
        };
        if never_unwinds && may_unwind {
            call.attrs.add("nounwind");
        }
    }
}

/// Moves the contents of a block to `pos`, and lets the block there stand for it.
pub(super) fn dissolve(ir: &mut Module, block: BlockId, pos: Pos) {
    ir.replace_block(block, ir.block_at(pos));
    ir.splice(&ir.insts(block).collect::<Vec<_>>(), pos);
    ir.erase_block(block);
}

pub(super) fn into_caller(ir: &mut Module, site: Site, cx: &Context) {
    let (call, blocks, returns) = (site.call, site.blocks(ir).to_vec(), site.returns(ir));
    if let ([block], [only]) = (&blocks[..], &returns[..]) {
        dissolve(ir, *block, Pos::Before(call));
        give_result(ir, call, ir[*only].operands.first().copied());
        return ir.erase(*only);
    }
    let has_own_exit = site.insts(ir).into_iter().any(|inst| is_must_tail(ir, inst));
    let before = ir[call].parent;
    let after = ir.split_block(call, &format!("{}.exit", ir[site.callee].name()));
    let way_in = ir.end(before);
    ir.set_successor(way_in, 0, blocks[0]);
    let layout = &mut ir.func_mut(site.caller).blocks;
    let place = layout.iter().rposition(|&block| block == after).unwrap_or_default();
    layout[place..].rotate_right(blocks.len());

    let mut joined = None;
    match returns[..] {
        [] => give_result(ir, call, None),
        [only] => {
            dissolve(ir, ir[only].parent, Pos::Ahead(call));
            give_result(ir, call, ir[only].operands.first().copied());
            ir.erase(only);
        }
        _ => joined = join_returns(ir, call, &returns),
    }
    if has_own_exit && returns.is_empty() {
        ir.erase_block(after);
    }
    dissolve(ir, blocks[0], Pos::Before(way_in));
    ir.erase(way_in);
    if let Some(phi) = joined
        && let Some(simpler) = simplify(ir, Scope::new(cx).assuming(), phi)
    {
        ir.replace(phi, simpler);
    }
}

fn give_result(ir: &mut Module, call: ValueId, result: Option<ValueId>) {
    if ir.is_used(call) {
        // In unreachable code, a call can be its own argument.
        let result = result.filter(|&result| result != call).unwrap_or_else(|| ir.poison(ir[call].ty));
        ir.replace_uses(call, result);
    }
    ir.erase(call);
}

/// Makes each return a jump to the call's block. Gives the phi of the results, if they are used.
fn join_returns(ir: &mut Module, call: ValueId, returns: &[ValueId]) -> Option<ValueId> {
    let (after, name) = (ir[call].parent, ir.name(call).to_owned());
    let phi = ir.is_used(call).then(|| ir.insert_phi(Pos::Ahead(call), ir[call].ty, returns.len(), &name));
    if let Some(phi) = phi {
        ir.set_origin(phi, call);
    }
    give_result(ir, call, phi);
    for &ret in returns {
        if let Some(phi) = phi {
            ir.add_incoming(phi, ir[ret].operands[0], ir[ret].parent);
        }
        Builder::before(ir, ret).jump(after);
        ir.erase(ret);
    }
    phi
}
