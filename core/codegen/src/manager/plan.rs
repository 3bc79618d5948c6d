//! Turns a list of passes into steps, with the analyses that each needs computed before it and dropped after their
//! last user.
//!
//! Lifetimes show in the output. A pass that uses live variables "if present" acts differently when they are, and llc
//! drops them as soon as no later pass has declared an interest.

use super::{Group, Keeps, Pass};
use crate::liveness::SLOT_INDEXES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
}

/// The step at which a function is dumped. It keeps slot indexes alive, to show them.
static DUMP: Pass = Pass { name: "machineinstr-printer", uses: &[&SLOT_INDEXES], keeps: Keeps::All, ..Pass::BASE };

pub struct Step {
    pub pass: &'static Pass,
    /// Whether it was asked for, and not just required by a later pass.
    pub is_listed: bool,
    /// The analyses to drop afterwards.
    pub discards: Vec<&'static Pass>,
    /// For a step that is only there for a dump: the pass that it stands beside.
    pub shows: Option<(Side, &'static Pass)>,
}

struct Planner<'a> {
    is_dumped: &'a dyn Fn(Side, &Pass) -> bool,
    steps: Vec<Step>,
    /// The steps whose results are still valid.
    valid: Vec<usize>,
    /// For each step, the last step that needs its result.
    last_user: Vec<usize>,
    /// For each step, the step that made its result invalid.
    spoiled_by: Vec<usize>,
}

/// With a `verifier`, it follows each listed pass.
pub fn plan(
    passes: &[&'static Pass],
    verifier: Option<&'static Pass>,
    is_dumped: &dyn Fn(Side, &Pass) -> bool,
) -> Vec<Step> {
    let mut planner =
        Planner { is_dumped, steps: Vec::new(), valid: Vec::new(), last_user: Vec::new(), spoiled_by: Vec::new() };
    for &pass in passes {
        if pass.group != Group::Analysis || planner.find(pass).is_none() {
            planner.add(pass, true);
        }
        if let Some(verifier) = verifier {
            planner.add(verifier, false);
        }
    }
    for made in 0..planner.steps.len() {
        let (pass, end) = (planner.steps[made].pass, planner.last_user[made].min(planner.spoiled_by[made]));
        planner.steps[end].discards.extend(pass.discard.map(|_| pass));
    }
    planner.steps
}

impl Planner<'_> {
    fn find(&self, pass: &Pass) -> Option<usize> {
        self.valid.iter().copied().find(|&step| self.steps[step].pass == pass)
    }

    fn add(&mut self, pass: &'static Pass, is_listed: bool) {
        // Computing one requirement can spoil an earlier one, so go round twice.
        for &required in pass.requires.iter().chain(pass.requires) {
            if self.find(required).is_none() {
                self.add(required, false);
            }
        }
        self.add_dump(Side::Before, pass);
        self.append(pass, is_listed, None);
        self.add_dump(Side::After, pass);
    }

    fn add_dump(&mut self, side: Side, pass: &'static Pass) {
        if (self.is_dumped)(side, pass) {
            self.append(&DUMP, false, Some((side, pass)));
        }
    }

    fn append(&mut self, pass: &'static Pass, is_listed: bool, shows: Option<(Side, &'static Pass)>) {
        let step = self.steps.len();
        for &wanted in pass.requires.iter().chain(pass.uses) {
            if let Some(made) = self.find(wanted) {
                self.extend_life(made, step);
            }
        }
        for made in std::mem::take(&mut self.valid) {
            if pass.keeps(self.steps[made].pass) && self.steps[made].pass != pass {
                self.valid.push(made);
            } else {
                self.spoiled_by[made] = step;
            }
        }
        self.steps.push(Step { pass, is_listed, discards: Vec::new(), shows });
        self.valid.push(step);
        self.last_user.push(step);
        self.spoiled_by.push(usize::MAX);
    }

    /// An analysis may refer to those that it was computed from, so they live as long.
    fn extend_life(&mut self, made: usize, user: usize) {
        self.last_user[made] = user;
        for &source in self.steps[made].pass.requires {
            if let Some(source) = self.find(source).filter(|&source| source < made) {
                self.extend_life(source, user);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;

    const ANALYSIS: Pass =
        Pass { group: Group::Analysis, keeps: Keeps::All, discard: Some(Context::discard::<u8>), ..Pass::BASE };
    static INDEXES: Pass = Pass { name: "indexes", ..ANALYSIS };
    static RANGES: Pass = Pass { name: "ranges", requires: &[&INDEXES], ..ANALYSIS };
    static NEEDS: Pass = Pass { name: "needs", requires: &[&RANGES], keeps: Keeps::All, ..Pass::BASE };
    static MAY_USE: Pass = Pass { name: "may-use", uses: &[&RANGES], ..Pass::BASE };
    static PLAIN: Pass = Pass { name: "plain", ..Pass::BASE };

    fn outline(passes: &[&'static Pass]) -> String {
        let show = |step: &Step| {
            step.discards.iter().fold(step.pass.name.to_owned(), |text, gone| format!("{text}-{}", gone.name))
        };
        plan(passes, None, &|_, _| false).iter().map(show).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_analysis_lives_until_its_last_user() {
        assert_eq!(outline(&[&NEEDS, &MAY_USE]), "indexes ranges needs may-use-indexes-ranges");
        assert_eq!(outline(&[&RANGES, &PLAIN]), "indexes ranges-indexes-ranges plain");
    }

    #[test]
    fn a_spoiled_analysis_is_computed_again_only_when_required() {
        assert_eq!(outline(&[&NEEDS, &PLAIN, &MAY_USE]), "indexes ranges needs-indexes-ranges plain may-use");
        assert_eq!(outline(&[&MAY_USE, &NEEDS]), "may-use indexes ranges needs-indexes-ranges");
    }
}
