//! What lasts through the selection of one function: its MIR, the target's answers, and the graph of the present block.

use std::cell::{Cell, OnceCell, Ref, RefCell, RefMut};
use std::fmt::Display;
use std::rc::Rc;
use std::sync::Arc;

use ir_analysis::legality::Legality;
use ir_analysis::{Context, Dominators};
use mir::{Block, Function, Reg};
use rustc_hash::FxHashMap;
use support::flags::{Flag, FlagType};

use crate::Trace;
use crate::graph::Graph;
use crate::prelude::*;
use crate::variables::{Formula, Variables};

pub enum Divergence {
    Never,
    Always,
    AsOperands,
}

/// What the graph itself must know of the target. Each phase has [hooks](Dag::hooks) of its own besides.
pub trait Target {
    /// The name of one of the target's own operations.
    fn op_name(&self, op: Op) -> &'static str;
    fn divergence(&self, d: &Dag, node: Node) -> Divergence;
    /// The type of the amount by which a scalar is shifted.
    fn shift_type(&self, shifted: Ty) -> Ty;
    /// Whether sums of such pointers are `ptradd`, and not `add`.
    fn marks_pointer_sums(&self, pointer: Ty) -> bool;
}

/// What has been made legal so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Built,
    LegalTypes,
    LegalVectors,
    LegalOperations,
}

const MOST_NODES: usize = 4_000_000;

pub struct Dag {
    pub ir: Arc<ir::Module>,
    /// The IR function.
    pub function: ir::GlobalId,
    /// The options, and the target's answers for this function.
    pub cx: Context,
    pub legal: &'static Legality,
    pub target: Rc<dyn Target>,
    /// Not at `-O0`, and not under `optnone`.
    pub optimises: bool,
    pub film: Option<Rc<RefCell<crate::film::Film>>>,
    pub(crate) graph: RefCell<Graph>,
    pub(crate) trace: RefCell<Option<Trace>>,
    /// The registers in which values of the IR cross blocks, and whether each is divergent.
    pub(crate) carried: RefCell<FxHashMap<Reg, bool>>,
    /// The `!mmra` of selected nodes.
    pub(crate) relaxations: RefCell<FxHashMap<Node, ir::MdId>>,
    pub(crate) variables: RefCell<Variables>,
    /// Debug values whose expressions the module lacks. Adding one while `ir` is held would copy the whole module, so they get
    /// them at the [end](Self::finish).
    pub(crate) new_formulas: RefCell<Vec<(mir::Inst, Formula)>>,
    func: RefCell<Function>,
    dominators: OnceCell<Dominators>,
    block: Cell<Block>,
    root: Cell<Value>,
    stage: Cell<Stage>,
    default_flags: Cell<Flags>,
    failure: RefCell<Option<Error>>,
}

impl Dag {
    /// `cx` has entered the function, and provides the [`Target`].
    pub fn new(func: Function, cx: Context, legal: &'static Legality) -> Dag {
        let dag = Dag {
            ir: Arc::clone(&func.ir),
            function: func.id,
            target: cx.hooks(),
            optimises: cx.options.level > 0 && !func.has_attr("optnone"),
            cx,
            legal,
            film: None,
            graph: RefCell::default(),
            trace: RefCell::default(),
            carried: RefCell::default(),
            relaxations: RefCell::default(),
            variables: RefCell::default(),
            new_formulas: RefCell::default(),
            func: RefCell::new(func),
            dominators: OnceCell::new(),
            block: Cell::new(cranelift_entity::EntityRef::new(0)),
            root: Cell::new(Value::ENTRY),
            stage: Cell::new(Stage::Built),
            default_flags: Cell::new(Flags::empty()),
            failure: RefCell::default(),
        };
        dag.clear();
        dag
    }

    pub fn finish(self) -> (Function, Context) {
        drop(self.ir);
        let mut func = self.func.into_inner();
        for (inst, formula) in self.new_formulas.into_inner() {
            let (expression, index) = (formula.intern(&mut func), func[inst].debug_expression_index());
            func.set_operand(inst.op(index), mir::Operand::Metadata(expression));
        }
        (func, self.cx)
    }

    pub fn func(&self) -> Ref<'_, Function> {
        self.func.borrow()
    }

    /// No node may be made while this is held.
    pub fn func_mut(&self) -> RefMut<'_, Function> {
        self.func.borrow_mut()
    }

    #[track_caller]
    pub fn hooks<H: ?Sized + 'static>(&self) -> Rc<H> {
        self.cx.hooks()
    }

    pub fn get<T: FlagType>(&self, flag: Flag<T>) -> T {
        self.cx.get(flag)
    }

    pub(crate) fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.ir.cfg(self.function)))
    }

    /// The block whose graph this is, once it has been built.
    pub fn block(&self) -> Block {
        self.block.get()
    }

    pub(crate) fn set_block(&self, block: Block) {
        self.block.set(block);
    }

    /// The chain that everything of use leads to.
    pub fn root(&self) -> Value {
        self.root.get()
    }

    pub fn set_root(&self, root: Value) {
        self.root.set(root);
    }

    pub fn stage(&self) -> Stage {
        self.stage.get()
    }

    pub(crate) fn set_stage(&self, stage: Stage) {
        self.stage.set(stage);
    }

    /// Within `work`, a node has these flags unless it is [given its own](At::flagged).
    pub fn with_default_flags<T>(&self, flags: Flags, work: impl FnOnce() -> T) -> T {
        let outer = self.default_flags.replace(flags);
        let result = work();
        self.default_flags.set(outer);
        result
    }

    pub(crate) fn default_flags(&self) -> Flags {
        self.default_flags.get()
    }

    /// Notes an error at the IR instruction of `node`. The first one ends the phase at its next [`check`](Self::check), so
    /// rules need not hand errors up.
    pub fn fail(&self, node: impl Into<Node>, error: Error) {
        self.fail_at(self.loc(node).origin, error);
    }

    pub fn fail_at(&self, origin: Option<ir::ValueId>, error: Error) {
        let span = origin.and_then(|origin| self.ir.instruction(origin)).map(|inst| inst.span);
        let error = match span {
            Some(span) if error.span.is_none() => error.at(span),
            _ => error,
        };
        self.failure.borrow_mut().get_or_insert(error);
    }

    /// Says that llc would act here in a way that is not implemented. The result stands in for what it would make.
    pub fn refuse(&self, value: impl Into<Value>, what: impl Display) -> Value {
        let value = value.into();
        self.fail(value, Error::unsupported(what));
        value
    }

    /// Like [`check`](Self::check), and also ends a legaliser that has outgrown the limit.
    pub(crate) fn check_size(&self, node: Node) -> Result<()> {
        if self.node_capacity() > MOST_NODES {
            self.refuse(node, format!("a block that needs over {MOST_NODES} nodes to become legal"));
        }
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        if self.failure.borrow().is_none() {
            return Ok(());
        }
        self.failure.take().map_or(Ok(()), Err)
    }
}
