//! Where one block switches the rounding mode.
//!
//! 1. An instruction gets a switch unless the block is known to have set the mode that it needs.
//! 2. One switch, the opening, starts from the mode in which the block is entered. It is the first after which the code does
//!    not write the mode itself before the next switch. There is none after the code has written a constant.

use amdgpu::inst::HwReg;
use mir::Inst;

use super::mode::Mode;

/// What an instruction has to do with the mode.
pub enum Event {
    Needs(Inst, Mode),
    /// The code writes a constant.
    Sets(Mode),
    /// The code writes a register's value to this field.
    Obscures(HwReg),
}

#[derive(Clone, Copy)]
pub struct Switch {
    /// It goes before this instruction.
    pub at: Inst,
    pub from: Mode,
    pub to: Mode,
}

#[derive(Clone, Copy)]
pub struct Opening {
    /// `None` for the top of the block.
    pub at: Option<Inst>,
    pub to: Mode,
}

#[derive(Clone, Default)]
pub struct Plan {
    pub opening: Option<Opening>,
    /// All others.
    pub switches: Vec<Switch>,
    /// What the block is known to have set by its end.
    pub leaves: Mode,
}

/// A switch by the first rule.
struct Candidate {
    switch: Switch,
    follows_constant: bool,
    /// Whether the code leaves the mode alone until the next switch.
    is_undisturbed: bool,
}

impl Plan {
    pub fn of(events: impl Iterator<Item = Event>) -> Plan {
        let (mut candidates, mut mode, mut has_constant) = (Vec::<Candidate>::new(), Mode::default(), false);
        for event in events {
            if let (Event::Sets(_) | Event::Obscures(_), Some(last)) = (&event, candidates.last_mut()) {
                last.is_undisturbed = false;
            }
            match event {
                Event::Needs(_, needed) if mode.meets(needed) => {}
                Event::Needs(at, to) => {
                    let switch = Switch { at, from: mode, to };
                    candidates.push(Candidate { switch, follows_constant: has_constant, is_undisturbed: true });
                    mode = mode.then(to);
                }
                Event::Sets(written) => {
                    mode = mode.then(written);
                    has_constant = true;
                }
                Event::Obscures(field) => mode = mode.without(field),
            }
        }
        let opening = match candidates.iter().position(|it| it.is_undisturbed && !it.follows_constant) {
            Some(place) => Some(take_opening(&mut candidates, place)),
            // llc then also asks at the top for the mode in which the block ends.
            None if !has_constant && mode != Mode::default() => Some(Opening { at: None, to: mode }),
            None => None,
        };
        Plan { opening, switches: candidates.into_iter().map(|it| it.switch).collect(), leaves: mode }
    }
}

/// llc plans the switch after the opening as if the opening had not happened. If that leaves it nothing to write, it does the
/// work of the next one instead.
fn take_opening(candidates: &mut Vec<Candidate>, place: usize) -> Opening {
    let Switch { at, from, to } = candidates.remove(place).switch;
    if let Some(next) = candidates.get_mut(place) {
        next.switch.from = from;
        if from.meets(next.switch.to) && next.is_undisturbed && place + 1 < candidates.len() {
            candidates[place].switch.to = candidates.remove(place + 1).switch.to;
        }
    }
    Opening { at: Some(at), to }
}
