//! Asks early for the memory that an innermost loop will read some rounds later.
//!
//! ```text
//!                                    %scevgep = getelementptr i8, ptr %p, i64 <some rounds ahead>
//! %v = load i32, ptr %a      =>      call void @llvm.prefetch.p0(ptr %scevgep, i32 0, i32 3, i32 1)
//!                                    %v = load i32, ptr %a
//! ```

use crate::loops::assumed::only_assumed;
use ir_analysis::costs::{CostKind, Costs};

use crate::evolution::expand::Expansions;
use crate::evolution::{Evolution, Expr};
use crate::prelude::*;

const WRITES: Flag<bool> = Flag::switch("loop-prefetch-writes", false, "Lets loop-data-prefetch fetch for stores too.");
const DISTANCE: Flag<u32> =
    Flag::count("prefetch-distance", 0, "How many instructions ahead to prefetch, if not the CPU's own.");
const MIN_STRIDE: Flag<u32> =
    Flag::count("min-prefetch-stride", 1, "An address that moves by fewer bytes a round is not prefetched.");
const MAX_ROUNDS: Flag<u32> = Flag::count(
    "max-prefetch-iters-ahead",
    u32::MAX,
    "A loop that would have to look further ahead gets no prefetches.",
);

/// The last two arguments of `llvm.prefetch`: keep it in every cache, and it is data.
const LOCALITY: i32 = 3;
const DATA: i32 = 1;

pub static PASS: Pass = Pass {
    name: "loop-data-prefetch",
    title: "Loop Data Prefetch",
    sentence: "Prefetches what a loop will load in a later round.",
    optional: true,
    requires: &[&super::simplify::PASS],
    keeps: &[&super::simplify::PASS],
    flags: &[WRITES.spec, DISTANCE.spec, MIN_STRIDE.spec, MAX_ROUNDS.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

/// What the target can prefetch.
pub struct Hooks {
    /// In instructions. 0 if it cannot.
    pub distance: u32,
    pub line_bytes: u64,
    pub reaches: fn(space: u32) -> bool,
}

/// Accesses that fall within one cache line in each round.
struct Stream {
    address: Expr,
    first: ValueId,
    /// It comes before them all.
    place: ValueId,
    is_written: bool,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut se = Evolution::new(ir, function, cx);
    let distance = cx.options.given(DISTANCE).unwrap_or(cx.hooks::<Hooks>().distance);
    for id in super::closed::inner_first(&se.shape.loops, se.shape.loops.outermost()) {
        if distance > 0
            && se.shape.loops[id].children.is_empty()
            && let Some(ahead) = rounds_ahead(&mut se, id, distance, cx)
        {
            streams(&mut se, id, cx).iter().for_each(|stream| prefetch(&mut se, stream, ahead, cx));
        }
    }
    se.finish(cx)
}

/// `None` if the loop prefetches already, or ends too soon.
fn rounds_ahead(se: &mut Evolution, id: Loop, distance: u32, cx: &Context) -> Option<u64> {
    let (ir, blocks) = (&*se.ir, &se.shape.loops[id].blocks);
    let (body, idle) = (|| blocks.iter().flat_map(|&block| ir.insts(block)), only_assumed(ir, blocks));
    if body().any(|inst| ir.intrinsic(inst) == Some(intrinsic::PREFETCH)) {
        return None;
    }
    let size: u64 =
        body().filter(|inst| !idle.contains(inst)).map(|inst| Costs::of(ir, inst, cx, CostKind::Size)).sum();
    let ahead = Some((u64::from(distance) / size.max(1)).max(1)).filter(|&ahead| ahead <= cx.get(MAX_ROUNDS).into())?;
    se.most_repeats(id).and_then(|most| most.to_u64()).is_none_or(|most| most >= ahead).then_some(ahead)
}

fn streams(se: &mut Evolution, id: Loop, cx: &Context) -> Vec<Stream> {
    let (target, mut streams) = (cx.hooks::<Hooks>(), Vec::<Stream>::new());
    for inst in se.shape.loops[id].blocks.iter().flat_map(|&block| se.ir.insts(block)).collect::<Vec<_>>() {
        let is_store = se.ir[inst].op == Op::Store;
        let pointer = se.ir[inst].address().filter(|_| se.ir[inst].op == Op::Load || is_store && cx.get(WRITES));
        let pointer = pointer.filter(|&it| se.ir.address_space(it).is_some_and(target.reaches) && se.is_inside(it, id));
        let Some(address) = pointer.map(|pointer| se.of(pointer)).filter(|&address| se.loop_of(address).is_some())
        else {
            continue;
        };
        let near = streams.iter_mut().find_map(|stream| {
            let gap = se.difference(address, stream.address)?;
            Some((stream, se.as_int(gap)?.abs().to_u64().filter(|&gap| gap < target.line_bytes)?))
        });
        let Some((stream, gap)) = near else {
            streams.push(Stream { address, first: inst, place: inst, is_written: is_store });
            continue;
        };
        let home = se.ir[stream.place].parent;
        if let Some(common) = se.shape.dominators.common(home, se.ir[inst].parent).filter(|&common| common != home) {
            stream.place = se.ir.end(common);
        }
        stream.is_written |= is_store && gap == 0;
    }
    streams
}

fn prefetch(se: &mut Evolution, stream: &Stream, ahead: u64, cx: &Context) {
    let (step, rounds) = (se.step(stream.address), se.number_like(stream.address, ahead));
    let least = cx.get(MIN_STRIDE);
    if least > 1 && se.as_int(step).is_none_or(|step| step.abs().limited(least) < least) {
        return cx.declined(stream.first, || format!("its address is not known to move by {least} bytes a round"));
    }
    let lead = se.times(rounds, step);
    let (later, mut expansions) = (se.plus(stream.address, lead), Expansions::closed());
    expansions.origin = Some(stream.first);
    if expansions.is_safe(se, later) {
        let pointer = expansions.value(se, later, Pos::Before(stream.place));
        let mut builder = Builder::before(se.ir, stream.place);
        let args = [pointer, builder.i32(stream.is_written), builder.i32(LOCALITY), builder.i32(DATA)];
        let call = builder.call_intrinsic_for(TypeId::VOID, intrinsic::PREFETCH, &args);
        cx.did(call, || format!("fetches what the access will need {ahead} rounds later"));
    }
}
