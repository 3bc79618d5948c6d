//! A pass at its place in the pipeline, with the conditions under which llc runs it there.

use codegen::Pass;
use support::Flag;
use support::flags::{Flags, Spec};

#[derive(Clone, Copy)]
pub struct Row {
    pub pass: &'static Pass,
    /// llc adds it as a rider of the pass above, so it starts and stops with that one.
    pub is_rider: bool,
    /// Bit N is for `-ON`.
    levels: u8,
    condition: Condition,
    /// A flag that takes it out, whatever else holds.
    veto: Option<Flag<bool>>,
}

#[derive(Clone, Copy)]
enum Condition {
    None,
    With(Flag<bool>),
    /// If the flag is given, it decides from this level on.
    OrAsked(Flag<bool>, u8),
    /// The flag names this row, or leaves the choice to the level.
    Chosen(Flag<&'static str>, &'static str),
}

/// At `-O<least>` and above.
pub(super) const fn from(least: u8, pass: &'static Pass) -> Row {
    Row { pass, is_rider: false, levels: u8::MAX << least, condition: Condition::None, veto: None }
}

pub(super) const fn always(pass: &'static Pass) -> Row {
    from(0, pass)
}

pub(super) const fn only_o0(pass: &'static Pass) -> Row {
    Row { levels: 1, ..always(pass) }
}

/// In no pipeline: only `-run-pass` and `-passes` run it.
pub(super) const fn by_name(pass: &'static Pass) -> Row {
    Row { levels: 0, ..always(pass) }
}

impl Row {
    pub(super) const fn rider(self) -> Row {
        Row { is_rider: true, ..self }
    }

    pub(super) const fn with(self, flag: Flag<bool>) -> Row {
        Row { condition: Condition::With(flag), ..self }
    }

    pub(super) const fn unless(self, flag: Flag<bool>) -> Row {
        Row { veto: Some(flag), ..self }
    }

    pub(super) const fn or_asked(self, least: u8, flag: Flag<bool>) -> Row {
        Row { condition: Condition::OrAsked(flag, least), ..self }
    }

    pub(super) const fn chosen(self, flag: Flag<&'static str>, word: &'static str) -> Row {
        Row { condition: Condition::Chosen(flag, word), ..self }
    }

    pub(super) fn runs(&self, level: u8, flags: &Flags) -> bool {
        if self.veto.is_some_and(|flag| flags.get(flag)) {
            return false;
        }
        let is_of_level = self.levels & (1 << level) != 0;
        match self.condition {
            Condition::None => is_of_level,
            Condition::Chosen(flag, word) => match flags.given(flag) {
                None | Some("default") => is_of_level,
                Some(chosen) => chosen == word,
            },
            Condition::With(flag) => is_of_level && flags.get(flag),
            Condition::OrAsked(flag, least) => {
                level >= least && flags.given(flag).unwrap_or(is_of_level && flags.get(flag))
            }
        }
    }

    pub(super) fn flags(&self) -> impl Iterator<Item = Spec> {
        let asking = match self.condition {
            Condition::None => None,
            Condition::With(flag) | Condition::OrAsked(flag, _) => Some(flag.spec),
            Condition::Chosen(flag, _) => Some(flag.spec),
        };
        [asking, self.veto.map(|flag| flag.spec)].into_iter().flatten()
    }
}
