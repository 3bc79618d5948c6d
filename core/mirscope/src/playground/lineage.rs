//! Families: numbers that an instruction shares with those that it came from and those made from it.

use mir::{Function, Inst};
use smallvec::{SmallVec, smallvec};

use super::from_ir::family_of;
use super::stage::Stage;

/// An instruction that merges more than this many keeps the first ones.
const MAX_FAMILY: usize = 8;

pub(super) type Family = SmallVec<[u32; 2]>;

/// The family of every instruction that a stage has seen, by function.
pub(super) struct Lineage(Vec<Vec<Family>>);

impl Lineage {
    /// `inherited` gives the family of a function's n-th parsed instruction. The others get numbers from `next` on.
    pub fn trace(stage: &Stage, next: &mut u32, mut inherited: impl FnMut(usize, usize) -> Option<Family>) -> Lineage {
        let mut fresh = || {
            *next += 1;
            smallvec![*next - 1]
        };
        // Parsed instructions are numbered first, so that they get the same numbers on every CPU.
        let mut tables: Vec<Vec<Family>> = Vec::new();
        for (function, (func, originals)) in stage.module.functions.iter().zip(&stage.originals).enumerate() {
            let mut table = vec![Family::new(); func.inst_capacity()];
            for (position, (inst, _)) in originals.iter().enumerate() {
                table[index(*inst)] = inherited(function, position).unwrap_or_else(&mut fresh);
            }
            tables.push(table);
        }
        for (func, table) in stage.module.functions.iter().zip(&mut tables) {
            for at in 0..table.len() {
                if table[at].is_empty() {
                    let inst = Inst::from_u32(at as u32);
                    let mut family = ancestors(func, inst, table);
                    if family.is_empty() && stage.front().is_some() {
                        family.extend(func[inst].span.and_then(|span| family_of(&stage.input, span)));
                    }
                    table[at] = if family.is_empty() { fresh() } else { family };
                }
            }
        }
        Lineage(tables)
    }

    pub fn of(&self, function: usize, inst: Inst) -> &[u32] {
        self.0.get(function).and_then(|table| table.get(index(inst))).map_or(&[], |family| family)
    }
}

fn index(inst: Inst) -> usize {
    inst.as_u32() as usize
}

fn ancestors(func: &Function, inst: Inst, table: &[Family]) -> Family {
    let mut family = Family::new();
    for &id in func[inst].origins.iter().filter_map(|&origin| table.get(index(origin))).flatten() {
        if family.len() < MAX_FAMILY && !family.contains(&id) {
            family.push(id);
        }
    }
    family
}
