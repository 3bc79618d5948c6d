//! Shrinks an input to the least that still has the same error, warning or text in its output.
//!
//! It works on text, since the input may not parse. Each [`Cut`] lists the pieces that it could drop. A sweep
//! tries them all at once, then by halves, by quarters and so on, and the [`Judge`] says which candidates hold.

mod body;
mod cuts;
mod goal;
mod instruction;
mod ir;
mod ir_file;
mod judge;
mod outline;
mod values;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use api::{Message, ReduceRequest, Reduction, make};
use llc::Language;
use mir::Gather;

use self::cuts::Cut;
use self::judge::{Judge, Landmarks};
use self::outline::{Outline, Piece};

/// The first round splits the pieces of a cut into no more parts than this, so that all big cuts come before any small.
const COARSE_PARTS: usize = 8;

/// A reduction under way. It reads no clock, so the caller decides how much to do at a time and when to stop.
///
/// ```
/// let mut wish = mirscope::ReduceRequest::default();
/// wish.request.input = "S_NOP 1\nS_NOPE 2\nS_ENDPGM 0".into();
///
/// let mut reducer = mirscope::Reducer::new(&wish).unwrap();
/// while !reducer.step(10).done {}
/// assert!(reducer.state().text.contains("S_NOPE 2") && !reducer.state().text.contains("S_NOP 1"));
/// ```
pub struct Reducer {
    judge: Judge,
    cuts: &'static [Cut],
    state: Reduction,
    landmarks: Landmarks,
    sweep: Sweep,
    is_first_round: bool,
    has_round_gained: bool,
    /// The hashes of the texts that have been judged.
    seen: BTreeSet<u64>,
}

/// One cut's way through its pieces. It goes backwards, so that uses go before their definitions, and so that the pieces
/// still to come keep their places in the list.
#[derive(Default)]
struct Sweep {
    cut: usize,
    pieces: Vec<Piece>,
    /// How many pieces a candidate drops.
    size: usize,
    /// How many pieces have yet to be tried at this size.
    left: usize,
}

impl Reducer {
    /// Runs the input to settle the goal. The error says why there is none.
    pub fn new(wish: &ReduceRequest) -> Result<Reducer, Box<Message>> {
        Reducer::with_progress(wish, |_| {})
    }

    /// [`Reducer::new`], telling `progress` the name of each pass as it ends, now and in every step.
    pub fn with_progress(wish: &ReduceRequest, progress: fn(&str)) -> Result<Reducer, Box<Message>> {
        let (judge, text, landmarks) = Judge::new(wish, progress)?;
        let (goal, goal_text) = judge.goal().describe();
        let lines_at_first = count_lines(&wish.request.input);
        let state = make!(Reduction { goal, goal_text, lines: count_lines(&text), lines_at_first, text });
        let mut reducer = Reducer {
            cuts: match judge.language() {
                Language::Ir if cfg!(feature = "ir") => ir_file::CUTS,
                _ => cuts::CUTS,
            },
            judge,
            seen: std::iter::once(hash(&state.text)).gather(),
            state,
            landmarks,
            sweep: Sweep::default(),
            is_first_round: true,
            has_round_gained: false,
        };
        reducer.begin_sweep(0);
        Ok(reducer)
    }

    pub fn state(&self) -> &Reduction {
        &self.state
    }

    /// Tries at most this many candidates.
    pub fn step(&mut self, candidates: u32) -> &Reduction {
        for _ in 0..candidates {
            let Some(text) = self.next_candidate() else { break };
            self.state.tried += 1;
            if let Some(landmarks) = self.judge.accept(&text) {
                self.state.lines = count_lines(&text);
                self.state.text = text;
                self.landmarks = landmarks;
                self.has_round_gained = true;
                self.list_pieces();
            }
        }
        &self.state
    }

    fn next_candidate(&mut self) -> Option<String> {
        while !self.state.done {
            let Sweep { cut, pieces, size, left } = &mut self.sweep;
            let finest = if self.is_first_round { pieces.len().div_ceil(COARSE_PARTS).max(1) } else { 1 };
            if *left > 0 {
                let chosen = left.saturating_sub(*size)..*left;
                *left = chosen.start;
                let outline = Outline::of(&self.state.text, self.judge.language());
                let text = (self.cuts[*cut].apply)(&outline, &pieces[chosen]);
                if self.seen.insert(hash(&text)) {
                    return Some(text);
                }
            } else if *size > finest {
                *size = size.div_ceil(2).min(pieces.len());
                *left = pieces.len();
            } else {
                self.end_sweep();
            }
        }
        None
    }

    fn end_sweep(&mut self) {
        if self.sweep.cut + 1 < self.cuts.len() {
            self.begin_sweep(self.sweep.cut + 1);
        } else if self.has_round_gained || self.is_first_round {
            self.has_round_gained = false;
            self.is_first_round = false;
            self.begin_sweep(0);
        } else {
            self.state.done = true;
            self.state.trying.clear();
        }
    }

    fn begin_sweep(&mut self, cut: usize) {
        self.sweep.cut = cut;
        self.cuts[cut].name.clone_into(&mut self.state.trying);
        self.list_pieces();
        self.sweep.size = self.sweep.pieces.len();
        self.sweep.left = self.sweep.pieces.len();
    }

    fn list_pieces(&mut self) {
        let cut = &self.cuts[self.sweep.cut];
        let mut pieces = Vec::new();
        if cut.suits_passes || !self.judge.runs_passes() {
            pieces = (cut.pieces)(&Outline::of(&self.state.text, self.judge.language()));
        }
        pieces.retain(|piece| !self.landmarks.lie_in(piece));
        self.sweep.left = self.sweep.left.min(pieces.len());
        self.sweep.pieces = pieces;
    }
}

fn count_lines(text: &str) -> u32 {
    text.lines().count() as u32
}

fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

/// Compiles one of the reducer's own patterns.
fn pattern(source: &str) -> regex_lite::Regex {
    regex_lite::Regex::new(source).expect("the reducer's patterns are valid")
}
