//! A pass at its place in the pipeline, with the conditions under which llc runs it there.

use crate::Flag;
use crate::flags::{Flags, Spec};

pub struct Row<P: 'static> {
    pub pass: &'static P,
    /// llc adds it as a rider of the pass above, so it starts and stops with that one.
    pub is_rider: bool,
    /// Bit N is for `-ON`.
    levels: u8,
    condition: Condition,
    /// A flag that takes it out, whatever else holds.
    veto: Option<Flag<bool>>,
    /// The flag of a group of passes that it belongs to, and the level from which that group runs unasked.
    group: Option<(Flag<bool>, u8)>,
}

#[derive(Clone, Copy)]
enum Condition {
    None,
    With(Flag<bool>),
    /// If the flag is given, it decides from this level on.
    OrAsked(Flag<bool>, u8),
    /// The flag names this row, or leaves the choice to the level.
    Chosen(Flag<&'static str>, &'static str),
    /// The flag has any word but this.
    Except(Flag<&'static str>, &'static str),
    /// Several flags decide together.
    When(fn(&Flags) -> bool),
}

/// At `-O<least>` and above.
pub const fn from<P>(least: u8, pass: &'static P) -> Row<P> {
    Row { pass, is_rider: false, levels: u8::MAX << least, condition: Condition::None, veto: None, group: None }
}

pub const fn always<P>(pass: &'static P) -> Row<P> {
    from(0, pass)
}

pub const fn only_o0<P>(pass: &'static P) -> Row<P> {
    Row { levels: 1, ..always(pass) }
}

/// In no pipeline: only `-run-pass` and `-passes` run it.
pub const fn by_name<P>(pass: &'static P) -> Row<P> {
    Row { levels: 0, ..always(pass) }
}

impl<P> Row<P> {
    pub const fn rider(self) -> Row<P> {
        Row { is_rider: true, ..self }
    }

    pub const fn with(self, flag: Flag<bool>) -> Row<P> {
        Row { condition: Condition::With(flag), ..self }
    }

    pub const fn unless(self, flag: Flag<bool>) -> Row<P> {
        Row { veto: Some(flag), ..self }
    }

    pub const fn or_asked(self, least: u8, flag: Flag<bool>) -> Row<P> {
        Row { condition: Condition::OrAsked(flag, least), ..self }
    }

    pub const fn chosen(self, flag: Flag<&'static str>, word: &'static str) -> Row<P> {
        Row { condition: Condition::Chosen(flag, word), ..self }
    }

    pub const fn except(self, flag: Flag<&'static str>, word: &'static str) -> Row<P> {
        Row { condition: Condition::Except(flag, word), ..self }
    }

    /// The flags that `holds` reads must be listed elsewhere.
    pub const fn when(self, holds: fn(&Flags) -> bool) -> Row<P> {
        Row { condition: Condition::When(holds), ..self }
    }

    /// Another row must name `flag` too, since [`flags`](Self::flags) does not.
    pub const fn within(self, flag: Flag<bool>, least: u8) -> Row<P> {
        Row { group: Some((flag, least)), ..self }
    }

    /// Only at levels up to `most`.
    pub const fn up_to(self, most: u8) -> Row<P> {
        Row { levels: self.levels & !(u8::MAX << (most + 1)), ..self }
    }

    pub fn runs(&self, level: u8, flags: &Flags) -> bool {
        let is_group_off = self.group.is_some_and(|(flag, least)| !flags.given(flag).unwrap_or(level >= least));
        if is_group_off || self.veto.is_some_and(|flag| flags.get(flag)) {
            return false;
        }
        let is_of_level = self.levels & (1 << level) != 0;
        match self.condition {
            Condition::None => is_of_level,
            Condition::Chosen(flag, word) => match flags.given(flag) {
                None | Some("default") => is_of_level,
                Some(chosen) => chosen == word,
            },
            Condition::Except(flag, word) => is_of_level && flags.get(flag) != word,
            Condition::When(holds) => is_of_level && holds(flags),
            Condition::With(flag) => is_of_level && flags.get(flag),
            Condition::OrAsked(flag, least) => {
                let is_above = self.levels >> level == 0;
                level >= least && !is_above && flags.given(flag).unwrap_or(is_of_level && flags.get(flag))
            }
        }
    }

    /// The flags that decide whether it runs.
    pub const fn flags(&self) -> [Option<Spec>; 2] {
        let asking = match self.condition {
            Condition::None | Condition::When(_) => None,
            Condition::With(flag) | Condition::OrAsked(flag, _) => Some(flag.spec),
            Condition::Chosen(flag, _) | Condition::Except(flag, _) => Some(flag.spec),
        };
        [asking, if let Some(flag) = self.veto { Some(flag.spec) } else { None }]
    }
}
