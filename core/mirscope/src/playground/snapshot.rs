//! Functions as they stood at one moment: their text, and what the page wants to know beside it.

use std::hash::{Hash, Hasher};

use api::MAX_INPUT;
use mir::print::Printed;
use mir::{Block, Function, Module, ir};

use super::pressure;

#[derive(Default)]
pub(crate) struct Snapshot {
    pub printed: Printed,
    /// One for each function of `printed`. Assembly has none.
    pub shapes: Vec<Shape>,
    slots: Option<ir::MdSlots>,
}

pub(crate) struct Shape {
    /// In layout order.
    pub blocks: Vec<BlockShape>,
    pub pressure: pressure::Measured,
}

pub(crate) struct BlockShape {
    pub block: Block,
    pub number: u32,
    pub successors: Vec<Block>,
    pub instructions: u32,
}

impl Snapshot {
    /// Prints one more function.
    pub fn add(&mut self, func: &Function, simplify: bool) {
        if self.slots.is_none() {
            self.printed = Printed::with_ir(&func.ir);
        }
        self.printed.add_function(func, self.slots.get_or_insert_with(|| func.ir.md_slots()), simplify);
        self.shapes.push(Shape::of(func));
    }

    /// All of a module, unless its text is longer than an input may be. After register allocation a call can list the
    /// registers that it keeps, which takes over a megabyte.
    pub fn of_module(module: &Module, simplify: bool) -> Option<Snapshot> {
        let mut snapshot = Snapshot::default();
        for func in &module.functions {
            snapshot.add(func, simplify);
            if snapshot.printed.text.len() > MAX_INPUT {
                return None;
            }
        }
        Some(snapshot)
    }

    /// Text that has been printed already, with the functions that it shows if it is MIR.
    pub fn of(printed: Printed, functions: &[Function]) -> Snapshot {
        Snapshot { printed, shapes: functions.iter().map(Shape::of).collect(), slots: None }
    }
}

impl Shape {
    fn of(func: &Function) -> Shape {
        let block = |block: Block| BlockShape {
            block,
            number: func[block].number(),
            successors: func[block].succs().to_vec(),
            instructions: func.all_insts(block).count() as u32,
        };
        Shape { blocks: func.blocks().map(block).collect(), pressure: pressure::measure(func) }
    }
}

/// Changes when the body does. It costs far less than printing, and no memory for each pass.
pub(super) fn fingerprint(func: &Function) -> u64 {
    let mut hasher = rustc_hash::FxHasher::default();
    for block in func.blocks() {
        let data = &func[block];
        (block, data.log_align, data.succs()).hash(&mut hasher);
        data.live_ins.iter().for_each(|live| (live.reg, live.lanes.0).hash(&mut hasher));
        for inst in func.all_insts(block).map(|inst| &func[inst]) {
            (inst.opcode(), inst.flags, inst.is_inside_bundle(), inst.mems.len(), inst.operands()).hash(&mut hasher);
            inst.defs().filter(|def| def.is_virt()).for_each(|def| func.class_of(def.reg()).hash(&mut hasher));
        }
    }
    hasher.finish()
}
