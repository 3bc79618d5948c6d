//! The part of a pipeline that `-start-before`, `-stop-after` and their kin select.

use super::{Row, rows};
use crate::prelude::*;

/// The last pass before our part of the pipeline.
const SELECTION: &str = "amdgpu-isel";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Before,
    After,
}

/// A place in a pipeline: before or after the pass `name`, where it runs for time number `instance`, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub boundary: Boundary,
    pub name: String,
    pub instance: usize,
}

impl Point {
    /// Looks from `first` on, and returns the index of the row that follows this point.
    fn locate(&self, rows: &[Row], first: usize) -> Result<usize> {
        if self.boundary == Boundary::After && self.name == SELECTION {
            return Ok(0);
        }
        // llc never meets a rider whose pass it has skipped.
        let met = |&(index, row): &(usize, &Row)| row.name() == self.name && !(row.is_rider && index < first);
        let Some((index, row)) = rows.iter().enumerate().filter(met).nth(self.instance) else {
            let place = if rows.iter().any(|row| row.is_rider && row.name() == self.name) {
                "where llc starts at this pass: it adds it only together with the pass before it"
            } else {
                "outside the machine passes of this optimisation level"
            };
            return Err(Error::unsupported(format_args!(
                "starting or stopping at {}, {place}",
                mir::suggest::clip(&self.name)
            )));
        };
        let riders = rows[index + 1..].iter().take_while(|next| next.is_rider && !row.is_rider).count();
        Ok(if self.boundary == Boundary::Before { index } else { index + 1 + riders })
    }
}

/// The rows of `-O<level>` from `start` to `stop`, or to the end.
pub fn between(level: u8, start: &Point, stop: Option<&Point>) -> Result<Vec<Row>> {
    let rows = rows(level);
    let first = start.locate(&rows, rows.len())?;
    let end = stop.map_or(Ok(rows.len()), |stop| stop.locate(&rows, first))?;
    rows.get(first..end).map(<[Row]>::to_vec).ok_or_else(|| Error::usage("the pipeline would stop before it starts"))
}
