//! Stack colouring: locals whose lifetimes do not overlap share one stack object.
//!
//! ```text
//! LIFETIME_START %stack.0; use %stack.0; LIFETIME_END %stack.0    =>    use %stack.0
//! LIFETIME_START %stack.1; use %stack.1; LIFETIME_END %stack.1          use %stack.0
//! ```

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use fixedbitset::FixedBitSet;
use mir::{
    AliasInfo, Arrange, Block, Flag, FrameIndex, Function, Gather, Inst, MemBase, Operand, Result, SavePlace, ir, op,
};
use smallvec::SmallVec;

use crate::analysis::identified_objects;
use crate::{Context, Pass};

const STARTS_AT_USE: Flag<bool> = Flag::switch(
    "stackcoloring-lifetime-start-on-first-use",
    true,
    "Starts a stack object's life at its first use, not at its marker.",
);
const NO_SHARING: Flag<bool> =
    Flag::switch("no-stack-coloring", false, "Keeps stack objects apart even if their lifetimes do not meet.");

pub static PASS: Pass = Pass {
    name: "stack-coloring",
    title: "Merge disjoint stack slots",
    sentence: "Lets locals that are never live together share stack space, and removes the lifetime markers.",
    optional: true,
    requires: &[&crate::liveness::SLOT_INDEXES],
    flags: &[NO_SHARING.spec, STARTS_AT_USE.spec],
    run,
    ..Pass::BASE
};

/// A smaller frame is not worth the work.
const LEAST_BYTES: u64 = 16;

/// Places in the function, numbered in layout order.
#[derive(Clone, Default)]
struct Lifetime {
    spans: Vec<Range<u32>>,
    starts: Vec<u32>,
}

impl Lifetime {
    fn holds_start_of(&self, other: &Lifetime) -> bool {
        other.starts.iter().any(|start| self.spans.iter().any(|span| span.contains(start)))
    }
}

fn slots_of(func: &Function, inst: Inst) -> impl Iterator<Item = usize> {
    let operands = func[inst].operands().iter().filter(move |_| !func[inst].is_debug());
    operands.filter_map(|operand| usize::try_from(operand.as_frame()?.0).ok())
}

/// The slot of a lifetime marker, and whether it is a start.
fn marker(func: &Function, inst: Inst) -> Option<(usize, bool)> {
    let is_start = func[inst].opcode() == op::LIFETIME_START;
    slots_of(func, inst).next().filter(|_| is_start || func[inst].opcode() == op::LIFETIME_END).map(|it| (it, is_start))
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let order = func.pre_order();
    let markers: Vec<Inst> =
        order.iter().flat_map(|&it| func.insts(it)).filter(|&it| marker(func, it).is_some()).collect();
    let bytes = func.frame.local_indices().map(|slot| func.frame[slot].size).fold(0, u64::saturating_add);
    let merges = markers.len() >= 2 && bytes >= LEAST_BYTES && !func.options.get(NO_SHARING);
    let lifetimes = merges.then(|| lifetimes(func, &order));
    markers.into_iter().for_each(|marker| func.erase(marker));
    let hosts = lifetimes.map(|lifetimes| choose_hosts(func, lifetimes)).unwrap_or_default();
    if !hosts.is_empty() {
        move_in(func, &hosts);
    }
    Ok(())
}

/// The slots whose life may be taken to begin at their first use: those that are only used between one pair of markers.
fn late_starters(func: &Function, order: &[Block]) -> FixedBitSet {
    let count = func.frame.num_local();
    let (mut late, mut stray) = (FixedBitSet::with_capacity(count), FixedBitSet::with_capacity(count));
    let mut markers = vec![[0; 2]; count];
    let mut open_at_end = SecondaryMap::<Block, FixedBitSet>::new();
    for &block in order {
        let mut open = FixedBitSet::with_capacity(count);
        func[block].preds().iter().for_each(|&pred| open.union_with(&open_at_end[pred]));
        for inst in func.insts(block) {
            if let Some((slot, is_start)) = marker(func, inst) {
                open.set(slot, is_start);
                markers[slot][usize::from(is_start)] += 1;
                late.set(slot, markers[slot].iter().all(|&count| count <= 1));
            } else {
                stray.extend(slots_of(func, inst).filter(|&slot| !open[slot]));
            }
        }
        open_at_end[block] = open;
    }
    late.difference_with(&stray);
    late
}

fn lifetimes(func: &Function, order: &[Block]) -> Vec<Lifetime> {
    let count = func.frame.num_local();
    let starts_late = func.options.get(STARTS_AT_USE);
    let late = if starts_late { late_starters(func, order) } else { FixedBitSet::new() };
    // The slots whose life an instruction begins (true) or ends.
    let events = |inst: Inst| -> SmallVec<[(usize, bool); 2]> {
        match marker(func, inst) {
            Some((slot, is_start)) => (!is_start || !late[slot]).then_some((slot, is_start)).into_iter().collect(),
            None => slots_of(func, inst).filter(|&slot| late[slot]).map(|slot| (slot, true)).collect(),
        }
    };
    let mut live_in = SecondaryMap::<Block, FixedBitSet>::with_default(FixedBitSet::with_capacity(count));
    let mut pending: Vec<Block> = order.iter().rev().copied().collect();
    while let Some(block) = pending.pop() {
        let mut live = live_in[block].clone();
        func.insts(block).flat_map(events).for_each(|(slot, begins)| live.set(slot, begins));
        for &succ in func[block].succs() {
            if !live.is_subset(&live_in[succ]) {
                live_in[succ].union_with(&live);
                pending.push(succ);
            }
        }
    }
    let (mut lifetimes, mut place) = (vec![Lifetime::default(); count], 0);
    for block in func.blocks() {
        let mut since: BTreeMap<usize, u32> = live_in[block].ones().map(|slot| (slot, place)).gather();
        for inst in func.insts(block) {
            place += 1;
            for (slot, begins) in events(inst) {
                let (lifetime, open) = (&mut lifetimes[slot], since.get(&slot).copied());
                if !begins {
                    lifetime.spans.extend(since.remove(&slot).map(|start| start..place));
                } else if open.is_none_or(|open| lifetime.starts.last().is_none_or(|&last| last < open)) {
                    lifetime.starts.push(place);
                    since.entry(slot).or_insert(place);
                }
            }
        }
        place += 1;
        since.into_iter().for_each(|(slot, start)| lifetimes[slot].spans.push(start..place));
    }
    lifetimes
}

/// For each slot that goes, the slot that takes it in. The largest take in all that they can.
fn choose_hosts(func: &Function, lifetimes: Vec<Lifetime>) -> BTreeMap<FrameIndex, FrameIndex> {
    let mut guests: Vec<_> = func.frame.local_indices().zip(lifetimes).filter(|it| !it.1.spans.is_empty()).collect();
    guests.arrange_by_key(|guest| Reverse(func.frame[guest.0].size));
    let (mut hosts, mut host_of) = (Vec::<(FrameIndex, Lifetime)>::new(), BTreeMap::new());
    for (slot, lifetime) in guests {
        let has_room = |(host, taken): &&mut (FrameIndex, Lifetime)| {
            func.frame[*host].stack_id == func.frame[slot].stack_id
                && !taken.holds_start_of(&lifetime)
                && !lifetime.holds_start_of(taken)
        };
        if let Some((host, taken)) = hosts.iter_mut().find(has_room) {
            host_of.insert(slot, *host);
            taken.spans.extend(lifetime.spans);
            taken.starts.extend(lifetime.starts);
        } else {
            hosts.push((slot, lifetime));
        }
    }
    host_of
}

/// Makes all uses of the `alloca` `guest` use `host`, which moves up if it comes later.
fn merge_alloca(ir: &mut mir::ir::Module, guest: mir::ir::ValueId, host: mir::ir::ValueId) {
    if ir.block_of(guest) == ir.block_of(host) && ir.comes_before(guest, host) {
        ir.place(host, mir::ir::Pos::Before(guest));
    }
    // Debug records must not claim that the guest's variable lives there for the whole function.
    let poison = ir.poison(ir.value_type(guest));
    ir.replace_in_metadata(guest, poison);
    ir.replace_uses(guest, host);
}

fn move_in(func: &mut Function, host_of: &BTreeMap<FrameIndex, FrameIndex>) {
    let mut allocas = BTreeMap::new();
    for (&slot, &host) in host_of {
        func.frame[host].align = func.frame[host].align.max(func.frame[slot].align);
        allocas.extend(func.frame[slot].alloca.zip(func.frame[host].alloca));
        func.frame.remove(slot);
    }
    allocas.iter().for_each(|(&guest, &host)| merge_alloca(func.ir_mut(), guest, host));
    let moved = |slot: FrameIndex| host_of.get(&slot).copied().unwrap_or(slot);
    for variable in &mut func.frame.variables {
        if let SavePlace::Stack(slot) = &mut variable.place {
            *slot = moved(*slot);
        }
    }
    let module = func.ir.clone();
    let is_shared = |object: &ir::ValueId| allocas.values().any(|host| host == object);
    for inst in func.body().collect::<Vec<_>>() {
        for at in (0..func[inst].num_operands()).map(|index| inst.op(index)) {
            if let Operand::Frame(slot) = func[at] {
                func.set_operand(at, Operand::Frame(moved(slot)));
            }
        }
        for mem in &mut func[inst].mems {
            match &mut mem.base {
                MemBase::Frame(slot) => *slot = moved(*slot),
                MemBase::Value(value) => {
                    *value = allocas.get(value).copied().unwrap_or(*value);
                    // Accesses of different types may now touch the same bytes.
                    if identified_objects(&module, *value).is_none_or(|objects| objects.iter().any(is_shared)) {
                        mem.alias = AliasInfo::default();
                    }
                }
                _ => {}
            }
        }
    }
}
