//! What the scheduler asks: which loads are neighbours.

use amdgpu::prelude::{InstKind, Name, class, facts};
use mir::{DescFlags, Opcode, Reg, RegClass};

use crate::prelude::*;
use crate::select::input;

const CACHE_LINE: i64 = 64;
const MOST_JOINED: usize = 16;

impl dag::schedule::Hooks for Gcn {
    fn offsets_from_one_base(&self, d: &Dag, a: Node, b: Node) -> Option<[i64; 2]> {
        let opcodes = [d.opcode(a)?, d.opcode(b)?];
        let loads =
            |&opcode: &Opcode| facts().desc(opcode).has(DescFlags::MAY_LOAD) && facts().desc(opcode).num_defs() > 0;
        if !opcodes.iter().all(loads) {
            return None;
        }
        let count = |node: Node| d.arg_count(node) - usize::from(d.glue_in(node).is_some());
        let agree = |slot: usize| d.arg(a, slot) == d.arg(b, slot);
        let offsets = if opcodes.iter().all(InstKind::is_buffer) {
            let base = |node: Node| [Name::Soffset, Name::Vaddr, Name::Srsrc].map(|name| input(d, node, name));
            need!(base(a) == base(b));
            [input(d, a, Name::Offset)?, input(d, b, Name::Offset)?]
        } else if opcodes.iter().all(InstKind::is_ds) {
            need!(count(a) == count(b) && agree(0));
            [input(d, a, Name::Offset)?, input(d, b, Name::Offset)?]
        } else {
            need!(opcodes.iter().all(|it| it.is_smem() && it.has_operand(Name::Sbase)));
            // The last inputs are the offset, the cache policy and the chain. A register offset may come before them.
            need!(count(a) == count(b) && agree(0) && (count(a) != 5 || agree(1)));
            [a, b].map(|node| d.arg(node, count(node) - 3))
        };
        Some([d.u64(offsets[0])? as i64, d.u64(offsets[1])? as i64])
    }

    fn joins_cluster(&self, distance: i64, joined: usize) -> bool {
        joined <= MOST_JOINED && distance < CACHE_LINE
    }

    fn spare_class(&self, _: Reg) -> RegClass {
        class::SReg_32
    }
}
