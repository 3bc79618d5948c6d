//! Lays the banners of one function's dumps along llc's pipeline, to find the level and how far the function has come.

use llc::pipeline::{Pipeline, Point};

use super::log::{Dump, Log};

pub(super) const SELECTION: &str = "amdgpu-isel";
const GLOBAL_SELECTION: &str = "instruction-select";
/// Rows of the pipeline that llc also runs in many other places.
const ANALYSES: [&str; 2] = ["machine-loops", "liveintervals"];
/// Nobody asks for the dumps of these by name. The last two stand for a log that lacks its beginning.
const IDLE_PASSES: [&str; 3] = ["safe-stack", "fixup-statepoint-caller-saved", "fentry-insert"];

/// Where a function stands in the pipeline.
pub(super) struct Progress {
    pub level: u8,
    pipeline: Pipeline,
    /// The first row that has not run, if a banner names a row.
    pub next: Option<usize>,
    /// The pass of the last banner, if that could also be a later run of it.
    pub ambiguous: Option<&'static str>,
    /// Whether the log names every pass.
    pub is_dense: bool,
}

/// How to make llc go on from a row.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Resume {
    pub start: Point,
    /// The pass at `start`, if it has run and only its riders have not.
    pub skipped: Option<&'static str>,
}

/// What a dump's properties show.
#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Ssa,
    Allocation,
    Allocated,
}

struct Event<'d> {
    pass: &'d str,
    is_before: bool,
    phase: Phase,
}

impl Progress {
    /// `history` is the dumps of one function, in order.
    pub fn of(history: &[&Dump], log: &Log) -> Progress {
        let events: Vec<Event> = history.iter().flat_map(|dump| events(dump)).collect();
        let has = |pass: &str| log.passes.contains(pass);
        // Where the machine passes fit several levels, the IR passes may tell. The first is preferred.
        let levels = if has("lowerswitch") && has("safe-stack") && !has("sink") {
            [0, 2, 1]
        } else if has("amdgpu-codegenprepare") && has("safe-stack") && !has("slsr") {
            [1, 2, 0]
        } else {
            [2, 1, 0]
        };
        let is_dense = IDLE_PASSES.into_iter().any(has) || history.iter().any(|dump| !dump.unchanged_by.is_empty());
        let fits = levels.into_iter().map(|level| Progress::along(level, &events, is_dense));
        fits.min_by_key(|(_, misfit)| *misfit).expect("there are levels").0
    }

    /// Where the last dump of `history` was made, before any pass that left it as it was.
    pub fn at_last_banner(history: &[&Dump], level: u8, is_dense: bool) -> Progress {
        let mut events: Vec<Event> = history.iter().flat_map(|dump| events(dump)).collect();
        events.truncate(events.len() - history.last().map_or(0, |dump| dump.unchanged_by.len()));
        Progress::along(level, &events, is_dense).0
    }

    /// Returns also how badly the level fits: the banners that it has no row for, then the rows that have no banner.
    fn along(level: u8, events: &[Event], is_dense: bool) -> (Progress, (usize, usize)) {
        let mut progress =
            Progress { level, pipeline: Pipeline::of_level(level), next: None, ambiguous: None, is_dense };
        let (mut strays, mut silent) = (0, 0);
        let mut was_before = false;
        for event in events.iter().filter(|event| !ANALYSES.contains(&event.pass)) {
            if event.pass == SELECTION {
                progress.next = Some(0);
                continue;
            }
            if event.pass == GLOBAL_SELECTION && !event.is_before {
                let row = progress.passes().position(|name| name == "finalize-isel");
                progress.next = row;
                continue;
            }
            let from = progress.next.map_or(0, |next| next + usize::from(was_before && event.is_before));
            let rows = &progress.pipeline.rows;
            let named: Vec<usize> = (from..rows.len()).filter(|&row| rows[row].pass.name == event.pass).collect();
            let behind = |row: usize| row + usize::from(!event.is_before);
            let mut fitting = named.iter().copied().filter(|&row| progress.phase(behind(row)) == event.phase);
            let Some(row) = fitting.next().or(named.first().copied()) else {
                strays += 1;
                continue;
            };
            let follows_on = is_dense && progress.next.is_some();
            let is_certain = follows_on || fitting.next().is_none();
            silent += if follows_on { row - from } else { 0 };
            progress.ambiguous = if is_certain { None } else { Some(rows[row].pass.name) };
            progress.next = Some(behind(row));
            was_before = event.is_before;
        }
        (progress, (strays, silent))
    }

    fn phase(&self, next: usize) -> Phase {
        let is_ahead = |name: &str| self.pipeline.rows[next..].iter().any(|row| row.pass.name == name);
        if is_ahead("phi-node-elimination") {
            Phase::Ssa
        } else if is_ahead("virtregrewriter") || is_ahead("regallocfast") {
            Phase::Allocation
        } else {
            Phase::Allocated
        }
    }

    fn passes(&self) -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
        self.pipeline.rows.iter().map(|row| row.pass.name)
    }

    /// Whether `pass` is still to run, at least once.
    pub fn awaits(&self, pass: &str) -> bool {
        self.passes().skip(self.next.unwrap_or(0)).any(|name| name == pass)
    }

    /// Whether `pass` has run, at least once.
    pub fn has_run(&self, pass: &str) -> bool {
        self.passes().take(self.next.unwrap_or(0)).any(|name| name == pass)
    }

    /// Whether registers are assigned, and the code does not show it yet.
    pub fn holds_assignment(&self) -> bool {
        let mut done = self.passes().take(self.next.unwrap_or(0));
        done.rfind(|name| matches!(*name, "greedy" | "virtregrewriter")) == Some("greedy")
    }

    /// The last row only writes remarks, so llc can always be started there.
    fn last_row(&self) -> usize {
        self.pipeline.rows.len() - 1
    }

    pub fn is_finished(&self) -> bool {
        self.next >= Some(self.last_row())
    }

    pub fn finish(&mut self) {
        self.next = Some(self.last_row());
        self.ambiguous = None;
    }

    /// Whether one llc command can take both further.
    pub fn is_level_with(&self, other: &Progress) -> bool {
        self.is_finished() && other.is_finished() || self.level == other.level && self.next == other.next
    }

    /// `None` where llc cannot start.
    pub fn resume(&self) -> Option<Resume> {
        let next = self.next?.min(self.last_row());
        let before = |row: usize| self.pipeline.before(row);
        if !self.pipeline.rows[next].is_rider {
            return Some(Resume { start: before(next), skipped: None });
        }
        // llc starts a rider only with its pass. Of those, only the scheduler finds more to do in a second run.
        let carrier = self.pipeline.rows[next - 1];
        let skipped = Some(carrier.pass.name).filter(|&name| name == "machine-scheduler");
        (!carrier.is_rider).then(|| Resume { start: before(next - 1), skipped })
    }
}

fn events<'d>(dump: &'d Dump) -> impl Iterator<Item = Event<'d>> {
    let phase = match (dump.has("IsSSA"), dump.has("NoVRegs")) {
        (true, _) => Phase::Ssa,
        (false, false) => Phase::Allocation,
        (false, true) => Phase::Allocated,
    };
    let own = dump.banner.iter().map(move |banner| Event { pass: &banner.pass, is_before: banner.is_before, phase });
    own.chain(dump.unchanged_by.iter().map(move |pass| Event { pass, is_before: false, phase }))
}
