//! Waits that the compiler may relax.

use crate::prelude::*;

/// A soft wait is one that may be relaxed or dropped if less is outstanding than it fears.
pub fn hard_form(opcode: Opcode) -> Opcode {
    match opcode {
        op::S_WAITCNT_soft => op::S_WAITCNT,
        op::S_WAITCNT_VSCNT_soft => op::S_WAITCNT_VSCNT,
        op::S_WAIT_LOADCNT_soft => op::S_WAIT_LOADCNT,
        op::S_WAIT_STORECNT_soft => op::S_WAIT_STORECNT,
        op::S_WAIT_SAMPLECNT_soft => op::S_WAIT_SAMPLECNT,
        op::S_WAIT_BVHCNT_soft => op::S_WAIT_BVHCNT,
        op::S_WAIT_DSCNT_soft => op::S_WAIT_DSCNT,
        op::S_WAIT_KMCNT_soft => op::S_WAIT_KMCNT,
        op::S_WAIT_XCNT_soft => op::S_WAIT_XCNT,
        _ => opcode,
    }
}
