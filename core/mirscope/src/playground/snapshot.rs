//! Functions as they stood at one moment: their text, and what the page wants to know beside it.

use std::hash::{Hash, Hasher};

use api::MAX_INPUT;
use mir::print::{FunctionSpans, Printed};
use mir::{Block, Function, Module, Operand, Span, ir};

use super::pressure;

#[derive(Default)]
pub(crate) struct Snapshot {
    pub printed: Printed,
    /// One for each function of `printed`. Assembly has none.
    pub shapes: Vec<Shape>,
    slots: Option<ir::MdSlots>,
}

/// One function of a snapshot. Its spans are those that it had there.
pub(crate) struct Piece {
    text: String,
    spans: FunctionSpans,
    shape: Shape,
}

#[derive(Clone)]
pub(crate) struct Shape {
    /// In layout order.
    pub blocks: Vec<BlockShape>,
    pub pressure: pressure::Measured,
}

#[derive(Clone)]
pub(crate) struct BlockShape {
    pub block: Block,
    pub number: u32,
    pub successors: Vec<Block>,
    pub instructions: u32,
}

impl Snapshot {
    /// Prints one more function.
    pub fn add(&mut self, func: &Function, simplify: bool) {
        self.open(&func.ir);
        self.printed.add_function(func, self.slots.get_or_insert_default(), simplify);
        self.shapes.push(Shape::of(func));
    }

    fn open(&mut self, ir: &ir::Module) {
        if self.slots.is_none() {
            self.printed = Printed::with_ir(ir);
            self.slots = Some(ir.md_slots());
        }
    }

    /// The function that was added last, if it has this name.
    pub fn last_piece(&self, name: &str) -> Option<Piece> {
        let spans = self.printed.functions.last().filter(|spans| spans.name == name)?.clone();
        let text = self.printed.text[spans.whole.start as usize..].to_owned();
        Some(Piece { text, spans, shape: self.shapes.last()?.clone() })
    }

    /// Adds a function of `ir` that has been printed before.
    pub fn add_piece(&mut self, piece: &Piece, ir: &ir::Module) {
        self.open(ir);
        let (mut spans, shift) =
            (piece.spans.clone(), (self.printed.text.len() as u32).wrapping_sub(piece.spans.whole.start));
        let parts = spans.blocks.iter_mut().map(|it| &mut it.1).chain(spans.insts.iter_mut().map(|it| &mut it.1));
        for span in parts.chain([&mut spans.whole, &mut spans.body]) {
            *span = Span { start: span.start.wrapping_add(shift), end: span.end.wrapping_add(shift) };
        }
        self.printed.text.push_str(&piece.text);
        self.printed.functions.push(spans);
        self.shapes.push(piece.shape.clone());
    }

    /// All of a module, unless its text is longer than an input may be. After register allocation a call can list the
    /// registers that it keeps, which takes over a megabyte.
    pub fn of_module(module: &Module, simplify: bool) -> Option<Snapshot> {
        let mut snapshot = Snapshot::default();
        if !module.functions.is_empty() {
            snapshot.open(&module.ir);
        }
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
            (inst.opcode(), inst.flags, inst.is_inside_bundle(), inst.mems.len()).hash(&mut hasher);
            for operand in inst.operands() {
                // The common kinds are spelled out, since this runs after every pass.
                match *operand {
                    Operand::Reg(_) => (operand.reg(), operand.sub(), operand.is_def()).hash(&mut hasher),
                    Operand::Imm(value) => value.hash(&mut hasher),
                    _ => operand.hash(&mut hasher),
                }
                if operand.is_def() && operand.is_virt() {
                    func[operand.reg()].class.hash(&mut hasher);
                }
            }
        }
    }
    hasher.finish()
}
