//! `rename-independent-subregs`: gives a register of its own to each group of parts that is never used with the others.
//!
//! ```text
//! undef %0.sub0 = …;  %0.sub1 = …                       =>   undef %0.sub0 = …;  undef %1.sub1 = …
//! S_NOP 0, implicit %0.sub0;  S_NOP 0, implicit %0.sub1      S_NOP 0, implicit %0.sub0;  S_NOP 0, implicit %1.sub1
//! ```

use mir::{Error, Function, LaneMask, OpRef, RegFlags, Result, SubReg, build, op};

use super::phi_elimination::input_copy_pos;
use crate::liveness::{
    Components, Interval, LIVE_INTERVALS, LiveIntervals, LiveRange, MACHINE_LOOPS, Partition, SLOT_INDEXES, Segment,
};
use crate::{Context, Group, Keeps, Pass};

pub static RENAME_INDEPENDENT_SUBREGS: Pass = Pass {
    name: "rename-independent-subregs",
    title: "Rename Disconnected Subregister Components",
    sentence: "Splits a register tuple whose parts are never used together.",
    group: Group::RegAlloc,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &MACHINE_LOOPS]),
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let live = cx.require::<LiveIntervals>()?;
    for reg in func.virt_regs() {
        if live[reg].subs.len() < 2 || live[reg].defs.len() < 2 {
            continue;
        }
        let groups = group_values(func, live, &live[reg]);
        if groups[0].count > 1 {
            let whole = live.take(func, reg);
            for piece in rename(func, live, &whole, &groups)? {
                finish(func, live, piece);
            }
        }
    }
    Ok(())
}

/// What `numbers` says of each sub-range's value at an operand.
fn numbers_at(
    func: &Function,
    live: &LiveIntervals,
    interval: &Interval,
    numbers: &[Components],
    at: OpRef,
) -> Vec<usize> {
    let (operand, slot) = (func[at], live.slot(func, at.inst));
    let slot = if operand.is_def() { slot.def(operand.is_early_clobber()) } else { slot };
    let touched =
        interval.subs.iter().zip(numbers).filter(|(sub, _)| sub.lanes.overlaps(func.facts.lanes(operand.sub())));
    touched
        .filter(|_| operand.is_def() || operand.reads())
        .filter_map(|(sub, numbers)| Some(numbers.of(sub.value_at(slot)?)))
        .collect()
}

/// For each sub-range, the group of each value. Values are in one group if they connect, or one operand names both.
fn group_values(func: &Function, live: &LiveIntervals, interval: &Interval) -> Vec<Components> {
    let mut all: Vec<Components> =
        interval.subs.iter().map(|sub| Components::of_range(func, &live.slots, sub)).collect();
    let mut total = 0;
    for components in &mut all {
        components.numbers.iter_mut().for_each(|number| *number += total);
        total += components.count;
    }
    let mut partition = Partition::new(total);
    for at in func.mentions(interval.reg) {
        numbers_at(func, live, interval, &all, at).windows(2).for_each(|pair| partition.join(pair[0], pair[1]));
    }
    let groups = partition.finish();
    for components in &mut all {
        components.numbers.iter_mut().for_each(|number| *number = groups.numbers[*number]);
        components.count = groups.count;
    }
    all
}

/// Rewrites the operands, and returns each group's sub-ranges.
fn rename(func: &mut Function, live: &LiveIntervals, whole: &Interval, groups: &[Components]) -> Result<Vec<Interval>> {
    let class = func.class(whole.reg);
    let mut pieces = vec![Interval { weight: whole.weight, ..Interval::new(whole.reg) }];
    pieces.extend((1..groups[0].count).map(|_| Interval::new(func.new_reg(class))));
    for at in func.mentions(whole.reg).filter(|&at| func[at].is_def() || func[at].reads()).collect::<Vec<_>>() {
        let Some(&group) = numbers_at(func, live, whole, groups, at).first() else {
            let error = Error::crash(format!("operand {} reads a part of a register that has no value here", at.index));
            return Err(error.on(at.inst).with_help("mark the operand as undef"));
        };
        if group != 0 && func[at].reg() == whole.reg {
            if func[at].is_def() {
                func.did(&[at.inst], || {
                    "this part is never used together with the others, so it gets its own register".into()
                });
            }
            func.set_reg(at, pieces[group].reg);
            func[at].tied_to().into_iter().for_each(|other| func.set_reg(at.inst.op(other), pieces[group].reg));
        }
    }
    for (sub, groups) in whole.subs.iter().zip(groups) {
        for (piece, range) in pieces.iter_mut().zip(groups.divide(sub)).filter(|(_, range)| !range.is_empty()) {
            piece.add_sub(sub.lanes, range);
        }
    }
    pieces[0].subs.reverse();
    Ok(pieces)
}

fn finish(func: &mut Function, live: &mut LiveIntervals, mut piece: Interval) {
    define_on_all_paths(func, live, &mut piece);
    for at in func.defs(piece.reg).filter(|&at| func[at].sub().is_some()).collect::<Vec<_>>() {
        let slot = live.slot(func, at.inst);
        let flags = RegFlags::UNDEF.when(piece.lanes_at(slot).is_none())
            | RegFlags::DEAD.when(piece.lanes_at(slot.dead()).is_none());
        func.set_flag(at, flags, true);
    }
    live.rebuild_main(func, &mut piece);
    let reg = piece.reg;
    live.put(piece);
    live.shrink(func, reg);
}

/// Where blocks meet, a path may have carried only parts that are now in another register. It gets an `IMPLICIT_DEF`.
fn define_on_all_paths(func: &mut Function, live: &mut LiveIntervals, piece: &mut Interval) {
    let (facts, reg, class) = (func.facts, piece.reg, func.class(piece.reg));
    let merges: Vec<_> = piece
        .subs
        .iter()
        .flat_map(|sub| sub.values())
        .filter(|(_, def)| def.is_base())
        .map(|(_, def)| def.block())
        .collect();
    let lanes = piece.subs.iter().fold(LaneMask::NONE, |all, sub| all | sub.lanes);
    for block in merges {
        for pred in func[block].preds().to_vec() {
            let end = live.slots.end(pred);
            if piece.lanes_at(end.prev_slot()).any() {
                continue;
            }
            let mut indices = (1..facts.num_sub_regs() as u16).map(SubReg);
            let sub = indices
                .find(|&sub| facts.lanes(sub) == lanes && facts.sub_class_with_sub_reg(class, sub) == Some(class));
            let new = build(op::IMPLICIT_DEF)
                .reg_with(reg.part(sub.unwrap_or_default()), RegFlags::DEF | RegFlags::UNDEF.when(sub.is_some()));
            let inst = func.emit(
                input_copy_pos(func, pred, block, reg),
                func.def_of(reg).into_iter().fold(new, |new, def| new.because_of(def)),
            );
            let def = live.slots.insert(func, inst).reg();
            let others = func.lanes_of(reg) & !lanes;
            if sub.is_none() && others.any() && piece.subs_in(others).next().is_none() {
                piece.add_sub(others, LiveRange::default());
            }
            for range in &mut piece.subs {
                let (value, end) = (range.new_value(def), if range.lanes == others { def.dead() } else { end });
                range.add(Segment::new(def, end, value));
            }
        }
    }
}
