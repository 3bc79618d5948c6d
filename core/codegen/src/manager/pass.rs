//! What a pass says about itself.

use mir::flags::Spec;
use mir::{Function, Manager, Properties, Result};

use super::Context;

/// Where a pass belongs, for grouping in lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    Ssa,
    RegAlloc,
    Frame,
    Late,
    /// It works on generic MIR, and leaves alone a function that such a pass has failed on.
    Selection,
    /// It computes a result for other passes, and leaves it in the [`Context`].
    Analysis,
}

/// The analyses that are still valid after a pass.
#[derive(Clone, Copy)]
pub enum Keeps {
    All,
    Only(&'static [&'static Pass]),
}

pub type Run = fn(&mut Function, &mut Context) -> Result<()>;

/// Declare one as a `static` beside its code, with `..Pass::BASE` for the rest.
///
/// Only analyses that carry state from pass to pass, or that change flags in the code, are passes. Those that follow
/// from the function alone, such as dominators, are computed by the pass that wants them.
#[derive(Clone, Copy)]
pub struct Pass {
    /// The name in `-run-pass`.
    pub name: &'static str,
    /// The name in `-passes`, with any parameters, if it differs. Unique, unlike `name`: `greedy<sgpr>`.
    pub new_name: &'static str,
    /// `-passes` has no name for it.
    pub is_legacy_only: bool,
    /// Only `-passes` has: llc never tells the legacy pass manager its name.
    pub is_unregistered: bool,
    /// llc's name for it in dumps.
    pub title: &'static str,
    /// What it does, in one sentence for the page.
    pub sentence: &'static str,
    pub group: Group,
    /// Whether `optnone` and `-opt-disable` skip it.
    pub optional: bool,
    /// What must hold of a function. A pass that meets one without it stops with an error.
    pub needs: Properties,
    pub without_blocks: WithoutBlocks,
    /// Unlike the rest of [`Group::Selection`], it goes on with a function that GlobalISel has failed on.
    pub ignores_failure: bool,
    pub sets: Properties,
    pub clears: Properties,
    /// Run before it, in this order, unless their results are still valid.
    pub requires: &'static [&'static Pass],
    /// Kept alive for it if they happen to be valid.
    pub uses: &'static [&'static Pass],
    pub keeps: Keeps,
    /// The llc flags that it reads from [`Options`](mir::Options).
    pub flags: &'static [Spec],
    pub run: Run,
    /// For a pass that is not optional: what is left of it when it is skipped all the same.
    pub when_skipped: Option<Run>,
    /// For an analysis: drops its result, as `Context::discard::<T>`.
    pub discard: Option<fn(&mut Context)>,
}

impl Pass {
    pub const BASE: Pass = Pass {
        name: "",
        new_name: "",
        is_legacy_only: false,
        is_unregistered: false,
        title: "",
        sentence: "",
        group: Group::Ssa,
        optional: false,
        needs: Properties::empty(),
        sets: Properties::empty(),
        clears: Properties::empty(),
        requires: &[],
        uses: &[],
        keeps: Keeps::Only(&[]),
        flags: &[],
        run: |_, _| Ok(()),
        without_blocks: WithoutBlocks::DoesNothing,
        ignores_failure: false,
        when_skipped: None,
        discard: None,
    };

    /// The name that tells this pass from its variants.
    pub fn key(&self) -> &'static str {
        if self.new_name.is_empty() { self.name } else { self.new_name }
    }

    /// `None` where that manager cannot name it: only `-passes` names a variant.
    pub fn name_in(&self, manager: Manager) -> Option<&'static str> {
        let is_variant = self.new_name.contains('<') && !self.new_name.starts_with("require<");
        match manager {
            Manager::Legacy if is_variant || self.is_unregistered => None,
            Manager::Legacy => Some(self.name),
            Manager::New if self.is_legacy_only => None,
            Manager::New => Some(self.key()),
        }
    }

    pub fn keeps(&self, analysis: &Pass) -> bool {
        match self.keeps {
            Keeps::All => true,
            Keeps::Only(kept) => kept.contains(&analysis),
        }
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.key() == other.key()
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.key())
    }
}

/// What llc's pass does with a function that has no blocks, such as one that only the IR defines.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WithoutBlocks {
    DoesNothing,
    /// It changes the function's header.
    Runs,
    Crashes,
}
