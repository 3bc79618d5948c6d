//! The order in which values are judged: each after the one whose lanes it keeps, and after an earlier one that it meets.
//!
//! It numbers the values of the joined range. It also decides which lanes an `IMPLICIT_DEF` passes on, since that fills its
//! lanes only until a value that meets it is judged.

use smallvec::{SmallVec, smallvec};

use super::ranges::{Definition, GONE, Id, KEPT, Meeting, Ranges};
use crate::liveness::Value;

pub enum Step<'a> {
    /// The first mention of a value.
    Enter(&'a Definition),
    /// A partial definition takes over the lanes that are filled in the value before it.
    Inherit {
        heir: Id,
        from: Id,
    },
    Judge(&'a Definition),
}

/// A value that has been entered, with the others that it still waits for.
struct Open {
    def: Definition,
    inherits: Option<Id>,
    meets: Option<Id>,
}

/// Gives the steps to `take`, until that fails. Most conflicts are found early.
pub fn walk(ranges: &Ranges, mut take: impl FnMut(Step) -> Option<()>) -> Option<()> {
    let mut is_entered: [SmallVec<[bool; 32]>; 2] = ranges.sides.map(|range| smallvec![false; range.defs.len()]);
    let mut open: Vec<Open> = Vec::new();
    let values =
        |side: usize| (0..ranges.sides[side].defs.len() as u32).map(move |number| Id { side, value: Value(number) });
    for root in values(KEPT).chain(values(GONE)) {
        let mut next = Some(root).filter(|id| !is_entered[id.side][id.value.index()]);
        while let Some(id) = next {
            is_entered[id.side][id.value.index()] = true;
            let def = ranges.definition(id);
            take(Step::Enter(&def))?;
            let meets = match def.meeting {
                Meeting::Live { other, .. } | Meeting::Alongside { other, is_earlier: true } => Some(other),
                _ => None,
            };
            open.push(Open { inherits: def.keeps, meets, def });
            next = loop {
                let Some(last) = open.last_mut() else { break None };
                match last.inherits.or(last.meets) {
                    Some(awaited) if !is_entered[awaited.side][awaited.value.index()] => break Some(awaited),
                    _ if let Some(from) = last.inherits.take() => take(Step::Inherit { heir: last.def.id, from })?,
                    _ => {
                        take(Step::Judge(&last.def))?;
                        open.pop();
                    }
                }
            };
        }
    }
    Some(())
}
