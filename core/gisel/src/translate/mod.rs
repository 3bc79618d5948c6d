//! Gives a function generic instructions for its IR, about one for one. A member of an aggregate has a register of its own.
//!
//! ```text
//! %q = getelementptr i32, ptr %p, i64 2        %1:_(s64) = G_CONSTANT i64 8
//! %x = load i32, ptr %q                   =>   %2:_(p0) = G_PTR_ADD %0, %1
//!                                              %3:_(s32) = G_LOAD %2
//! ```
//!
//! Arguments and the IR's constants go to a prelude, a block of its own that joins the entry block at the end.

mod asm;
mod flow;
mod intrinsics;
mod memory;
mod operations;
mod parts;
mod records;
mod values;
mod vectors;

use dag::build::{Odds, Source};
use ir_analysis::legality::Legality;
use ir_analysis::{Context, Walk};
use mir::{DebugLoc, FrameIndex};
use rustc_hash::FxHashMap;

pub use self::parts::extending_opcode;
use self::prelude::*;
use crate::Builder;

mod prelude {
    pub use mir::ir::{self, BlockId, Int, Op, TypeId, ValueId};
    pub use mir::op::*;
    pub use mir::{Block, Error, Function, Inst, InstFlags, Intrinsic, Llt, Opcode, Operand, Reg, build, ops};

    pub use super::{Outcome, Stop, Translator};
    pub use crate::{Dest, Generic, Types};
}

/// The calling conventions.
pub trait Target {
    /// Fills the registers of the function's arguments. Those that have no size are left out.
    fn receive(&self, t: &mut Translator, arguments: &[(usize, Vec<Reg>)]) -> Outcome;
    /// `result` has the registers of the value that is returned, if there is one.
    fn leave(&self, t: &mut Translator, result: &[Reg]) -> Outcome;
    /// `arguments` has the registers of each.
    fn call(&self, t: &mut Translator, call: ValueId, results: &[Reg], arguments: Vec<Vec<Reg>>) -> Outcome;
    /// Whether the intrinsic calls its first operand.
    fn forwards(&self, intrinsic: Intrinsic) -> bool;
    /// What inline assembly is taken to change in a function that is `strictfp`.
    fn rounding_register(&self) -> Reg;
}

pub enum Stop {
    /// llc's translator gives up here.
    Untranslatable,
    Error(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Error(error)
    }
}

pub type Outcome<T = ()> = Result<T, Stop>;

/// What could not be translated. The work goes on only after a constant.
#[derive(Clone, Copy)]
pub enum Failure {
    Arguments,
    Constant(ValueId),
    Instruction(ValueId),
}

pub struct Translator<'f> {
    pub b: Builder<'f>,
    /// Where the function puts a result that is too large for registers.
    pub result_address: Option<Reg>,
    target: &'f dyn Target,
    cx: &'f Context,
    legal: &'static Legality,
    optimises: bool,
    odds: Odds,
    blocks: FxHashMap<BlockId, Block>,
    /// The builder stands at its end.
    here: Block,
    prelude: Block,
    prelude_loc: DebugLoc,
    registers: FxHashMap<ValueId, Vec<Reg>>,
    slots: FxHashMap<ValueId, FrameIndex>,
    /// Each with a machine phi for each member. They get their inputs at the end.
    phis: Vec<(ValueId, Vec<Inst>)>,
    /// The blocks that an edge of the IR may start from, where a switch has made some.
    edge_starts: FxHashMap<(BlockId, BlockId), Vec<Block>>,
    /// The `!pcsections` and the `!mmra` of the latest instruction.
    marks: [Option<ir::MdId>; 2],
    failures: &'f mut Vec<Failure>,
}

/// `cx` is that of a [`Source`]. After a failure the function stays as far as it has come.
pub fn run(
    func: &mut Function,
    (cx, legal): (&Context, &'static Legality),
    target: &dyn Target,
    failures: &mut Vec<Failure>,
) -> mir::Result<()> {
    let mut t = Translator::new(func, (cx, legal), target, failures);
    t.odds = t.source().odds();
    t.lay_out();
    if let Err(stop) = t.receive() {
        return t.give_up(stop, Failure::Arguments);
    }
    for block in Walk::new(&t.b.ir.cfg(t.b.id)).reverse_post_order() {
        t.move_to(t.blocks[&block]);
        for inst in t.b.ir.insts(block).collect::<Vec<_>>() {
            if let Err(stop) = t.place(inst) {
                return t.give_up(stop, Failure::Instruction(inst));
            }
            if t.b.last_inst(t.here).is_some_and(|last| t.b[last].is_call() && t.b[last].is_return()) {
                break;
            }
        }
    }
    if let Err(Stop::Error(error)) = t.complete_phis() {
        return Err(error);
    }
    t.join_prelude();
    Ok(())
}

impl<'f> Translator<'f> {
    fn new(
        func: &'f mut Function,
        (cx, legal): (&'f Context, &'static Legality),
        target: &'f dyn Target,
        failures: &'f mut Vec<Failure>,
    ) -> Translator<'f> {
        let prelude = func.new_block_before(None, None);
        Translator {
            optimises: func.options.level > 0 && !func.has_attr("optnone"),
            b: Builder::watching(func),
            result_address: None,
            target,
            cx,
            legal,
            odds: Odds::default(),
            blocks: FxHashMap::default(),
            here: prelude,
            prelude,
            prelude_loc: None,
            registers: FxHashMap::default(),
            slots: FxHashMap::default(),
            phis: Vec::new(),
            edge_starts: FxHashMap::default(),
            marks: [None; 2],
            failures,
        }
    }

    pub fn source(&self) -> Source<'_> {
        Source { ir: &self.b.ir, function: self.b.id, cx: self.cx, legal: self.legal, optimises: self.optimises }
    }

    fn move_to(&mut self, block: Block) {
        self.here = block;
        self.b.go_to(self.b.end(block));
    }

    fn lay_out(&mut self) {
        let (id, func) = (self.b.id, &mut *self.b);
        for block in func.ir.blocks(id).to_vec() {
            let made = func.new_block_before(None, Some(block));
            if func.ir.is_address_taken(block) {
                func[made].ir_address_taken = Some(block);
            }
            self.blocks.insert(block, made);
        }
        let is_forced =
            |data: &ir::Instruction| data.as_call().is_some_and(|it| it.tail == Some(ir::TailKind::MustTail));
        func.frame.has_must_tail_in_vararg =
            func.ir_function().is_variadic && func.ir.instructions(id).any(|(_, data)| is_forced(data));
        func.add_edge(self.prelude, self.blocks[&func.ir.entry(id)]);
    }

    fn receive(&mut self) -> Outcome {
        let mut arguments = Vec::new();
        for (number, value) in self.b.ir.args(self.b.id).enumerate().collect::<Vec<_>>() {
            if self.has_size(value) {
                arguments.push((number, self.regs(value)?));
            }
        }
        self.move_to(self.prelude);
        let target = self.target;
        target.receive(self, &arguments)?;
        self.b.take_touched();
        Ok(())
    }

    fn give_up(&mut self, stop: Stop, failure: Failure) -> mir::Result<()> {
        match (stop, failure) {
            (Stop::Error(error), Failure::Instruction(inst)) if error.span.is_none() => {
                return Err(error.at(self.b.ir[inst].span));
            }
            (Stop::Error(error), _) => return Err(error),
            (Stop::Untranslatable, _) => self.failures.push(failure),
        }
        Ok(())
    }

    fn place(&mut self, inst: ValueId) -> Outcome {
        for record in self.b.ir[inst].records.clone() {
            self.record(&record)?;
            self.sign_new_instructions(inst);
        }
        self.b.loc = self.b.ir[inst].loc();
        self.marks = ["pcsections", "mmra"].map(|kind| self.b.ir.value_attachment(inst, kind));
        let outcome = self.operation(inst);
        self.sign_new_instructions(inst);
        outcome
    }

    /// Gives them their place in the input, and the metadata that they inherit.
    fn sign_new_instructions(&mut self, origin: ValueId) {
        let span = self.b.ir[origin].span;
        for inst in self.b.take_touched() {
            let data = &mut self.b[inst];
            if data.span.is_some() {
                continue;
            }
            data.span = Some(span);
            let names_register = data.is_debug_value() && data.op(0).is_virt();
            if self.marks != [None; 2] && data.parent() != Some(self.prelude) && !names_register {
                let extras = data.extras.get_or_insert_default();
                [extras.pc_sections, extras.relaxations] = self.marks;
            }
        }
    }

    /// An instruction or a constant expression.
    fn operation(&mut self, value: ValueId) -> Outcome {
        let Some(op) = self.b.ir.op(value) else { return Ok(()) };
        match op {
            Op::Ret => self.leave(value),
            Op::Br => self.branch(value),
            Op::Switch => self.switch(value),
            Op::IndirectBr => self.indirect_branch(value),
            Op::CallBr => self.call_and_branch(value),
            Op::Unreachable => Ok(()),
            Op::Phi => self.phi(value),
            Op::Call => self.call(value),
            Op::Alloca => self.alloca(value),
            Op::Load => self.load(value),
            Op::Store => self.store(value),
            Op::AtomicRmw | Op::CmpXchg => self.atomic_update(value),
            Op::Fence => self.fence(value),
            Op::VaArg => self.next_argument(value),
            Op::GetElementPtr => self.element_address(value),
            Op::ICmp | Op::FCmp => self.comparison(value),
            Op::Select => self.select(value),
            Op::Freeze => self.freeze(value),
            Op::BitCast => self.bitcast(value),
            Op::ExtractValue => self.extract_member(value),
            Op::InsertValue => self.insert_member(value),
            Op::ExtractElement | Op::InsertElement => self.lane_operation(value),
            Op::ShuffleVector => self.shuffle(value),
            Op::Resume => Err(Stop::Untranslatable),
            _ => match operations::plain_opcode(op) {
                Some(opcode) => self.arithmetic(value, opcode),
                None => Err(Error::unsupported(format_args!("`{}` in GlobalISel", op.name())).into()),
            },
        }
    }

    fn call(&mut self, call: ValueId) -> Outcome {
        self.refuse_bfloats(call)?;
        let (ir, data) = (&self.b.ir, &self.b.ir[call]);
        let Some(callee) = data.called() else { return Ok(()) };
        if let Some((name, _)) = data.bundles().find(|it| matches!(it.0, "ptrauth" | "deactivation-symbol")) {
            return Err(Error::unsupported(format_args!("a call with the operand bundle \"{name}\"")).into());
        }
        let is_imported = ir.callee(call).is_some_and(|it| ir[it].dll_storage.as_deref() == Some("dllimport"));
        if is_imported || data.bundles().any(|it| it.0 == "cfguardtarget") {
            return Err(Stop::Untranslatable);
        }
        match (ir.as_inline_asm(callee).cloned(), ir.intrinsic(call)) {
            (Some(asm), _) => self.inline_asm(call, &asm),
            (_, Some(intrinsic)) if !self.target.forwards(intrinsic) => self.intrinsic(call, intrinsic),
            (_, intrinsic) => {
                let (results, target) = (self.regs(call)?, self.target);
                let arguments = self.b.ir[call].args().to_vec().into_iter().map(|it| self.regs(it));
                let arguments = arguments.collect::<Outcome<_>>()?;
                match (target.call(self, call, &results, arguments), intrinsic) {
                    // llc then takes it for an intrinsic like any other.
                    (Err(Stop::Untranslatable), Some(intrinsic)) => self.unknown_intrinsic(call, intrinsic),
                    (outcome, _) => outcome.and_then(|()| Ok(dag::build::check_callee(&self.b, callee)?)),
                }
            }
        }
    }

    fn join_prelude(&mut self) {
        let (func, prelude) = (&mut *self.b, self.prelude);
        let entry = func[prelude].succs()[0];
        func.move_range(func.start(entry), func.start(prelude), func.end(prelude));
        func[entry].live_ins = std::mem::take(&mut func[prelude].live_ins);
        func[entry].sort_live_ins();
        func.remove_edge(prelude, entry);
        func.erase_block(prelude);
    }
}
