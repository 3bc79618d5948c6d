//! `rewrite-partial-reg-uses`: moves a register of which only some parts are ever named into the smallest class that
//! holds those parts.
//!
//! ```text
//! undef %0.sub2:vreg_128 = …;  %0.sub3 = …   =>   undef %1.sub0:vreg_64 = …;  %1.sub1 = …
//! S_NOP 0, implicit %0.sub2_sub3                  S_NOP 0, implicit %1
//! ```

use codegen::liveness::{Interval, LIVE_INTERVALS, LiveIntervals, MACHINE_LOOPS, SLOT_INDEXES};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "rewrite-partial-reg-uses",
    new_name: "amdgpu-rewrite-partial-reg-uses",
    title: "Rewrite Partial Register Uses",
    sentence: "Narrows a register tuple to the parts that are used.",
    group: Group::RegAlloc,
    keeps: Keeps::Only(&[&SLOT_INDEXES, &LIVE_INTERVALS, &MACHINE_LOOPS]),
    run,
    ..Pass::BASE
};

/// Each index that is named, with the one that it becomes.
type Moves = Vec<(SubReg, SubReg)>;

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    for reg in func.virt_regs() {
        let named = func.mentions(reg).map(|at| Some(func[at].sub()).filter(|sub| sub.is_some()));
        let Some((mut named, old)) = named.collect::<Option<Vec<SubReg>>>().zip(func[reg].class) else { continue };
        named.arrange();
        named.dedup();
        let Some((class, moves)) = narrowest(old, &named) else { continue };
        let new = func.new_reg(class);
        func.did(func.def_of(reg).as_slice(), || {
            format!(
                "only parts of its {} are used, and they fit in a {}",
                facts().class_name(old),
                facts().class_name(class)
            )
        });
        for at in func.all_mentions(reg).collect::<Vec<_>>() {
            let sub = moves.iter().find(|it| it.0 == func[at].sub()).map_or(SubReg::NONE, |it| it.1);
            func.set_part(at, new.part(sub));
            if sub.is_none() && func[at].is_def() {
                func.set_undef(at, false);
            }
        }
        if let Some(live) = cx.get_mut::<LiveIntervals>().filter(|live| live.has(reg)) {
            match moved_interval(live.take(func, reg), new, &moves) {
                Some(interval) => live.put(interval),
                None => _ = live.recompute(func, new),
            }
        }
    }
    Ok(())
}

/// How far the parts can move down: to the very start, unless the most strictly aligned of them forbids that.
fn shift_for(class: RegClass, named: &[SubReg], start: u32) -> Option<u32> {
    let align = |sub: SubReg| facts().sub_reg_bits(sub).min(if class.is_sgpr() { 128 } else { 32 });
    let strictest = named.iter().map(|&sub| align(sub)).max().filter(|_| class.bank().is_some())?;
    let first = named.iter().filter(|&&sub| align(sub) == strictest).map(|&sub| facts().sub_reg_offset(sub)).min()?;
    first.checked_sub((first - start).checked_next_multiple_of(strictest)?)
}

fn narrowest(old: RegClass, named: &[SubReg]) -> Option<(RegClass, Moves)> {
    let facts = facts();
    let span = |sub: SubReg| (facts.sub_reg_offset(sub), facts.sub_reg_offset(sub) + facts.sub_reg_bits(sub));
    let all = named.iter().map(|&sub| span(sub)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
    let shift = if named.iter().any(|&sub| span(sub) == all) { all.0 } else { shift_for(old, named, all.0)? };
    let shifted = |sub: SubReg| {
        let mut indices = (1..facts.num_sub_regs() as u16).map(SubReg);
        let (start, end) = span(sub);
        if (start, end) == all {
            Some(SubReg::NONE)
        } else {
            indices.find(|&new| span(new) == (start - shift, end - shift))
        }
    };
    let moves: Moves = named.iter().map(|&sub| Some((sub, shifted(sub)?))).collect::<Option<_>>()?;
    let wanted: Vec<(SubReg, RegClass)> =
        moves.iter().map(|&(sub, new)| Some((new, facts.sub_reg_class(old, sub)?))).collect::<Option<_>>()?;
    let align = |class| (ClassFlags::of(class) & (ClassFlags::ALIGN_1 | ClassFlags::ALIGN_2)).bits();
    let fits = |&class: &RegClass| {
        wanted.iter().all(|&(sub, part)| facts.parts_are_in(class, sub, part))
            && facts.is_allocatable(class)
            && align(class) >= align(old)
            && align(class).is_multiple_of(align(old))
    };
    let class = facts.classes().filter(fits).min_by_key(|class| class.bits())?;
    (class != old || shift != 0).then_some((class, moves))
}

/// The interval under its new name, if each of its sub-ranges is one of the named parts.
fn moved_interval(old: Interval, reg: Reg, moves: &Moves) -> Option<Interval> {
    let mut new = Interval { reg, subs: Vec::new(), ..old };
    for sub in old.subs {
        match moves.iter().find(|it| facts().lanes(it.0) == sub.lanes)?.1 {
            SubReg::NONE => new.main = sub.range,
            index => _ = new.add_sub(facts().lanes(index), sub.range),
        }
    }
    Some(new)
}
