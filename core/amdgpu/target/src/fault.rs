//! Causes of errors that the playground can mend or explain.

use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The code uses this placeholder, for which `machineFunctionInfo` names no register.
    Placeholder(Reg),
    /// `machineFunctionInfo` lacks `sgprForEXECCopy`.
    NoExecCopy,
    /// `scavengeFI` names no stack object.
    EmergencySlot,
    /// A lifetime marker has reached `prologepilog`.
    LifetimeMarker,
    OpcodeNotOnCpu(Opcode),
    WaveSize,
    UnknownCpu,
}
