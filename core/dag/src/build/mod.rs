//! Builds the graph of each block of a function from its IR, and hands it to the later phases.
//!
//! ```text
//! %sum = add i32 %x, 1      t2: i32,ch = CopyFromReg entry, %0
//! br label %next       =>   t4: i32 = add t2, 1
//!                           t6: ch = CopyToReg entry, %1, t4
//! ```

mod arguments;
mod arithmetic;
mod asm;
mod bulk;
mod calls;
mod chains;
mod classes;
mod effects;
mod entry_records;
mod flow;
mod hooks;
mod intrinsics;
mod library;
mod live_out;
mod memory;
mod operands;
mod parts;
mod records;
mod registers;
mod selects;
mod source;
mod strict;
mod switch;
mod tail_calls;
mod vector_intrinsics;
mod vectors;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

pub use asm::{AsmHooks, Choice, CodeKind, Constraint, Role};
pub use bulk::Bulk;
pub use calls::check_callee;
pub use hooks::*;
use ir::{BlockId, Op as IrOp, ValueId};
use ir_analysis::Walk;
use mir::{Block, FrameIndex, Reg};
pub use operands::node_flags;
use rustc_hash::{FxHashMap, FxHashSet};
pub use source::*;
pub use switch::plan;

use crate::Loc;
use crate::prelude::*;

struct Builder<'d> {
    d: &'d Dag,
    ir: &'d ir::Module,
    hooks: Rc<dyn Hooks>,
    uniformity: ir_analysis::Uniformity,
    /// For [`Hooks::needs_uniform_register`].
    plain_values: RefCell<FxHashSet<ValueId>>,
    blocks: FxHashMap<BlockId, Block>,
    odds: Odds,
    /// The first register of each value that other blocks use. The rest follow it.
    registers: RefCell<FxHashMap<ValueId, Reg>>,
    /// The machine phi that writes each register of a phi.
    phis: FxHashMap<Reg, mir::Inst>,
    known: FxHashMap<Reg, live_out::Knowledge>,
    /// The allocas that have a fixed place in the frame.
    slots: RefCell<FxHashMap<ValueId, FrameIndex>>,
    /// The register with the address for a result that is too large for registers.
    result_address: Option<Reg>,
    /// Stores of arguments to allocas that have taken the arguments' own place on the stack.
    needless_stores: FxHashSet<ValueId>,

    /// The nodes of this block for values of the IR. An aggregate is a run of results of one node.
    values: RefCell<FxHashMap<ValueId, Value>>,
    pending: chains::Pending,
    records: RefCell<records::Records>,
    loc: Cell<Loc>,
    has_tail_call: Cell<bool>,
    switch: RefCell<Option<switch::Switch>>,
}

/// Takes each block of the function through all phases.
pub fn run(d: &Dag) -> Result<()> {
    let mut builder = Builder::new(d);
    builder.lay_out_function()?;
    builder.receive_arguments()?;
    builder.declare_variables()?;
    let mut finished = FxHashSet::default();
    for block in Walk::new(&d.ir.cfg(d.function)).reverse_post_order() {
        if d.optimises && d.ir.preds(block).all(|pred| finished.contains(&pred)) {
            builder.learn_phis(block);
        }
        let incoming = builder.block(block);
        builder.finish_graph(builder.blocks[&block])?;
        builder.complete_phis_after(builder.blocks[&block], &incoming);
        if let Some(switch) = builder.switch.take() {
            builder.finish_switch(&switch, &incoming)?;
        }
        finished.insert(block);
    }
    crate::emit::finish_function(d, &builder.records.borrow().on_entry);
    Ok(())
}

impl<'d> Builder<'d> {
    fn new(d: &'d Dag) -> Builder<'d> {
        let builder = Builder {
            d,
            ir: &d.ir,
            hooks: d.hooks(),
            uniformity: ir_analysis::Uniformity::new(&d.ir, d.function, &d.cx),
            plain_values: RefCell::default(),
            blocks: FxHashMap::default(),
            odds: d.source().odds(),
            registers: RefCell::default(),
            phis: FxHashMap::default(),
            known: FxHashMap::default(),
            slots: RefCell::default(),
            result_address: None,
            needless_stores: FxHashSet::default(),
            values: RefCell::default(),
            pending: chains::Pending::default(),
            records: RefCell::default(),
            loc: Cell::default(),
            has_tail_call: Cell::new(false),
            switch: RefCell::default(),
        };
        builder.start_graph();
        builder
    }

    fn start_graph(&self) {
        self.d.clear();
        self.values.take();
        self.pending.clear();
        self.loc.set(Loc { order: 1, ..Loc::default() });
        self.has_tail_call.set(false);
    }

    fn finish_graph(&mut self, block: Block) -> Result<()> {
        let d = self.d;
        d.set_block(block);
        crate::phases::run(d, || {
            if d.optimises {
                self.learn_exports();
            }
        })?;
        self.start_graph();
        Ok(())
    }

    fn at(&self) -> At<'d> {
        self.d.at_loc(self.loc.get())
    }

    /// Gives the register that each phi of the successors takes from this block.
    fn block(&self, block: BlockId) -> Vec<(mir::Inst, Reg)> {
        let mut incoming = Vec::new();
        self.records.borrow_mut().is_in_entry = self.ir.is_entry(block);
        for inst in self.instructions_of(block) {
            if let Err(error) = self.place(inst, &mut incoming) {
                self.d.fail_at(Some(inst), error);
                break;
            }
            if self.has_tail_call.get() {
                break;
            }
        }
        self.d.set_root(self.chain_for_leaving());
        self.close_records();
        incoming
    }

    fn place(&self, inst: ValueId, incoming: &mut Vec<(mir::Inst, Reg)>) -> Result<()> {
        let data = &self.ir[inst];
        data.records.iter().for_each(|record| self.read_record(record));
        if self.ir.value_attachment(inst, "pcsections").is_some() {
            return Err(Error::unsupported("`!pcsections` in instruction selection"));
        }
        if self.needless_stores.contains(&inst) {
            return Ok(());
        }
        if data.op.is_terminator() {
            *incoming = self.feed_phis(data.parent);
        }
        let order = self.loc.get().order + 1;
        self.loc.set(Loc { order, debug: data.loc(), origin: Some(inst) });
        if let Some(value) = self.operation(inst)? {
            self.values.borrow_mut().insert(inst, value);
        }
        self.d.check()?;
        if !data.op.is_terminator() && !self.has_tail_call.get() {
            self.export(inst);
        }
        self.loc.set(Loc { order, ..Loc::default() });
        Ok(())
    }

    /// The result of an instruction or a constant expression, if it has one.
    fn operation(&self, value: ValueId) -> Result<Option<Value>> {
        let Some(operation) = self.ir.operation(value) else { return Ok(None) };
        Ok(Some(match operation.op {
            IrOp::Ret | IrOp::Br | IrOp::Switch | IrOp::CallBr | IrOp::IndirectBr | IrOp::Unreachable => {
                return self.terminator(value).map(|()| None);
            }
            IrOp::Call => return self.call(value),
            IrOp::Alloca => return Ok(self.dynamic_alloca(value)),
            IrOp::Load => return self.load(value),
            IrOp::Store => return self.store(value).map(|()| None),
            IrOp::Select => return Ok(self.select(value)),
            IrOp::Freeze => return Ok(self.freeze(value)),
            IrOp::InsertValue => self.insert_member(value),
            IrOp::ExtractValue => self.extract_member(value),
            IrOp::AtomicRmw | IrOp::CmpXchg => self.atomic_update(value),
            IrOp::Fence => self.fence(value),
            IrOp::GetElementPtr => self.element_address(value, operation),
            IrOp::ICmp | IrOp::FCmp => self.comparison(value),
            IrOp::InsertElement | IrOp::ExtractElement => self.lane_operation(value, operation),
            IrOp::ShuffleVector => self.shuffle(value)?,
            op if op.is_cast() => self.cast(value, operation),
            op if op.is_binary() || op == IrOp::FNeg => self.arithmetic(operation),
            op => return Err(Error::unsupported(format_args!("`{}` in instruction selection", op.name()))),
        }))
    }
}
