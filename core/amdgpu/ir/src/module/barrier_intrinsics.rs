//! A barrier is split into a signal and a wait where the CPU has those, and is needless in a work-group of one wave.
//!
//! ```text
//! call void @llvm.amdgcn.s.barrier()   =>   call void @llvm.amdgcn.s.barrier.signal(i32 -1)
//!                                           call void @llvm.amdgcn.s.barrier.wait(i16 -1)
//! ```

use amdgpu_facts::intrinsic::{
    S_BARRIER, S_BARRIER_SIGNAL, S_BARRIER_SIGNAL_ISFIRST, S_BARRIER_WAIT, S_CLUSTER_BARRIER, WAVE_BARRIER,
};
use ir_passes::edit::split::insert_if;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-lower-intrinsics",
    title: "AMDGPU lower intrinsics",
    sentence: "Splits barriers into a signal and a wait, and drops those of a work-group of one wave.",
    run: Run::Module(run),
    ..Pass::BASE
};

const BARRIERS: [Intrinsic; 5] =
    [S_BARRIER, S_BARRIER_SIGNAL, S_BARRIER_SIGNAL_ISFIRST, S_BARRIER_WAIT, S_CLUSTER_BARRIER];

/// The numbers of barriers.
const CLUSTER: i128 = -3;
const TRAP: i128 = -2;
const WORK_GROUP: i128 = -1;
const LAST_NAMED: i128 = 16;

fn run(ir: &mut Module, cx: &mut Context) -> Result<()> {
    for declaration in ir.function_ids() {
        let Some(kind) = ir.func(declaration).intrinsic.filter(|it| BARRIERS.contains(it)) else { continue };
        for call in ir.users(ir[declaration].value).collect::<Vec<_>>() {
            if let Some(function) = ir.owner(call) {
                cx.enter(ir, function)?;
                lower(ir, call, kind, cx);
            }
        }
    }
    Ok(())
}

fn lower(ir: &mut Module, call: ValueId, kind: Intrinsic, cx: &Context) {
    let gcn = Gcn::of(cx);
    let is_one_wave = cx.options.level > 0 && gcn.work_group_sizes.1 <= gcn.st.wave_size();
    let number = ir[call].args().first().map_or(Some(WORK_GROUP), |&number| ir.as_signed(number));
    let mut b = Builder::before(ir, call);
    if kind == S_CLUSTER_BARRIER {
        cx.did(call, || "one wave of each work-group signals the cluster, and all wait for it");
        if is_one_wave {
            b.call_intrinsic(WAVE_BARRIER, &[], &[]);
        } else {
            let is_first = on_barrier(&mut b, S_BARRIER_SIGNAL_ISFIRST, WORK_GROUP);
            on_barrier(&mut b, S_BARRIER_WAIT, WORK_GROUP);
            let ([first_only, _], _) = insert_if(b.ir, is_first, call, [true, false]);
            b.pos = b.pos_before_end(first_only);
        }
        on_barrier(&mut b, S_BARRIER_SIGNAL, CLUSTER);
        b.pos = Pos::Before(call);
        on_barrier(&mut b, S_BARRIER_WAIT, CLUSTER);
    } else if is_one_wave && matches!(number, Some(TRAP | WORK_GROUP | 1..=LAST_NAMED)) {
        cx.did(call, || "needless, as the work-group is one wave");
        if kind == S_BARRIER_SIGNAL_ISFIRST {
            let yes = b.boolean(true);
            b.replace_uses(call, yes);
        } else if kind != S_BARRIER_SIGNAL {
            b.call_intrinsic(WAVE_BARRIER, &[], &[]);
        }
    } else if kind == S_BARRIER && gcn.st.has_split_barriers() {
        cx.did(call, || "split into a signal and a wait");
        on_barrier(&mut b, S_BARRIER_SIGNAL, WORK_GROUP);
        on_barrier(&mut b, S_BARRIER_WAIT, WORK_GROUP);
    } else {
        return;
    }
    ir.erase(call);
}

fn on_barrier(b: &mut Builder, action: Intrinsic, number: i128) -> ValueId {
    let number = b.int(if action == S_BARRIER_WAIT { TypeId::I16 } else { TypeId::I32 }, number);
    b.call_intrinsic(action, &[], &[number])
}
