//! The remark on each wait. Loops make the pass visit a wait several times, so remarks are written at the end.

use std::collections::BTreeMap;

use super::counts::{Counter, Wait};
use super::needs::{Cause, Needs, Why};
use crate::prelude::*;

struct Reason {
    cause: Option<Cause>,
    /// What a wait that no instruction needs holds back for.
    newest: Option<Inst>,
    waiter: Option<Inst>,
}

pub struct Reasons {
    first_new: usize,
    known: BTreeMap<(Inst, Counter), Reason>,
}

impl Reasons {
    pub fn new(func: &Function) -> Reasons {
        Reasons { first_new: func.inst_capacity(), known: BTreeMap::new() }
    }

    pub fn was_in_input(&self, inst: Inst) -> bool {
        cranelift_entity::EntityRef::index(inst) < self.first_new
    }

    pub fn record(
        &mut self,
        func: &Function,
        wait: Inst,
        needs: &Needs,
        newest: [Option<Inst>; Counter::COUNT],
        waiter: Option<Inst>,
    ) {
        if !func.remarks.enabled {
            return;
        }
        for counter in Counter::ALL {
            let (cause, newest) = (needs.causes[counter as usize], newest[counter as usize]);
            if cause.is_some() || (newest.is_some() && !self.known.contains_key(&(wait, counter))) {
                self.known.insert((wait, counter), Reason { cause, newest, waiter });
            }
        }
    }

    pub fn report(&self, func: &Function) {
        let st = func.st();
        for (&(wait, counter), reason) in self.known.iter().filter(|((wait, _), _)| !func[*wait].is_erased()) {
            let limit = Wait::asked_by(&func[wait], &st)[counter];
            if limit >= counter.most(&st) {
                continue;
            }
            let producer = reason.cause.map_or(reason.newest.filter(|_| limit == 0), |cause| cause.producer);
            let waiter = reason.waiter.filter(|_| reason.cause.is_some());
            let subject = waiter.map_or("the block", |inst| func[inst].name());
            let spelled = |reg| facts().reg_name(reg);
            let because = match reason.cause.map(|cause| cause.why) {
                Some(Why::Reads(reg)) => format!("{subject} reads ${}", spelled(reg)),
                Some(Why::Overwrites(reg)) => format!("{subject} overwrites ${}", spelled(reg)),
                Some(Why::Rule(rule)) => format!("{subject} {rule}"),
                None => "an earlier pass or the input asks for it".to_owned(),
            };
            let awaited = producer.map_or("earlier operations", |inst| func[inst].name());
            let slack = match limit {
                0 => String::new(),
                1 => " The one operation after it may stay in flight.".to_owned(),
                _ => format!(" The {limit} operations after it may stay in flight."),
            };
            let mut insts = vec![wait];
            insts.extend(producer.into_iter().chain(waiter.filter(|&waiter| Some(waiter) != producer)));
            func.did(&insts, || {
                format!("{}({limit}) waits for {awaited}, because {because}.{slack}", counter.name(&st))
            });
        }
    }
}
