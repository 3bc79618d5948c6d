//! The parser of IR text. Spans in its errors are relative to the text that it is given.

use super::{MdId, Module, ValueId};
use crate::{Error, Result};

/// The nodes under one function's `machineMetadataNodes`, by their numbers in the input.
#[derive(Clone, Debug, Default)]
pub struct MachineMetadata {}

impl Module {
    pub fn parse(_text: &str) -> Result<Module> {
        Err(Error::unsupported("the IR module"))
    }

    /// Parses all of `text` as a type and a constant: `i32 5`, `half 0xH3C00`, `ptr addrspace(1) undef`.
    pub fn parse_constant(&mut self, _text: &str) -> Result<ValueId> {
        Err(Error::unsupported("IR constants"))
    }

    /// Parses the entries of `machineMetadataNodes`. An error comes with the index of its entry.
    pub fn parse_machine_metadata(&mut self, _entries: &[&str]) -> Result<MachineMetadata, (usize, Error)> {
        Err((0, Error::unsupported("metadata")))
    }

    /// Parses the node at the start of `text` (`!7`, `!DIExpression(...)`, `!DILocation(...)`), and returns it with the
    /// number of bytes that it took.
    pub fn parse_md(&mut self, _text: &str, _machine: &MachineMetadata) -> Result<(MdId, usize)> {
        Err(Error::unsupported("metadata"))
    }
}
