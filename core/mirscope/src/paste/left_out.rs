//! The lines of a paste that are not in its MIR or IR.

use api::{Range, make};

use super::{Paste, dump};

impl Paste {
    /// Each run of lines of `input` that was left out.
    pub fn left_out(&self, input: &str) -> Vec<Range> {
        // Much of a dump is read without becoming a line of the MIR.
        if self.is_verbatim() || input.lines().any(|line| dump::is_header(line.trim_start_matches(['>', ' ']))) {
            return Vec::new();
        }
        let mut kept: Vec<u32> = self.sources.iter().flatten().map(|source| source.line).collect();
        mir::Arrange::arrange(&mut kept[..]);
        let mut runs: Vec<Range> = Vec::new();
        let mut is_in_run = false;
        for (text, line) in input.split(if input.contains('\n') { '\n' } else { '\r' }).zip(1..) {
            let text = text.trim_end();
            let end_column = text.chars().count() as u32 + 1;
            if kept.binary_search(&line).is_ok() {
                is_in_run = false;
            } else if text.is_empty() {
                continue;
            } else if let Some(run) = runs.last_mut().filter(|_| is_in_run) {
                run.end_line = line;
                run.end_column = end_column;
            } else {
                runs.push(make!(Range { line, column: 1, end_line: line, end_column }));
                is_in_run = true;
            }
        }
        runs
    }
}
