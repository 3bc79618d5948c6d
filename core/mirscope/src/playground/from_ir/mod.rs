//! The part of an experiment on LLVM IR that comes before there is MIR: the IR passes and the phases of the DAG.
//!
//! They are the first steps of the timeline. `amdgpu-isel` follows them, and stands for the rest of selection: scheduling
//! the nodes and writing them as MIR. GlobalISel has no phases, and `irtranslator` follows the IR passes.

mod continuing;
mod nodes;
mod outline;
mod sides;
mod text;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use api::{Notation, PassInfo, Step, make};
use llc::film::Film;
use llc::pipeline::SELECTION;
use llc::{Command, IrEvent, IrRow, Phase, Side, fingerprint};
use mir::Span;
use mir::ir::{GlobalId, Module, ValueId};

pub use self::continuing::continue_as_mir;
pub(super) use self::outline::family_of;
pub(super) use self::sides::{Sides, sides};
use self::text::Places;
use super::catalog::with_agreement;
use super::stage::Interest;

/// A step of the timeline.
#[derive(Clone, Copy)]
pub(super) enum Moment {
    /// A place in [`Front::rows`].
    IrPass(usize),
    Phase(Phase),
    /// A place among the machine steps, of which the first makes the MIR.
    Machine(usize),
}

/// What one llc command did up to selection.
pub(crate) struct Front {
    rows: Vec<IrRow>,
    /// The name of the first machine step.
    selector: &'static str,
    changed: Vec<bool>,
    /// The row that has begun and not ended.
    running: Option<usize>,
    pub(super) is_loaded: bool,
    /// The module as it was read.
    parsed: Option<(String, Vec<(String, Places)>)>,
    wanted_row: Option<usize>,
    /// The instructions of each function that the wanted row has worked on, as it found them.
    found: BTreeMap<String, Places>,
    remarks: Vec<IrRemark>,
    fingerprints: BTreeMap<String, u64>,
    pub(super) film: Rc<RefCell<Film>>,
}

struct IrRemark {
    row: usize,
    subject: ValueId,
    remark: api::Remark,
}

impl Front {
    pub(super) fn new(command: &Command, interest: Interest) -> Front {
        let rows = llc::ir_rows(command);
        let mut front = Front {
            changed: vec![false; rows.len()],
            rows,
            selector: command.selector(),
            running: None,
            is_loaded: false,
            parsed: None,
            wanted_row: None,
            found: BTreeMap::new(),
            remarks: Vec::new(),
            fingerprints: BTreeMap::new(),
            film: Rc::default(),
        };
        front.film.borrow_mut().function = interest.function.map(str::to_owned);
        match interest.step.map(|step| front.moment(step)) {
            Some(Moment::IrPass(row)) => front.wanted_row = Some(row),
            Some(Moment::Phase(phase)) => front.film.borrow_mut().wanted = Some(phase),
            Some(Moment::Machine(0)) => front.film.borrow_mut().wanted = Some(Phase::Select),
            _ => {}
        }
        front
    }

    pub(super) fn has_dag(&self) -> bool {
        self.selector == SELECTION
    }

    fn phases(&self) -> &'static [Phase] {
        if self.has_dag() { &Phase::ALL } else { &[] }
    }

    /// How many steps come before the machine steps.
    pub(super) fn length(&self) -> usize {
        self.rows.len() + self.phases().len()
    }

    pub(super) fn moment(&self, step: usize) -> Moment {
        match step.checked_sub(self.rows.len()) {
            None => Moment::IrPass(step),
            Some(at) if let Some(&phase) = self.phases().get(at) => Moment::Phase(phase),
            Some(_) => Moment::Machine(step - self.length()),
        }
    }

    pub(super) fn observe(&mut self, IrEvent { ir, step, remarks }: IrEvent, interest: Interest) {
        let Some((side, step)) = step else {
            self.is_loaded = true;
            self.parsed = interest.parsed.then(|| (ir.print(), text::places_in(ir)));
            self.has_changed(ir, None, interest);
            return;
        };
        if side == Side::Before {
            self.running = Some(step.row);
            if self.wanted_row == self.running {
                for function in step.function.map_or_else(|| ir.definitions(), |function| vec![function]) {
                    self.found.entry(ir[function].name().to_owned()).or_insert_with(|| text::places(ir, function));
                }
            }
            return;
        }
        self.running = None;
        if self.has_changed(ir, step.function, interest)
            && let Some(changed) = self.changed.get_mut(step.row)
        {
            *changed = true;
        }
        self.remarks.extend(remarks.into_iter().map(|said| {
            let kind = if said.has_acted { api::RemarkKind::Done } else { api::RemarkKind::Declined };
            let remark = make!(api::Remark { pass: step.pass.name.to_owned(), text: said.text, kind });
            IrRemark { row: step.row, subject: said.subject, remark }
        }));
        (interest.progress)(step.pass.name);
    }

    /// Whether the code of interest differs from when it was last seen, in `function` or anywhere. Only a timeline asks.
    fn has_changed(&mut self, ir: &Module, function: Option<GlobalId>, interest: Interest) -> bool {
        let counts = |&id: &GlobalId| interest.remarks && interest.function.is_none_or(|name| name == ir[id].name());
        let entry = |id: GlobalId| (ir[id].name().to_owned(), fingerprint(ir, id));
        let Some(function) = function else {
            let now = ir.definitions().into_iter().filter(counts).map(entry).collect();
            return std::mem::replace(&mut self.fingerprints, now) != self.fingerprints;
        };
        counts(&function) && {
            let (name, now) = entry(function);
            self.fingerprints.insert(name, now) != Some(now)
        }
    }

    /// The name of the IR pass or phase that stopped the command.
    pub(super) fn culprit(&self) -> Option<&'static str> {
        let row = self.running.and_then(|row| self.rows.get(row));
        row.map(|row| row.pass.name).or(self.film.borrow().failed.map(Phase::name))
    }

    pub(super) fn first_pass(&self) -> &'static str {
        self.rows.first().map_or(self.selector, |row| row.pass.name)
    }

    /// Its steps, up to an IR pass that failed.
    pub(super) fn timeline(&self) -> Vec<Step> {
        let film = self.film.borrow();
        let row = |(at, row): (usize, &IrRow)| {
            let (pass, failed) = (row.pass.name.to_owned(), self.running == Some(at));
            make!(Step { pass, notation: Notation::Ir, changed: self.changed[at], failed })
        };
        let phase = |&phase: &Phase| {
            let (changed, failed) = (film.changed.contains(&phase), film.failed == Some(phase));
            make!(Step { pass: phase.name().to_owned(), notation: Notation::Dag, changed, failed })
        };
        let mut steps: Vec<Step> =
            self.rows.iter().enumerate().map(row).chain(self.phases().iter().map(phase)).collect();
        steps.truncate(self.running.map_or(steps.len(), |row| row + 1));
        steps
    }

    /// Where each instruction stands in the text that was read.
    pub(super) fn parsed_spans(&self) -> impl Iterator<Item = Span> {
        self.parsed.iter().flat_map(|(_, functions)| functions).flat_map(|(_, places)| places).map(|place| place.span)
    }
}

/// The IR passes at the level and with the flags of `command`, wherever it starts, and then selection.
pub(super) fn passes(command: &Command) -> Vec<PassInfo> {
    let mut whole = command.clone();
    whole.start = None;
    let info = |name: &str, sentence, optional| {
        let mut sentence = String::from(sentence);
        if let Some(percent) = super::agreement(name).filter(|&percent| percent < 100.0 || name == command.selector()) {
            sentence = with_agreement(&sentence, percent);
        }
        let name = name.to_owned();
        make!(PassInfo { name, sentence, group: "On LLVM IR".to_owned(), optional, supported: true })
    };
    let mut passes: Vec<PassInfo> = Vec::new();
    for IrRow { pass, .. } in llc::ir_rows(&whole) {
        if passes.iter().all(|known| known.name != pass.name) {
            passes.push(info(pass.name, pass.sentence, pass.optional));
        }
    }
    passes.push(match command.selector() {
        SELECTION => info(SELECTION, "Selects instructions through the DAG.", false),
        other => info(other, "Translates LLVM IR to generic MIR, for GlobalISel.", false),
    });
    passes
}
