//! The structuriser needs one exit. If lanes can end the function in different blocks, all of those are led to one return,
//! and an endless loop gets a way out that is never taken.
//!
//! ```text
//! a: ret i32 1           a, b -> UnifiedReturnBlock:
//! b: ret i32 2     =>    %UnifiedRetVal = phi i32 [ 1, %a ], [ 2, %b ]
//! ```

use amdgpu_facts::intrinsic as amdgcn;
use ir::TailKind;
use ir_passes::flow::tidy::tidy_jump_block;

use crate::prelude::*;

const KEEPS_DOMINATORS: Flag<bool> = Flag::switch(
    "simplifycfg-require-and-preserve-domtree",
    false,
    "Has llc update its dominator tree instead of computing it anew. mirscope always computes it anew.",
);

pub static PASS: Pass = Pass {
    name: "amdgpu-unify-divergent-exit-nodes",
    title: "Unify divergent function exit nodes",
    sentence: "Leads the returns and dead ends that lanes reach apart to one return.",
    flags: &[KEEPS_DOMINATORS.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let ends = PostDominators::new(&ir.cfg(function)).ends().to_vec();
    if ends.len() == 1 && ir.succs(ends[0]).is_empty() {
        return Ok(());
    }
    let do_lanes_part = is_behind_divergent_branch(ir, &ends, &Uniformity::new(ir, function, cx));
    let (mut returns, mut dead_ends, mut way_out) = (Vec::new(), Vec::new(), None);
    for block in ends {
        let end = ir.end(block);
        let ends_in_tail_call = ir.prev(end).and_then(|call| ir[call].as_call()?.tail) == Some(TailKind::MustTail);
        match ir[end].op {
            Op::Ret if do_lanes_part && !ends_in_tail_call => returns.push(block),
            Op::Unreachable if do_lanes_part => dead_ends.push(block),
            Op::Ret | Op::Unreachable => {}
            Op::Br | Op::CallBr => {
                let way_out = *way_out.get_or_insert_with(|| {
                    let new = ir.new_block(function, "DummyReturnBlock", None);
                    return_anything(ir, new);
                    returns.push(new);
                    new
                });
                add_way_out(ir, end, way_out);
                cx.did(ir.end(block), || "gave this endless loop a way out that is never taken");
            }
            op => return Err(Error::crash(format!("a function cannot end in a {}", op.name())).at(ir[end].span)),
        }
    }
    if let Some(dead_end) = join_dead_ends(ir, function, &dead_ends).filter(|_| !returns.is_empty()) {
        // Other lanes go on, so the wave must get past this.
        ir.erase(ir.end(dead_end));
        Builder::at_end(ir, dead_end).call_intrinsic(amdgcn::UNREACHABLE, &[], &[]);
        return_anything(ir, dead_end);
        returns.push(dead_end);
    }
    if returns.len() > 1 {
        let unified = join_returns(ir, function, &returns);
        cx.did(unified, || format!("returns for {} blocks, which lanes may reach apart", returns.len()));
        returns.into_iter().for_each(|block| tidy_jump_block(ir, block, cx));
    }
    Ok(())
}

fn is_behind_divergent_branch(ir: &Module, ends: &[BlockId], uniformity: &Uniformity) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), ends.to_vec());
    while let Some(block) = pending.pop() {
        if ir.preds(block).any(|pred| uniformity.has_divergent_branch(pred)) {
            return true;
        }
        pending.extend(ir.preds(block).filter(|&pred| seen.insert(pred)));
    }
    false
}

fn return_anything(ir: &mut Module, block: BlockId) {
    let ty = ir.func(ir[block].function).result_type;
    let value = (ty != TypeId::VOID).then(|| ir.poison(ty));
    Builder::at_end(ir, block).ret(value);
}

fn add_way_out(ir: &mut Module, end: ValueId, way_out: BlockId) {
    let block = ir[end].parent;
    let onward = ir[end].as_jump().unwrap_or_else(|| ir.split_block(end, "TransitionBlock"));
    let always = ir.boolean(true);
    replace_end(ir, block, Draft::fork(always, onward, way_out));
}

fn replace_end(ir: &mut Module, block: BlockId, new: Draft) {
    let old = ir.end(block);
    ir.erase(old);
    let new = ir.insert(Pos::End(block), new, "");
    ir.set_origin(new, old);
}

fn join_dead_ends(ir: &mut Module, function: GlobalId, blocks: &[BlockId]) -> Option<BlockId> {
    if blocks.len() < 2 {
        return blocks.first().copied();
    }
    let unified = ir.new_block(function, "UnifiedUnreachableBlock", None);
    Builder::at_end(ir, unified).unreachable();
    blocks.iter().for_each(|&block| replace_end(ir, block, Draft::jump(unified)));
    Some(unified)
}

/// Gives the new return.
fn join_returns(ir: &mut Module, function: GlobalId, blocks: &[BlockId]) -> ValueId {
    let (ty, unified) = (ir.func(function).result_type, ir.new_block(function, "UnifiedReturnBlock", None));
    let mut b = Builder::at_end(ir, unified);
    b.origin = Some(b.end(blocks[0]));
    let result = (ty != TypeId::VOID).then(|| b.named("UnifiedRetVal").phi(ty, blocks.len()));
    let end = b.ret(result);
    for &block in blocks {
        if let Some(phi) = result {
            ir.add_incoming(phi, ir[ir.end(block)].operands[0], block);
        }
        replace_end(ir, block, Draft::jump(unified));
    }
    end
}
