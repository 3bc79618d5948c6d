//! Cuts a block into the longest runs that one setting of the pages serves.

use super::demands::{Demand, Pages};

/// What sets the pages for a run.
#[derive(Clone, Copy)]
pub enum Opener {
    /// A new switch before its first instruction, which asks for `first`.
    Switch { previous: Pages, first: Pages },
    /// That instruction itself, which writes the mode register.
    Write,
    /// A new switch after that instruction, whose write sets wrong pages.
    Repair,
}

#[derive(Clone, Copy)]
pub struct Run {
    /// The place of its first demand.
    pub start: usize,
    pub opener: Opener,
    pub pages: Pages,
}

/// The code before the first run makes do with the pages `at_first`.
pub fn cut(demands: impl Iterator<Item = Demand>, at_first: Pages) -> Vec<Run> {
    let mut runs: Vec<Run> = Vec::new();
    // What has been relied on since the pages were set, and whether the last run's opener set them.
    let (mut pages, mut can_widen) = (at_first, false);
    for (start, demand) in demands.enumerate() {
        let needed = match demand {
            Demand::Operands(needed) => needed,
            Demand::Lowest => Pages::LOWEST,
            Demand::None => continue,
            Demand::End => {
                pages = Pages::LOWEST;
                continue;
            }
            Demand::FixedWrite(bits) if bits == pages.in_mode_register() => {
                can_widen = false;
                continue;
            }
            Demand::FreeWrite | Demand::FixedWrite(_) => {
                let opener = if matches!(demand, Demand::FreeWrite) { Opener::Write } else { Opener::Repair };
                runs.push(Run { start, opener, pages });
                can_widen = true;
                continue;
            }
        };
        match runs.last_mut() {
            _ if pages.serves(needed) => pages = pages.or(needed),
            Some(run) if can_widen && needed.serves(pages) => {
                pages = pages.or(needed);
                run.pages = pages;
            }
            _ => {
                runs.push(Run { start, opener: Opener::Switch { previous: pages, first: needed }, pages: needed });
                pages = needed;
                can_widen = true;
            }
        }
    }
    runs
}
