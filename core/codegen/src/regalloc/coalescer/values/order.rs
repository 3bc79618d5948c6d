//! The order in which values are judged: each after the one whose lanes it keeps, and after an earlier one that it meets.
//!
//! It numbers the values of the joined range. It also decides which lanes an `IMPLICIT_DEF` passes on, since that fills its
//! lanes only until a value that meets it is judged.

use smallvec::{SmallVec, smallvec};

use super::ranges::{Definition, GONE, Id, KEPT, Meeting, Ranges};
use crate::liveness::Value;

pub enum Step {
    /// The first mention of a value.
    Enter(Definition),
    /// A partial definition takes over the lanes that are filled in the value before it.
    Inherit {
        heir: Id,
        from: Id,
    },
    Judge(Definition),
}

enum Task {
    Visit(Id),
    Give(Step),
}

/// It works only as far as it is asked, since most conflicts are found early.
pub struct Order<'a> {
    ranges: &'a Ranges<'a>,
    /// Over the values of the kept side and then those of the other.
    roots: std::ops::Range<usize>,
    is_entered: SmallVec<[bool; 32]>,
    /// The next is last.
    tasks: SmallVec<[Task; 8]>,
}

impl<'a> Order<'a> {
    pub fn new(ranges: &'a Ranges<'a>) -> Order<'a> {
        let count = ranges.sides[KEPT].defs.len() + ranges.sides[GONE].defs.len();
        Order { ranges, roots: 0..count, is_entered: smallvec![false; count], tasks: SmallVec::new() }
    }

    fn first_of_gone(&self) -> usize {
        self.ranges.sides[KEPT].defs.len()
    }

    fn next_root(&mut self) -> Option<Id> {
        let place = self.roots.next()?;
        Some(match place.checked_sub(self.first_of_gone()) {
            None => Id { side: KEPT, value: Value(place as u32) },
            Some(place) => Id { side: GONE, value: Value(place as u32) },
        })
    }

    fn enter(&mut self, id: Id) -> Step {
        let def = self.ranges.definition(id);
        self.tasks.push(Task::Give(Step::Judge(def)));
        if let Meeting::Live { other, .. } | Meeting::Alongside { other, is_earlier: true } = def.meeting {
            self.tasks.push(Task::Visit(other));
        }
        if let Some(from) = def.keeps {
            self.tasks.push(Task::Give(Step::Inherit { heir: id, from }));
            self.tasks.push(Task::Visit(from));
        }
        Step::Enter(def)
    }
}

impl Iterator for Order<'_> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            let id = match self.tasks.pop() {
                Some(Task::Give(step)) => return Some(step),
                Some(Task::Visit(id)) => id,
                None => self.next_root()?,
            };
            let place = id.value.index() + if id.side == GONE { self.first_of_gone() } else { 0 };
            if !std::mem::replace(&mut self.is_entered[place], true) {
                return Some(self.enter(id));
            }
        }
    }
}
