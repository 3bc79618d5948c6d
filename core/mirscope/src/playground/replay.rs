//! Compiles a function again from its first dump in a log, and finds the first pass at which the two compilations part.

use api::{Change, Diff, Options, Replay, ReplayOutcome, Request, make};
use llc::Command;

use super::choice::{Choice, Hints};
use super::difference::Sameness;
use super::input::Input;
use super::stage::{Interest, Stage};
use super::{generic, logged, repair, text_diff};
use crate::paste::{Dumps, Paste};

/// How many of a function's first dumps are tried as the start.
const MAX_STARTS: usize = 3;

/// mirscope's function after a pass.
struct State {
    pass: String,
    /// A place in [`Ours::codes`].
    code: usize,
}

/// mirscope's compilation. The first state is the one that it started from.
struct Ours {
    states: Vec<State>,
    /// Each code that the function has had, in a form that can be compared.
    codes: Vec<String>,
    /// Why it ended early.
    failure: Option<String>,
}

/// How the two compilations part.
enum Parting<'a> {
    /// Both ran the pass, to other results. It holds mirscope's state.
    Result(&'a str, usize),
    /// Only mirscope's pass changed the code, to this state.
    OnlyOurs(usize),
    /// mirscope runs no such pass from this state on.
    NoSuchPass(&'a str, usize),
}

/// `places` are the dumps of one function.
pub(super) fn of(dumps: &Dumps, places: &[usize], request: &Request, progress: &dyn Fn(&str)) -> Replay {
    let function = dumps.moment(places[0]).function;
    let mut replay = make!(Replay { function: function.to_owned() });
    let places: Vec<usize> = places.iter().copied().filter(|&at| dumps.is_whole(at)).collect();
    let (first, paste, ours) = match start(dumps, &places, request, progress) {
        Ok(started) => started,
        Err(reason) => {
            replay.sentence = format!("{function} is not compared with mirscope: {reason}.");
            return replay;
        }
    };
    let places = &places[first..];
    let Some((at, parting)) = ours.first_parting(dumps, places) else {
        replay.outcome = ReplayOutcome::Agrees;
        replay.sentence = match dumps.moment(places[0]).pass.filter(|_| first > 0) {
            Some(pass) => format!("From the dump of {function} at {pass}, mirscope reaches every later one."),
            None => format!("From the first dump of {function}, mirscope reaches every later one."),
        };
        return replay;
    };

    let is_certain = dumps.moment(at).tracks_changes || ours.is_followed_closely(dumps, places, at);
    let by = if is_certain { "at" } else { "at or before" };
    let (pass, state, how) = match parting {
        Parting::Result(pass, state) => (pass, state, ""),
        Parting::OnlyOurs(state) => (&*ours.states[state].pass, state, ", which changes the code only in mirscope"),
        Parting::NoSuchPass(pass, state) => {
            if let Some(failure) = &ours.failure {
                replay.sentence = format!("mirscope follows {function} until it stops before {pass}: {failure}.");
                return replay;
            }
            (pass, state, ", which mirscope does not run there")
        }
    };
    replay.dump = Some(at as u32);
    replay.pass = Some(pass.to_owned());
    replay.diff = Some(diff(function, &ours.codes[ours.states[state].code], dumps.comparable(at)));
    let lacks: Vec<&str> = paste.origin.iter().flat_map(|origin| &origin.gaps).map(|gap| gap.what.as_str()).collect();
    if lacks.is_empty() {
        replay.outcome = ReplayOutcome::Parts;
        replay.sentence = format!("In {function}, the log parts from mirscope {by} {pass}{how}.");
        replay.caveat = Some(
            "Flags that are not given here can be the cause too, and rarely a state that no dump holds.".to_owned(),
        );
    } else {
        replay.outcome = ReplayOutcome::MayPart;
        replay.sentence = format!("In {function}, mirscope loses track of the log {by} {pass}{how}.");
        replay.caveat = Some(format!(
            "That need not be the compiler's doing, since the log lacks {}. A whole log of -print-after-all lacks least.",
            lacks.join("; ")
        ));
    }
    replay
}

/// Compiles from the first of `places` that llc can read back, and gives its index. Right after instruction selection, the
/// code may not pass the verifier yet, and before it a dump lacks too much. The error says why none will do.
fn start(
    dumps: &Dumps,
    places: &[usize],
    request: &Request,
    progress: &dyn Fn(&str),
) -> Result<(usize, Paste, Ours), String> {
    let is_new = |&index: &usize| index == 0 || !dumps.are_equal(places[index - 1], places[index]);
    let is_usable = |at: usize| !dumps.has_placeholder(at) && !generic::looks_generic(&dumps.comparable(at));
    let candidates = (0..places.len().saturating_sub(1)).filter(is_new).filter(|&index| is_usable(places[index]));
    let mut reason = None;
    for first in candidates.take(MAX_STARTS) {
        match compile(dumps, places, first, request, progress) {
            Ok((paste, ours)) => return Ok((first, paste, ours)),
            Err(failure) => _ = reason.get_or_insert(failure),
        }
    }
    Err(reason.unwrap_or_else(|| "the log has no two whole dumps to go from and to".to_owned()))
}

fn compile(
    dumps: &Dumps,
    places: &[usize],
    first: usize,
    request: &Request,
    progress: &dyn Fn(&str),
) -> Result<(Paste, Ours), String> {
    let paste = dumps.to_paste(&places[..=first], places).ok_or("its first dump is no MIR")?;
    let resume = paste.origin.as_ref().and_then(|origin| origin.resume.as_ref());
    let resume = resume.ok_or("llc cannot start where its first dump was made")?;
    let Options { cpu, triple, mattr, level, flags, .. } = request.options.clone();
    let options = make!(Options { cpu, triple, mattr, level, flags, pipeline: true });
    let hints = Hints::of(&paste);
    let choice = Choice::new(&hints, &options);
    if !choice.is_cpu_known {
        return Err("the log does not name the CPU, so pick the one that llc was given".to_owned());
    }
    choice.check().map_err(|error| error.message.clone())?;

    let mut command = choice.lowering();
    logged::resume(&mut command, resume);
    // Only `-print-changed` shows that an analysis has changed the marks of liveness.
    let mut dump_flags = vec!["-print-after-all".to_owned()];
    if dumps.moment(places[first + 1]).tracks_changes {
        dump_flags.push("-print-changed=quiet".to_owned());
    }
    for setting in Command::from_valid_args(&dump_flags).0.flags.iter() {
        command.flags.set(setting.spec, setting.value.clone());
    }
    let mut input = Input::new(&paste.text, "", false);
    if let Some((retargeted, _)) = options.cpu.as_deref().and_then(|cpu| repair::retarget(&input, cpu)) {
        input = retargeted;
    }
    let interest = Interest::in_outcome(progress);
    let stage = logged::run(input, command, interest, &mut Vec::new());
    if let Some(failure) = stage.failure.as_ref().filter(|_| !stage.loaded) {
        return Err(format!("its first dump cannot be read as {} code: {}", choice.cpu, failure.error.message));
    }
    let moment = dumps.moment(places[first]);
    let pass = moment.pass.filter(|_| !moment.is_before).unwrap_or_default();
    let ours = Ours::of(&stage, pass, dumps.comparable(places[first]));
    Ok((paste, ours))
}

impl Ours {
    /// `stage` started from `code`, which `pass` had left.
    fn of(stage: &Stage, pass: &str, code: String) -> Ours {
        let failure = stage.failure.as_ref().map(|failure| failure.error.message.clone());
        let mut ours = Ours { states: vec![State { pass: pass.to_owned(), code: 0 }], codes: vec![code], failure };
        let dumps = Dumps::read(&stage.log);
        for at in 0..dumps.len() {
            if at == 0 || !dumps.are_equal(at - 1, at) {
                let code = dumps.comparable(at);
                if ours.codes.last() != Some(&code) {
                    ours.codes.push(code);
                }
            }
            let pass = dumps.moment(at).pass.unwrap_or_default().to_owned();
            ours.states.push(State { pass, code: ours.codes.len() - 1 });
        }
        ours
    }

    /// The first of the log's dumps that is none of mirscope's states.
    fn first_parting<'d>(&self, dumps: &'d Dumps, places: &[usize]) -> Option<(usize, Parting<'d>)> {
        let mut reached = 0;
        let mut code = self.codes[0].clone();
        for pair in places.windows(2) {
            let (at, moment) = (pair[1], dumps.moment(pair[1]));
            if !dumps.are_equal(pair[0], at) {
                code = dumps.comparable(at);
            }
            let pass = moment.pass.unwrap_or_default();
            // A pass may run several times, and a log need not show which run this is.
            let runs = (reached + 1..self.states.len()).filter(|&state| self.states[state].pass == pass);
            let candidates: Vec<usize> = runs.map(|state| state - usize::from(moment.is_before)).collect();
            let holds = |&state: &usize| self.codes[self.states[state].code] == code;
            let next_change = self.next_change(reached);
            // An analysis has a dump too, and mirscope may run it elsewhere or not at all.
            let is_idle = holds(&reached);
            let found = candidates.iter().copied().find(holds);
            let is_too_far = |state| is_idle && next_change.is_some_and(|change| change <= state);
            let own_run = candidates.first().filter(|&&state| next_change == Some(state) && !moment.is_before);
            match (found, own_run) {
                (Some(state), _) if !is_too_far(state) => reached = state,
                (_, None) if is_idle => {}
                (_, Some(&state)) => return Some((at, Parting::Result(pass, state))),
                _ => return Some((at, self.blame(dumps, pair[0], at, &candidates, reached))),
            }
        }
        let last = *places.last()?;
        let change = self.next_change(reached)?;
        let is_denied = dumps.moment(last).unchanged_by.contains(&self.states[change].pass);
        is_denied.then_some((last, Parting::OnlyOurs(change)))
    }

    /// The dump `at` follows `previous`, which is mirscope's state `reached`, and is none of the `candidates`.
    fn blame<'d>(
        &self,
        dumps: &'d Dumps,
        previous: usize,
        at: usize,
        candidates: &[usize],
        reached: usize,
    ) -> Parting<'d> {
        let (earlier, moment) = (dumps.moment(previous), dumps.moment(at));
        let pass = if moment.is_before { earlier.pass } else { moment.pass }.unwrap_or("a dump with no banner");
        let Some(&state) = candidates.first() else { return Parting::NoSuchPass(pass, reached) };
        match self.next_change(reached) {
            Some(change) if change < state && moment.tracks_changes => Parting::OnlyOurs(change),
            _ if moment.is_before && !earlier.is_before => Parting::Result(moment.pass.unwrap_or(pass), state),
            _ => Parting::Result(pass, state),
        }
    }

    fn next_change(&self, state: usize) -> Option<usize> {
        (state + 1..self.states.len()).find(|&later| self.states[later].code != self.states[state].code)
    }

    /// Whether the log has a dump for each pass with which mirscope changes the code, so that no cause is hidden.
    fn is_followed_closely(&self, dumps: &Dumps, places: &[usize], at: usize) -> bool {
        let is_dumped = |pass: &str| places.iter().any(|&place| dumps.moment(place).pass == Some(pass));
        let last = self.states.iter().rposition(|state| Some(&*state.pass) == dumps.moment(at).pass).unwrap_or(0);
        self.states[..=last].windows(2).all(|pair| pair[0].code == pair[1].code || is_dumped(&pair[1].pass))
    }
}

/// One more virtual register moves the numbers of all later ones, so they count only if nothing else differs.
fn diff(function: &str, ours: &str, theirs: String) -> Diff {
    let (ours, theirs) = (text_diff::bare(function, ours.to_owned()), text_diff::bare(function, theirs));
    let diff = text_diff::of(&ours, &theirs, Sameness::ButForVirtualRegisters);
    if diff.old.marks.iter().chain(&diff.new.marks).all(|mark| mark.change == Change::Same) {
        return text_diff::of(&ours, &theirs, Sameness::Words);
    }
    diff
}
