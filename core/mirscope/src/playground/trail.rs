//! Follows each function through its steps, and notes in the stage what they do.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use codegen::Pass;
use codegen::manager::Outcome;
use llc::film::Film;
use llc::{Event, Language, Observer, Phase, Shortcut, flags};
use mir::ir::GlobalId;
use mir::{Function, Module};

use super::known_bugs::Watch;
use super::remarks::{self, Noted};
use super::snapshot::{Piece, fingerprint};
use super::stage::{Interest, Stage, StepRecord};
use super::traces::Traces;

pub(super) struct Follower<'a> {
    stage: &'a mut Stage,
    interest: Interest<'a>,
    simplify: bool,
    film: Option<Rc<RefCell<Film>>>,
    /// Those that have changed the graph of a finished function.
    phases: Vec<Phase>,
    positions: BTreeMap<GlobalId, usize>,
    trails: Vec<Trail>,
}

/// One function's way through the steps. A function takes all its steps before the next one takes any.
#[derive(Default)]
struct Trail {
    taken: Vec<Taken>,
    fingerprint: u64,
    /// How many instructions it has had, erased ones included.
    num_insts: usize,
    /// Where its remarks start among those of the stage.
    first_remark: Option<usize>,
    watch: Watch,
}

#[derive(Clone, Copy)]
struct Taken {
    pass: &'static Pass,
    outcome: Outcome,
    has_changed: bool,
}

/// All that the steps of one function have added to the stage.
struct Notes {
    taken: Vec<Taken>,
    remarks: Vec<Noted>,
    around: [Option<Piece>; 2],
    phases: Vec<Phase>,
}

impl<'a> Follower<'a> {
    pub fn new(stage: &'a mut Stage, interest: Interest<'a>, film: Option<Rc<RefCell<Film>>>) -> Follower<'a> {
        let simplify = stage.command.flags.get(flags::SIMPLIFY);
        Follower { stage, interest, simplify, film, phases: Vec::new(), positions: BTreeMap::new(), trails: Vec::new() }
    }

    pub fn finish(self) {
        if let Some(film) = self.film {
            film.borrow_mut().changed.extend(self.phases);
        }
    }

    fn begin(&mut self, func: &Function) {
        let stage = &mut *self.stage;
        stage.originals.push(func.whole_body().map(|inst| (inst, func[inst].span)).collect());
        stage.traces.insert(func.id, Traces::of(func));
        if self.interest.parsed && stage.command.language != Some(Language::Ir) {
            stage.parsed.add(func, self.simplify);
        }
        if self.interest.step == Some(0) {
            stage.around[0].add(func, self.simplify);
        }
        self.positions.insert(func.id, self.trails.len());
        let watch = if self.interest.remarks { Watch::new(func) } else { Watch::default() };
        let (fingerprint, num_insts) = (fingerprint(func), func.inst_capacity());
        self.trails.push(Trail { fingerprint, num_insts, watch, ..Trail::default() });
    }

    /// Enters the function's next step in the timeline.
    fn enter(&mut self, function: usize, func: &Function, taken: Taken) {
        let (steps, own) = (&mut self.stage.steps, &mut self.trails[function].taken);
        if own.len() == steps.len() {
            let (name, key) = (taken.pass.name, taken.pass.key());
            steps.push(StepRecord { name, key, changed: false, changed_any: false, skipped: Vec::new() });
        }
        let record = &mut steps[own.len()];
        record.skipped.extend((taken.outcome == Outcome::SkippedOptNone).then_some(function));
        record.changed_any |= taken.has_changed;
        record.changed |= taken.has_changed && self.interest.function.is_none_or(|name| name == func.name);
        own.push(taken);
    }

    fn follow_remarks(&mut self, function: usize, func: &Function, taken: Taken) {
        let (trail, all) = (&mut self.trails[function], &mut self.stage.remarks);
        let (step, first_new) = (trail.taken.len() - 1, std::mem::replace(&mut trail.num_insts, func.inst_capacity()));
        trail.watch.after(taken.pass.name, func, first_new, taken.has_changed);
        let known = all.len();
        let first = *trail.first_remark.get_or_insert(known);
        all.extend(func.remarks.take().into_iter().filter_map(|remark| Noted::new(function, step, func, remark)));
        if taken.has_changed || first_new < trail.num_insts || known < all.len() {
            remarks::follow(&mut all[first..], func, step, first_new);
        }
    }

    /// Whether the snapshot on this side of the step of interest is taken after a step.
    fn follows_a_step(&self, side: usize) -> bool {
        self.interest.step.is_some_and(|wanted| wanted + side > 0)
    }
}

impl Observer for Follower<'_> {
    fn see(&mut self, Event { func, step }: Event) {
        let Some((step, outcome)) = step else { return self.begin(func) };
        let Some(&function) = self.positions.get(&func.id).filter(|_| step.is_listed) else { return };
        let now = fingerprint(func);
        let has_changed = std::mem::replace(&mut self.trails[function].fingerprint, now) != now;
        let taken = Taken { pass: step.pass, outcome, has_changed };
        self.enter(function, func, taken);
        if self.interest.remarks {
            self.follow_remarks(function, func, taken);
        }
        for (snapshot, steps_after) in self.stage.around.iter_mut().zip(0..) {
            if self.interest.step.is_some_and(|wanted| wanted + steps_after == self.trails[function].taken.len()) {
                snapshot.add(func, self.simplify);
            }
        }
        (self.interest.progress)(step.pass.name);
    }

    fn module(&self) -> Option<Module> {
        self.interest.reading.map(|earlier| earlier.module.clone())
    }

    fn wants_output(&self) -> bool {
        self.interest.output
    }

    fn shortcut(&self) -> Shortcut {
        // The graphs of a phase are too large to keep.
        let wants_graphs = self.film.as_ref().is_some_and(|film| film.borrow().wanted.is_some());
        let Some(memory) = self.interest.memory.filter(|_| !wants_graphs) else { return Shortcut::None };
        let mut hasher = DefaultHasher::new();
        let filmed = self.film.as_ref().map(|_| self.interest.function);
        (self.interest.remarks, self.interest.step, filmed).hash(&mut hasher);
        Shortcut::Memory(memory.clone(), hasher.finish())
    }

    fn notes(&mut self, func: &Function) -> Rc<dyn Any> {
        let trail = &self.trails[self.positions[&func.id]];
        let phases = self.film.as_ref().map(|film| std::mem::take(&mut film.borrow_mut().changed)).unwrap_or_default();
        self.phases.extend(&phases);
        let piece = |side: usize| self.stage.around[side].last_piece(&func.name).filter(|_| self.follows_a_step(side));
        Rc::new(Notes {
            taken: trail.taken.clone(),
            remarks: trail.first_remark.map_or(Vec::new(), |first| self.stage.remarks[first..].to_vec()),
            around: [0, 1].map(piece),
            phases,
        })
    }

    fn recall(&mut self, func: &Function, notes: &dyn Any) {
        let (Some(notes), Some(&function)) = (notes.downcast_ref::<Notes>(), self.positions.get(&func.id)) else {
            return;
        };
        notes.taken.iter().for_each(|&taken| self.enter(function, func, taken));
        self.stage.remarks.extend(notes.remarks.iter().map(|noted| noted.for_function(function)));
        self.phases.extend(&notes.phases);
        for (snapshot, piece) in self.stage.around.iter_mut().zip(&notes.around) {
            if let Some(piece) = piece {
                snapshot.add_piece(piece, &func.ir);
            }
        }
    }
}
