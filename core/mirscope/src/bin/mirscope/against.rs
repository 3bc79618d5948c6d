//! `mirscope run --against` and `--against-output`: one result beside another.

use std::fmt::Write;

use mirscope::{Contrast, Pane, Report};

use crate::summary;

/// How two results are named and compared.
pub struct Sides<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub ignores_registers: bool,
}

impl Sides<'_> {
    /// What changes from `old` to `new`, which ran with other options.
    pub fn of_reports(&self, old: &Report, new: &Report) -> String {
        summary::sections([
            ("after", self.of_panes(&old.after, &new.after)),
            ("assembly", self.of_panes(&old.assembly, &new.assembly)),
            ("counts", self.of_counts(old, new)),
        ])
    }

    /// What changes from After or from Assembly to another compiler's output. `None` if there is no such pane.
    pub fn of_output(&self, contrast: &Contrast) -> Option<String> {
        let (heading, diff) = match &contrast.after {
            Some(diff) => ("after", diff),
            None => ("assembly", contrast.assembly.as_ref()?),
        };
        Some(summary::sections([(heading, self.of_texts(&diff.old.text, &diff.new.text))]))
    }

    fn of_panes(&self, old: &Option<Pane>, new: &Option<Pane>) -> String {
        match (old, new) {
            (Some(old), Some(new)) => self.of_texts(&old.text, &new.text),
            (Some(_), None) => format!("There is none with {}.\n", self.new),
            (None, Some(_)) => format!("There is one only with {}.\n", self.new),
            (None, None) => String::new(),
        }
    }

    fn of_texts(&self, old: &str, new: &str) -> String {
        let hunks = mirscope::difference(old, new, self.ignores_registers);
        match (hunks.is_empty(), self.ignores_registers) {
            (false, _) => format!("--- {}\n+++ {}\n{hunks}", self.old, self.new),
            (true, false) => "No difference.\n".to_owned(),
            (true, true) => "No difference, with register numbers ignored.\n".to_owned(),
        }
    }

    fn of_counts(&self, old: &Report, new: &Report) -> String {
        let (Some(old_counts), Some(new_counts)) = (old.counts, new.counts) else { return String::new() };
        let mut text = String::new();
        let show = |figure: Option<u32>| figure.map_or("-".to_owned(), |figure| figure.to_string());
        for ((label, from), (_, to)) in old_counts.figures().into_iter().zip(new_counts.figures()) {
            if from.is_some() || to.is_some() {
                let _ =
                    writeln!(text, "  {label:<14}{:>7} -> {:>7}{}", show(from), show(to), summary::change(from, to));
            }
        }
        for (name, report) in [(self.old, old), (self.new, new)] {
            text.extend(report.occupancy.iter().map(|occupancy| format!("{name}: {}\n", occupancy.sentence)));
        }
        text
    }
}
