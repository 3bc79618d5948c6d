//! Where in the source an instruction comes from.

use mir::ir::Location;
use mir::{Function, Inst};

pub(super) fn location(func: &Function, inst: Inst) -> Option<Location> {
    func.ir.location(func[inst].loc?).cloned()
}

pub(super) fn line(func: &Function, inst: Inst) -> u32 {
    location(func, inst).map_or(0, |location| location.line)
}
