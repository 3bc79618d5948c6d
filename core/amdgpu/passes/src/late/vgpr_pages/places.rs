//! Where a switch may stand, given the clause and the barriers before the instruction that needs it.

use crate::prelude::*;

const LONGEST_CLAUSE: i64 = 63;

/// An `S_CLAUSE` whose instructions have not all been passed.
struct Clause {
    marker: Inst,
    length: i64,
    remaining: i64,
    has_breaks: bool,
}

/// It is shown the instructions of a block in order.
#[derive(Default)]
pub struct Places {
    clause: Option<Clause>,
}

impl Places {
    pub fn pass(&mut self, func: &Function, inst: Inst, counts_in_clause: bool) {
        if func[inst].opcode() == op::S_CLAUSE {
            let code = func[inst].op(0).imm();
            let (length, breaks) = ((code & LONGEST_CLAUSE) + 1, code >> 8 & 15);
            self.clause = Some(Clause { marker: inst, length, remaining: length, has_breaks: breaks != 0 });
        } else if counts_in_clause && let Some(clause) = &mut self.clause {
            clause.remaining -= 1;
            self.clause.take_if(|clause| clause.remaining == 0);
        }
    }

    /// The place for a switch that is needed at `at`. Both rules that move it go one instruction further than they must, as in llc.
    pub fn make_room(&mut self, func: &mut Function, mut at: Pos) -> Pos {
        let ahead_of = |func: &Function, inst: Inst| func.before(func.prev_any(inst).unwrap_or(inst));
        match &mut self.clause {
            None => {}
            // A switch cannot open a clause, and counts as a member anywhere else in it.
            Some(clause) if clause.remaining == clause.length => at = ahead_of(func, clause.marker),
            Some(Clause { marker, has_breaks: true, .. }) => {
                func.removed(&[*marker], || "Removed: a switch of VGPR pages would shift its breaks.".into());
                func.erase(*marker);
                self.clause = None;
            }
            Some(clause) => {
                if clause.length < LONGEST_CLAUSE
                    && let Some(field) = func.named(clause.marker, Name::Simm16)
                {
                    func.set_imm(field, clause.length);
                }
                clause.length += 1;
            }
        }
        // A switch issues together with what precedes it, unless that works on a barrier.
        let earlier = std::iter::successors(at.inst, |&it| func.prev_any(it)).skip(1);
        earlier.take_while(|&it| func[it].is_wave_barrier_op()).last().map_or(at, |barrier| ahead_of(func, barrier))
    }
}
