//! The runs of instructions that are scheduled together.

use crate::prelude::*;

/// What lies between two instructions that nothing may cross. `None` is an end of the block.
#[derive(Clone, Copy)]
pub struct Region {
    pub block: Block,
    above: Option<Inst>,
    pub below: Option<Inst>,
}

impl Region {
    /// The regions of `block` that hold code, the last one first.
    pub fn all_in(func: &Function, block: Block) -> Vec<Region> {
        let is_wall =
            |inst: Inst| func[inst].is_call() || func[inst].is_fake_use() || func.is_scheduling_boundary(inst);
        Region::split(func, block, is_wall)
    }

    pub fn split(func: &Function, block: Block, is_wall: impl Fn(Inst) -> bool) -> Vec<Region> {
        let mut below = None;
        let walls = func.insts(block).rev().filter(|&inst| is_wall(inst)).map(Some).chain([None]);
        let regions = walls.map(|above| Region { block, above, below: std::mem::replace(&mut below, above) });
        regions.filter(|region| region.code(func).next().is_some()).collect()
    }

    pub fn start(self, func: &Function) -> Pos {
        self.above.map_or(func.start(self.block), |wall| func.after(wall))
    }

    pub fn end(self) -> Pos {
        Pos { block: self.block, inst: self.below }
    }

    pub fn insts(self, func: &Function) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        func.insts_between(self.start(func), self.end())
    }

    /// The instructions but for those that only serve debugging.
    pub fn code(self, func: &Function) -> impl DoubleEndedIterator<Item = Inst> + Clone {
        self.insts(func).filter(|&inst| !func[inst].is_debug_or_probe())
    }

    pub fn has_choice(self, func: &Function) -> bool {
        self.insts(func).nth(1).is_some()
    }

    /// Puts each debug value back behind the instruction that it followed in `original`.
    pub fn restore_debug_values(self, func: &mut Function, original: &[Inst]) {
        for (index, &inst) in original.iter().enumerate() {
            if func[inst].is_debug_value() || func[inst].opcode() == op::DBG_PHI {
                let place = index.checked_sub(1).map_or(self.start(func), |earlier| func.after(original[earlier]));
                if place.inst != Some(inst) {
                    func.move_to(place, inst);
                }
            }
        }
    }
}
