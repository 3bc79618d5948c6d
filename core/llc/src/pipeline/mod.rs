//! llc's pipeline for a level and flags, and the part of it that `-start-before`, `-stop-after` and their kin select.

mod names;
mod table;

use std::fmt;
use std::ops::Range;

use codegen::{Group, Pass};
pub use names::{UnknownPass, find, lookup, passes};
use support::flags::{Flags, Spec};
use support::{Error, Manager, Result, suggest};

pub type Row = support::row::Row<Pass>;

/// The DAG, which is the last pass before these, unless GlobalISel takes its place.
pub const SELECTION: &str = "amdgpu-isel";
/// The first one after it.
const PRINTER: &str = "amdgpu-asm-printer";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    Before,
    After,
}

/// A place in a pipeline: before or after the pass `name`, where it runs for time number `instance`, counted from 0.
/// It displays as the end of its flag: `before=greedy,1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Point {
    pub boundary: Boundary,
    pub name: String,
    pub instance: usize,
}

impl Point {
    pub fn before(name: &str) -> Point {
        Point { boundary: Boundary::Before, name: name.to_owned(), instance: 0 }
    }

    pub fn after(name: &str) -> Point {
        Point { boundary: Boundary::After, ..Point::before(name) }
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", if self.boundary == Boundary::Before { "before" } else { "after" }, self.name)?;
        if self.instance > 0 { write!(f, ",{}", self.instance) } else { Ok(()) }
    }
}

/// The machine passes up to the assembly printer.
pub struct Pipeline {
    pub rows: Vec<&'static Row>,
}

impl Pipeline {
    pub fn new(level: u8, flags: &Flags) -> Pipeline {
        Pipeline { rows: table::ROWS.iter().filter(|row| row.runs(level, flags)).collect() }
    }

    /// With no flag given.
    pub fn of_level(level: u8) -> Pipeline {
        Pipeline::new(level, &Flags::default())
    }

    pub fn passes(&self) -> impl Iterator<Item = &'static Pass> {
        self.rows.iter().map(|row| row.pass)
    }

    /// The rows from `start` to `stop`, or to the end.
    pub fn between(&self, start: &Point, stop: Option<&Point>) -> Result<Range<usize>> {
        let first = self.locate(start, self.rows.len())?;
        // llc runs an analysis only on demand, and so never comes to such a stop.
        let is_reached = |stop: &&Point| {
            let is_analysis = find(Manager::Legacy, &stop.name).is_some_and(|pass| pass.group == Group::Analysis);
            !is_analysis || self.passes().any(|pass| pass.name == stop.name)
        };
        let end = stop.filter(is_reached).map_or(Ok(self.rows.len()), |stop| self.locate(stop, first))?;
        if end < first {
            return Err(Error::usage("the pipeline would stop before it starts"));
        }
        Ok(first..end)
    }

    /// The point at which a run begins with row `first`, which is no rider.
    pub fn before(&self, first: usize) -> Point {
        if self.rows[first].pass.is_unregistered {
            return self.stop_after(first - 1, first - 1);
        }
        let name = self.rows[first].pass.name;
        Point { instance: self.meetings(name, first).take_while(|&index| index < first).count(), ..Point::before(name) }
    }

    /// The point at which a run that began with row `first` stops when row `last` is done.
    pub fn stop_after(&self, first: usize, last: usize) -> Point {
        // Stopping after a pass includes its riders.
        let (boundary, at) = match self.rows.get(last + 1) {
            Some(next) if next.is_rider && !self.rows[last].is_rider => (Boundary::Before, last + 1),
            Some(_) if self.rows[last].pass.is_unregistered => (Boundary::Before, last + 1),
            _ => (Boundary::After, last),
        };
        let name = self.rows[at].pass.name;
        let instance = self.meetings(name, first).take_while(|&index| index < at).count();
        Point { boundary, name: name.to_owned(), instance }
    }

    /// The rows of this name that llc counts. It never meets a rider whose pass it has skipped.
    fn meetings(&self, name: &str, first: usize) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(move |&index| {
            let row = self.rows[index];
            row.pass.name == name && !(row.is_rider && index < first)
        })
    }

    /// The row that follows `point`, in a run that begins with row `first`.
    fn locate(&self, point: &Point, first: usize) -> Result<usize> {
        if *point == Point::after(SELECTION) && self.rows[0].pass.group != Group::Selection {
            return Ok(0);
        }
        if *point == Point::before(PRINTER) {
            return Ok(self.rows.len());
        }
        if passes().any(|pass| pass.is_unregistered && pass.name == point.name) {
            return Err(Error::fatal(format!("\"{}\" pass is not registered.", point.name)));
        }
        let Some(index) = self.meetings(&point.name, first).nth(point.instance) else {
            let place = if self.rows.iter().any(|row| row.is_rider && row.pass.name == point.name) {
                "where llc starts at this pass: it adds it only together with the pass before it"
            } else {
                "outside the machine passes of this optimisation level"
            };
            let name = suggest::clip(&point.name);
            return Err(Error::unsupported(format_args!("starting or stopping at {name}, {place}")));
        };
        Ok(match point.boundary {
            Boundary::Before => index,
            Boundary::After if self.rows[index].is_rider => index + 1,
            Boundary::After => index + 1 + self.rows[index + 1..].iter().take_while(|next| next.is_rider).count(),
        })
    }
}

/// The flags that decide whether a pass runs, and those that the passes read.
pub(crate) fn flags() -> impl Iterator<Item = Spec> {
    let of_passes = table::ROWS.iter().flat_map(|row| row.pass.flags).copied();
    table::ROWS.iter().flat_map(Row::flags).flatten().chain(of_passes)
}
